// One host thread's share of a device: its queue, its memory and its copies of host arrays. A launch goes
//
//   Workspace& space = workspace(device);
//   space.bind(uses);                    // allocates, uploads what is missing, sets each use's `device`
//   space.queue().launch(...);
//   space.wrote(uses);                   // only now is the host's copy stale
//   space.end_launch();                  // outside a residency region, synchronises
//
// The same calls serve devices that work in place, where they move nothing.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "device/device.hpp"
#include "memory/byte_set.hpp"
#include "memory/pool.hpp"

namespace loft::memory {

/// What a launch does to one buffer, in offsets from the buffer's address. Build it once and keep it: binding a
/// footprint again at an address where it is resident takes a few nanoseconds.
class Footprint {
 public:
  Footprint() = default;
  /// `read` holds every byte whose value before the launch may be used. Each byte of `written` is surely stored,
  /// and any of `maybe_written` may be. The three may overlap. With `may_fault`, some of `read` and `maybe_written`
  /// may be unmapped, because the loop may never reach it.
  /// `own`, if given, is all that is known to lie in the object that the buffer points into.
  Footprint(const ByteSet& read, ByteSet written, const ByteSet& maybe_written, bool may_fault = false,
            std::optional<Range> own = std::nullopt);

  Range hull() const { return hull_; }
  /// What must be on the device before the launch.
  const ByteSet& needed() const { return needed_; }
  const ByteSet& written() const { return written_; }
  const ByteSet& maybe_written() const { return maybe_written_; }
  /// The part of `needed` that may lie outside the object.
  const ByteSet& stray() const { return stray_; }
  bool may_fault() const { return may_fault_; }
  /// Equal only for copies of one footprint.
  std::uint64_t id() const { return id_; }

 private:
  ByteSet needed_, written_, maybe_written_, stray_;
  Range hull_;
  bool may_fault_ = false;
  std::uint64_t id_ = 0;
};

struct Use {
  Address address = 0;
  const Footprint* footprint = nullptr;
  /// All the uses of a launch that set this get the same `Pointer::block`, so that offsets lead from row to row.
  bool together = false;
  /// Set by `bind`: the device's counterpart of `address`. Null if the footprint is empty.
  device::Pointer device;
};

class Workspace {
 public:
  virtual ~Workspace() = default;

  virtual device::Device& device() = 0;
  virtual device::Queue& queue() = 0;

  /// Uses may overlap. Evicts other arrays to make room. If these do not fit, it throws `device::OutOfMemory` and
  /// no data is lost. Pointers from an earlier `bind` are void afterwards, unless this one had nothing to do.
  virtual void bind(std::span<Use> uses) = 0;
  /// Records the stores of the launch that was last bound.
  virtual void wrote(std::span<const Use> uses) = 0;
  virtual void end_launch() = 0;

  /// Scratch memory. It may evict any array but those last bound. Workspaces are never destroyed (a new thread
  /// inherits one from a thread that has ended), so a block may be kept for as long as it is useful.
  virtual Block allocate(std::size_t bytes) = 0;
  /// The device's copy of bytes that never change, uploaded at first use. Call it after `bind`.
  virtual device::Pointer table(Range bytes) = 0;
  /// Copies to and from scratch memory, outside the byte counts. The host's side is finished on return.
  virtual void write(device::Pointer to, const void* from, std::size_t bytes) = 0;
  virtual void read(void* to, device::Pointer from, std::size_t bytes) = 0;

  /// For launches that are bound and recorded as usual but held back, to be fused with later ones. `flush` is called
  /// once, before the workspace next moves or frees anything or waits, and must put them in the queue, with the
  /// pointers that `bind` gave. It may use `queue`, `allocate`, `write` and `read`. Null withdraws it.
  virtual void defer(void (*flush)(void* context), void* context) = 0;
  /// After `defer`: the launches reach this memory. A workspace that has no copies flushes before the host uses it.
  virtual void await(std::span<const Use> uses) = 0;
};

/// The calling thread's workspace on a device. If the thread holds data on another, that is synchronised first.
Workspace& workspace(device::Device& device);

}  // namespace loft::memory
