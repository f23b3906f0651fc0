// The host's side of a workspace: makes host memory current, and forgets device copies.
#include <algorithm>

#include "memory/device_workspace.hpp"
#include "memory/pieces.hpp"
#include "memory/traffic.hpp"

namespace loft::memory {
namespace {

/// Snapshots are compared on the device once the host has compared this much, which repays compiling the kernel.
constexpr std::int64_t marker_threshold = 32 << 20;
constexpr std::int64_t smallest_marked = 1 << 20;

/// After this many misses next to each other the host is taken to be walking through the array, and after this many
/// anywhere to be using all of it.
constexpr int sequence_threshold = 8;
constexpr int scatter_threshold = 4096;
constexpr std::int64_t neighbourhood = 64;

}  // namespace

bool DeviceWorkspace::affects(Range range, Intent intent) {
  for (const auto& [reached, is_written] : awaited_) {
    if (reached.meets(range) && (is_written || intent != Intent::Read)) return true;
  }
  return std::ranges::any_of(mirrors_.meeting(range), [&](const Mirror& mirror) {
    return intent == Intent::Read ? mirror.host_is_stale(range) : mirror.valid.meets(range);
  });
}

void DeviceWorkspace::acquire(const ByteSet& bytes, Intent intent) {
  if (!affects(bytes.hull(), intent)) return;
  flush_deferred();
  lent_.clear();
  if (intent != Intent::Overwrite) write_back(bytes);
  if (intent != Intent::Read) forget(bytes);
}

void DeviceWorkspace::acquire_with_read_ahead(Range range, Intent intent) {
  if (!affects(range, intent)) return;
  if (in_place_) return flush_deferred();
  const Range around = {last_miss_.begin - neighbourhood, last_miss_.end + neighbourhood};
  const Range mirror = mirrors_.meeting(range).front().range;
  misses_in_sequence_ = range.size() <= neighbourhood && around.meets(range) ? misses_in_sequence_ + 1 : 0;
  Range wider = range;
  if (++misses_ > scatter_threshold) {
    wider = mirror;
  } else if (misses_in_sequence_ > sequence_threshold) {
    const std::int64_t ahead = std::max(neighbourhood, 2 * last_miss_.size());
    wider =
        range.begin < last_miss_.begin ? Range{range.begin - ahead, range.end} : Range{range.begin, range.end + ahead};
  }
  last_miss_ = wider;
  acquire(range, intent);
  if (wider != range) acquire(ByteSet(wider) & mirror, intent == Intent::Read ? Intent::Read : Intent::Write);
}

Block DeviceWorkspace::mark_changes(Part& part) {
  if (part.bytes.size() < smallest_marked) return {};
  compared_bytes_ += part.bytes.size();
  if (compared_bytes_ < marker_threshold || !device_.missing_compiler().empty()) return {};
  const Range span = {pieces::round_down(part.bytes.hull().begin, 8), pieces::round_up(part.bytes.hull().end, 8)};
  Block marks = pool_.take(span.size() / 8);
  if (!marks) return marks;
  if (!marker_) marker_.emplace(device_);
  marker_->mark(*queue_, marks.pointer(), part.origin + span.begin, part.snapshot + span.begin, span.size());
  part.marks = marks.pointer() + -(span.begin / 8);
  return marks;
}

void DeviceWorkspace::write_back(const ByteSet& bytes) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<Part> parts;
  std::vector<Block> marks;
  for (const Mirror& mirror : mirrors_.meeting(bytes.hull())) {
    if (ByteSet dirty = mirror.dirty & bytes; !dirty.empty()) parts.push_back({std::move(dirty), mirror.origin()});
    if (ByteSet doubtful = mirror.doubtful & bytes; !doubtful.empty()) {
      parts.push_back({std::move(doubtful), mirror.origin(), mirror.snapshot_origin()});
      marks.push_back(mark_changes(parts.back()));
    }
  }
  if (parts.empty()) return;
  staging_.download(parts);
  disturb(bytes);
  for (Mirror& mirror : mirrors_.meeting(bytes.hull())) {
    mirror.dirty -= bytes;
    mirror.doubtful -= bytes;
  }
  std::uint64_t moved = 0;
  for (const Part& part : parts) moved += part.bytes.size();
  record_transfer(Direction::ToHost, moved, start);
}

void DeviceWorkspace::forget(const ByteSet& bytes) {
  disturb(bytes);
  lent_.clear();
  std::vector<const Mirror*> emptied;
  for (Mirror& mirror : mirrors_.meeting(bytes.hull())) {
    mirror.forget(bytes);
    if (mirror.valid.empty()) emptied.push_back(&mirror);
  }
  // Deferred launches still need the memory.
  if (deferred_ || emptied.empty()) return;
  unsettle();
  for (const Mirror* mirror : emptied) mirrors_.erase(*mirror);
}

void DeviceWorkspace::discard(Range range) {
  for (auto at = strays_.upper_bound(0); at != strays_.end();) {
    const Range hull = at->second.hull();
    const bool orphaned = range.meets({std::min(hull.begin, at->first), std::max(hull.end, at->first + 1)});
    if (orphaned) {
      strays_[0] |= at->second;
      unsettle();
    }
    at = orphaned ? strays_.erase(at) : std::next(at);
  }
  if (!affects(range, Intent::Overwrite)) return;
  in_place_ ? flush_deferred() : forget(range);
}

void DeviceWorkspace::wait() {
  flush_deferred();
  queue_->wait();
  pool_.share();
}

void DeviceWorkspace::synchronise() {
  const auto forget_all = [&] {
    unsettle();
    lent_.clear();
    strays_.clear();
    scalars_ = {};
    mirrors_.clear();
    holding = false;
  };
  try {
    flush_deferred();
    write_back(everything);
    forget_all();
    wait();
  } catch (...) {
    forget_all();
    throw;
  }
}

}  // namespace loft::memory
