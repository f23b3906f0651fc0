// The workspace behind workspace.hpp and residency.hpp: it decides what must cross the bus, and when.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <utility>

#include "memory/changes.hpp"
#include "memory/mirrors.hpp"
#include "memory/residency.hpp"
#include "memory/staging.hpp"
#include "memory/workspace.hpp"

namespace loft::memory {

/// Every address that a program can have.
constexpr Range everything = {0, Address(1) << 62};

class DeviceWorkspace final : public Workspace {
 public:
  explicit DeviceWorkspace(device::Device& device);

  device::Device& device() override { return device_; }
  device::Queue& queue() override;
  void bind(std::span<Use> uses) override;
  void wrote(std::span<const Use> uses) override;
  void end_launch() override;
  Block allocate(std::size_t bytes) override;
  device::Pointer table(Range bytes) override;
  void write(device::Pointer to, const void* from, std::size_t bytes) override;
  void read(void* to, device::Pointer from, std::size_t bytes) override;
  void defer(void (*flush)(void* context), void* context) override;
  void await(std::span<const Use> uses) override;

  /// Gives the device's copy of a range to code that Loft does not control, and waits for the device.
  device::Pointer lend(Range range, bool writable);

  /// Puts deferred launches in the queue.
  void flush_deferred();
  Mirrors& mirrors() { return mirrors_; }

  /// Whether `acquire` would do anything for these bytes.
  bool affects(Range range, Intent intent);
  void acquire(const ByteSet& bytes, Intent intent);
  /// Like `acquire`, but fetches more when the host is going through an array element by element.
  void acquire_with_read_ahead(Range range, Intent intent);
  void acquire_scalars() { acquire(std::exchange(scalars_, {}), Intent::Write); }
  void discard(Range range);
  void wait();
  void synchronise();

 private:
  struct Binding {
    std::uint64_t footprint;
    Address address;
    bool operator==(const Binding&) const = default;
  };
  struct BindingHash {
    std::size_t operator()(const Binding& binding) const { return binding.footprint * 0x9e3779b9 + binding.address; }
  };
  struct Settled {
    Mirror* mirror;
    std::uint64_t disturbances;  // how many there had been when it was last bound
  };
  struct Table {
    Range bytes;
    Block block;
  };

  enum class Readiness : std::uint8_t { Settled, Disturbed, Unsettled };
  Readiness bind_settled(std::span<Use> uses);
  /// Sets `mended_`.
  void mend(std::span<const Use> uses);
  void note_scalar(const Use& use);
  void forget_strays(const Use& use);
  void make_room(std::span<const Use> uses, bool room_to_grow);
  void upload_missing(std::span<const Use> uses);
  void take_snapshots(std::span<const Use> uses);
  void upload(std::span<const Part> parts);
  void write_back(const ByteSet& bytes);
  Block mark_changes(Part& part);
  void forget(const ByteSet& bytes);
  bool evict_oldest();
  void disturb(const ByteSet& bytes);
  void unsettle();

  device::Device& device_;
  const bool in_place_, poison_;
  std::unique_ptr<device::Queue> queue_;
  Pool pool_;
  Staging staging_;
  Mirrors mirrors_;
  std::multimap<Address, Table> tables_;
  std::optional<ChangeMarker> marker_;
  std::int64_t compared_bytes_ = 0;

  /// Uses for which `bind` and `wrote` would change nothing outside `disturbed_`, the few bytes that the host has
  /// fetched or changed since.
  std::unordered_map<Binding, Settled, BindingHash> settled_;
  ByteSet disturbed_;
  std::uint64_t disturbances_ = 0;
  Readiness last_readiness_ = Readiness::Unsettled;
  /// The uses that were last bound, cut down to `disturbed_`.
  std::vector<Use> mended_;
  std::deque<Footprint> mended_footprints_;
  std::uint64_t clock_ = 0;  // counts binds

  /// Uploaded bytes that may lie beyond the object of the buffer whose address is the key. Host code builds new objects
  /// in free memory without an acquire, so no other buffer may trust them. Key 0 is for objects that have died.
  std::map<Address, ByteSet> strays_;
  ByteSet scalars_;  // buffers that may be no larger than one

  /// Where the ranges lent since the last launch or host access begin, on the host and on the device.
  std::vector<std::pair<Address, device::Pointer>> lent_;

  void (*deferred_)(void*) = nullptr;
  void* deferred_context_ = nullptr;
  /// In place there are no mirrors, so this is what deferred launches reach, and whether they write there.
  std::vector<std::pair<Range, bool>> awaited_;
  bool may_evict_ = true;

  Range last_miss_;
  int misses_ = 0, misses_in_sequence_ = 0;  // since the last launch
};

/// The workspace that the calling thread last used, or null.
DeviceWorkspace* current_workspace();

}  // namespace loft::memory
