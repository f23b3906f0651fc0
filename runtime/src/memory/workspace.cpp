// The launch's side of a workspace.
#include <algorithm>
#include <atomic>
#include <utility>

#include "device/environment.hpp"
#include "memory/device_workspace.hpp"
#include "memory/probe.hpp"
#include "memory/traffic.hpp"

namespace loft::memory {
namespace {

/// Bounds the memory of a time loop whose footprints never repeat.
constexpr std::size_t max_settled = 1 << 18;
/// Host accesses beyond these are no cheaper to follow than whole footprints.
constexpr std::int64_t max_disturbance = 1 << 20;
constexpr std::size_t max_disturbed_runs = 32;

/// Large and negative as an integer, and a NaN as a float or double.
constexpr std::array poison = {std::byte(0xa5), std::byte(0xa5), std::byte(0xfa), std::byte(0xff)};

/// Gives a flag a value for the length of a scope.
class Setting {
 public:
  Setting(bool& flag, bool value) : flag_(flag), old_(std::exchange(flag, value)) {}
  Setting(const Setting&) = delete;
  ~Setting() { flag_ = old_; }

 private:
  bool& flag_;
  bool old_;
};

Part whole(const void* host, std::size_t bytes, device::Pointer at) {
  return {Range::of(host, bytes), at + -address_of(host)};
}

}  // namespace

Footprint::Footprint(const ByteSet& read, ByteSet written, const ByteSet& maybe_written, bool may_fault,
                     std::optional<Range> own)
    : written_(std::move(written)), maybe_written_(maybe_written - written_), may_fault_(may_fault) {
  static std::atomic<std::uint64_t> made;
  id_ = ++made;
  needed_ = read | maybe_written_;
  if (own) stray_ = needed_ - *own;
  hull_ = (ByteSet(needed_.hull()) | written_.hull()).hull();
}

DeviceWorkspace::DeviceWorkspace(device::Device& device)
    : device_(device),
      in_place_(device.properties().in_place),
      poison_(environment::flag("LOFT_POISON")),
      queue_(device.make_queue()),
      pool_(device),
      staging_(device, *queue_),
      mirrors_(*queue_, [this](std::size_t bytes) {
        unsettle();  // old mirrors are about to move
        return allocate(bytes);
      }) {}

device::Queue& DeviceWorkspace::queue() {
  holding |= !in_place_;
  return *queue_;
}

void DeviceWorkspace::bind(std::span<Use> uses) {
  if (in_place_) {
    for (Use& use : uses) use.device = {nullptr, use.address};
    return;
  }
  holding = true;
  ++clock_;
  lent_.clear();
  misses_ = misses_in_sequence_ = 0;
  last_readiness_ = bind_settled(uses);
  if (last_readiness_ == Readiness::Settled) return;

  flush_deferred();
  for (const Use& use : uses) {
    forget_strays(use);
    note_scalar(use);
  }
  if (last_readiness_ == Readiness::Disturbed) return mend(uses);
  try {
    make_room(uses, true);
  } catch (const device::OutOfMemory&) {
    // Old mirrors of these very arrays, or the room that they were given to grow, may be in the way.
    synchronise();
    holding = true;
    make_room(uses, false);
  }
  upload_missing(uses);
  take_snapshots(uses);
  for (Use& use : uses) use.device = hull_of(use).empty() ? device::Pointer() : mirrors_.of(use).origin() + use.address;
}

DeviceWorkspace::Readiness DeviceWorkspace::bind_settled(std::span<Use> uses) {
  Readiness readiness = Readiness::Settled;
  const void* shared_block = nullptr;
  for (Use& use : uses) {
    use.device = {};
    if (use.footprint->hull().empty()) continue;
    const auto found = settled_.find({use.footprint->id(), use.address});
    if (found == settled_.end()) return Readiness::Unsettled;
    const auto [mirror, disturbances] = found->second;
    if (disturbances != disturbances_) {
      if (!strays_.empty() || !use.footprint->stray().empty() || use.footprint->may_fault())
        return Readiness::Unsettled;
      readiness = Readiness::Disturbed;
    }
    mirror->last_use = clock_;
    use.device = mirror->origin() + use.address;
    if (!use.together) continue;
    if (shared_block && shared_block != use.device.block) return Readiness::Unsettled;
    shared_block = use.device.block;
  }
  return readiness;
}

void DeviceWorkspace::mend(std::span<const Use> uses) {
  mended_.clear();
  mended_footprints_.clear();
  for (const Use& use : uses) {
    if (!disturbed_.meets(hull_of(use))) continue;
    const ByteSet bytes = (disturbed_ & hull_of(use)).shifted(-use.address);
    const Footprint& whole = *use.footprint;
    mended_footprints_.emplace_back(whole.needed() & bytes, whole.written() & bytes, whole.maybe_written() & bytes,
                                    whole.may_fault());
    mended_.push_back({use.address, &mended_footprints_.back()});
  }
  upload_missing(mended_);
  take_snapshots(mended_);
}

void DeviceWorkspace::note_scalar(const Use& use) {
  const Range scalar = {use.address, use.address + 8};
  if (scalar.covers(hull_of(use)) || !use.footprint->stray().empty()) scalars_ |= scalar;
}

void DeviceWorkspace::forget_strays(const Use& use) {
  for (auto& [owner, bytes] : strays_) {
    if (owner == use.address || !bytes.meets(hull_of(use))) continue;
    const ByteSet suspect = bytes & hull_of(use);
    acquire(suspect, Intent::Write);
    bytes -= suspect;
  }
  std::erase_if(strays_, [](const auto& entry) { return entry.second.empty(); });
}

void DeviceWorkspace::make_room(std::span<const Use> uses, bool room_to_grow) {
  mirrors_.place(uses, clock_, room_to_grow);
  for (const Use& use : uses) {
    if (use.footprint->maybe_written().empty()) continue;
    Storage& storage = *mirrors_.of(use).storage;
    if (!storage.snapshot) storage.snapshot = allocate(storage.data.size());
  }
}

void DeviceWorkspace::upload_missing(std::span<const Use> uses) {
  std::map<Mirror*, ByteSet> missing;
  for (const Use& use : uses) {
    if (use.footprint->needed().empty()) continue;
    Mirror& mirror = mirrors_.of(use);
    ByteSet bytes = use.footprint->needed().shifted(use.address) - mirror.valid;
    if (bytes.empty()) continue;
    bytes = bytes.closed(cheap_gap) - mirror.valid;
    if (!use.footprint->stray().empty())
      strays_[use.address] |= bytes & use.footprint->stray().closed(cheap_gap).shifted(use.address);
    missing[&mirror] |= use.footprint->may_fault() ? bytes & readable_part(bytes.hull()) : bytes;
  }
  std::vector<Part> parts;
  parts.reserve(missing.size());
  for (const auto& [mirror, bytes] : missing) parts.push_back({bytes, mirror->origin()});
  upload(parts);
  for (const auto& [mirror, bytes] : missing) mirror->valid |= bytes;
}

void DeviceWorkspace::take_snapshots(std::span<const Use> uses) {
  for (const Use& use : uses) {
    if (use.footprint->maybe_written().empty()) continue;
    Mirror& mirror = mirrors_.of(use);
    const ByteSet fresh =
        (use.footprint->maybe_written().shifted(use.address) & mirror.valid) - mirror.dirty - mirror.doubtful;
    copy_bytes(*queue_, mirror.snapshot_origin(), mirror.origin(), fresh.closed(cheap_gap) - mirror.doubtful);
    mirror.doubtful |= fresh;
  }
}

void DeviceWorkspace::upload(std::span<const Part> parts) {
  std::uint64_t bytes = 0;
  for (const Part& part : parts) bytes += part.bytes.size();
  if (bytes == 0) return;
  const auto start = std::chrono::steady_clock::now();
  staging_.upload(parts);
  if (!in_place_) record_transfer(Direction::ToDevice, bytes, start);
}

void DeviceWorkspace::wrote(std::span<const Use> uses) {
  if (in_place_ || last_readiness_ == Readiness::Settled) return;
  for (const Use& use : last_readiness_ == Readiness::Disturbed ? std::span<const Use>(mended_) : uses) {
    if (use.footprint->hull().empty()) continue;
    Mirror& mirror = mirrors_.of(use);
    const ByteSet written = use.footprint->written().shifted(use.address);
    mirror.valid |= written;
    mirror.dirty |= written;
    mirror.doubtful -= written;
  }
  if (settled_.size() > max_settled) unsettle();
  for (const Use& use : uses) {
    if (region_depth <= 0 || use.footprint->hull().empty()) continue;
    settled_[{use.footprint->id(), use.address}] = {&mirrors_.of(use), disturbances_};
  }
}

void DeviceWorkspace::end_launch() {
  if (region_depth <= 0 && !in_place_) synchronise();
}

void DeviceWorkspace::disturb(const ByteSet& bytes) {
  if (settled_.empty()) return;
  if (bytes.hull().size() > max_disturbance) return unsettle();
  ++disturbances_;
  disturbed_ |= bytes;
  if (disturbed_.rectangles().size() > max_disturbed_runs) unsettle();
}

void DeviceWorkspace::unsettle() {
  disturbed_ = {};
  if (!settled_.empty()) decltype(settled_)().swap(settled_);
}

bool DeviceWorkspace::evict_oldest() {
  const auto mirrors = mirrors_.all();
  const auto oldest = std::ranges::min_element(mirrors, {}, &Mirror::last_use);
  if (!may_evict_ || oldest == mirrors.end() || (*oldest).last_use == clock_) return false;
  write_back((*oldest).range);
  unsettle();
  mirrors_.erase(*oldest);
  return true;
}

Block DeviceWorkspace::allocate(std::size_t bytes) {
  Block block = pool_.take(bytes);
  for (bool again = bytes <= device_.properties().max_allocation; !block && again;) {
    wait();
    block = pool_.take(bytes);
    again = !block && evict_oldest();
  }
  if (!block)
    throw device::OutOfMemory(device_.properties().name + " has no room for another " + std::to_string(bytes) +
                              " bytes among its " + std::to_string(device_.properties().memory_bytes) +
                              "; make the arrays smaller, or choose another LOFT_BACKEND");
  if (poison_) queue_->fill(block.pointer(), block.size() / poison.size() * poison.size(), poison);
  return block;
}

device::Pointer DeviceWorkspace::table(Range bytes) {
  if (in_place_) return {nullptr, bytes.begin};
  const std::int64_t misalignment = bytes.begin % 16;
  for (auto [known, end] = tables_.equal_range(bytes.begin); known != end; ++known)
    if (known->second.bytes.covers(bytes)) return known->second.block.pointer() + misalignment;
  Block block = allocate(bytes.size() + misalignment + 16);
  const device::Pointer at = block.pointer() + misalignment;
  const Part part = {bytes, at + -bytes.begin};
  upload({&part, 1});
  tables_.emplace(bytes.begin, Table{bytes, std::move(block)});
  return at;
}

device::Pointer DeviceWorkspace::lend(Range range, bool writable) {
  const Range all = {0, range.size()};
  const Footprint footprint(all, writable ? all : Range{}, {});
  Use use = {range.begin, &footprint};
  auto earlier = std::move(lent_);
  bind({&use, 1});
  for (const auto& [address, pointer] : earlier) {
    const auto mirror = mirrors_.meeting({address, address + 1});
    if (mirror.empty() || mirror.front().origin() + address != pointer)
      throw error(
          "loft::device_pointer had to move an array that it had just handed out; ask once for the whole of ranges "
          "that overlap, and for no more than fits the device");
  }
  wrote({&use, 1});
  // MPI, and a library on a stream of its own, are not ordered with the queue.
  wait();
  lent_ = std::move(earlier);
  if (!in_place_ && !range.empty()) lent_.emplace_back(range.begin, use.device);
  return use.device;
}

void DeviceWorkspace::write(device::Pointer to, const void* from, std::size_t bytes) {
  if (in_place_) return queue_->upload(to, from, {bytes});
  flush_deferred();
  const Part part = whole(from, bytes, to);
  staging_.upload({&part, 1});
}

void DeviceWorkspace::read(void* to, device::Pointer from, std::size_t bytes) {
  if (in_place_) return queue_->download(to, from, {bytes});
  flush_deferred();
  const Part part = whole(to, bytes, from);
  staging_.download({&part, 1});
}

void DeviceWorkspace::defer(void (*flush)(void* context), void* context) {
  deferred_ = flush;
  deferred_context_ = context;
  awaited_.clear();
  if (in_place_) holding = flush != nullptr;
}

void DeviceWorkspace::await(std::span<const Use> uses) {
  if (!in_place_) return;
  for (const Use& use : uses) {
    note_scalar(use);
    awaited_.emplace_back(hull_of(use), !use.footprint->written().empty() || !use.footprint->maybe_written().empty());
  }
}

void DeviceWorkspace::flush_deferred() {
  if (!deferred_) return;
  // The deferred launches hold pointers into mirrors that need not be the last bound.
  const Setting no_eviction(may_evict_, false);
  const auto flush = deferred_;
  defer(nullptr, deferred_context_);
  flush(deferred_context_);
}

}  // namespace loft::memory
