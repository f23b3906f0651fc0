// Where host ranges lie in device memory, and what state each of their bytes is in.
//
// Ranges that overlap share one mirror, so a byte never has two device copies. When a launch bridges mirrors or
// reaches beyond one, their contents move on the device into a larger one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <ranges>
#include <span>

#include "memory/byte_set.hpp"
#include "memory/pool.hpp"
#include "memory/workspace.hpp"

namespace loft::memory {

/// The memory of a mirror, or of several that are kept together.
struct Storage {
  Block data;
  Block snapshot;  // laid out like `data`; only once a loop has stored conditionally
};

struct Mirror {
  Range range;
  Range room;  // what `range` may grow to in place
  std::shared_ptr<Storage> storage;
  std::int64_t shift = 0;  // from a host address to its offset in the storage
  ByteSet valid;           // the device has the current value
  ByteSet dirty;           // of `valid`: the host has not
  ByteSet doubtful;        // of `valid` but not `dirty`: the host is stale wherever the data differs from the snapshot
  std::uint64_t last_use = 0;

  device::Pointer origin() const { return storage->data.pointer() + shift; }
  device::Pointer snapshot_origin() const { return storage->snapshot.pointer() + shift; }
  bool host_is_stale(Range bytes) const { return dirty.meets(bytes) || doubtful.meets(bytes); }
  void forget(const ByteSet& bytes);
};

/// The host addresses that a use spans.
inline Range hull_of(const Use& use) {
  return {use.address + use.footprint->hull().begin, use.address + use.footprint->hull().end};
}

/// Copies some bytes between two places on the device, each given by where host address zero would be.
void copy_bytes(device::Queue& queue, device::Pointer to, device::Pointer from, const ByteSet& bytes);

class Mirrors {
 public:
  /// `allocate` may evict mirrors whose `last_use` is not the current one.
  Mirrors(device::Queue& queue, std::function<Block(std::size_t)> allocate)
      : queue_(queue), allocate_(std::move(allocate)) {}

  /// The mirrors that meet a range, in order.
  auto meeting(Range range) {
    const auto first = by_end_.upper_bound(range.begin);
    auto last = first;
    while (last != by_end_.end() && last->second.range.begin < range.end) ++last;
    return std::ranges::subrange(first, last) | std::views::values;
  }
  auto all() { return by_end_ | std::views::values; }
  /// The mirror of a use that has been placed.
  Mirror& of(const Use& use) { return by_end_.upper_bound(hull_of(use).begin)->second; }

  /// Gives each use one mirror that covers it, and stamps that with `now`. If it throws, no data is lost.
  void place(std::span<const Use> uses, std::uint64_t now, bool room_to_grow);
  void erase(const Mirror& mirror) { by_end_.erase(Address(mirror.range.end)); }
  void clear() { by_end_.clear(); }

 private:
  /// What will be one mirror.
  struct Group {
    Range range;
    Address anchor;  // the address that is to be best aligned
    bool together;
  };

  std::vector<Group> group(std::span<const Use> uses);
  bool grow_in_place(const Group& group);
  void make_anew(std::span<const Group> groups, std::uint64_t now, bool room_to_grow);

  device::Queue& queue_;
  std::function<Block(std::size_t)> allocate_;
  std::map<Address, Mirror> by_end_;
};

}  // namespace loft::memory
