// Moves exact sets of bytes between ordinary host memory and the device.
//
// The device copies quickly only from pinned memory, and one thread cannot fill that as fast as the bus empties it. So
// a transfer is cut into chunks, and each of several threads fills one pinned buffer while the device copies its other.
// Small chunks share a buffer: small uploads do not wait for the device, and many small downloads wait once.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "memory/byte_set.hpp"

namespace loft::memory {

/// Gaps up to this long cost less to move than to skip. They are shorter than a page, so they can always be read.
constexpr std::int64_t cheap_gap = 256;

/// Host bytes and their place on the device. Each pointer is where host address zero would be.
struct Part {
  ByteSet bytes;
  device::Pointer origin;
  device::Pointer snapshot;  // if set, a download stores only the bytes that differ from it
  device::Pointer marks;     // if set, a `ChangeMarker` has compared them, and address a has bit a here
};

class Staging {
 public:
  Staging(device::Device& device, device::Queue& queue);
  ~Staging();

  /// The host's bytes have been read on return.
  void upload(std::span<const Part> parts);
  void download(std::span<const Part> parts);

 private:
  struct Chunk;
  class Lane;

  static void cut(std::vector<Chunk>& chunks, const Part& part, Rectangle whole, bool has_gaps);
  /// How many lanes should share these chunks.
  std::size_t prepare_lanes(std::span<const Chunk> chunks);
  void run(std::span<const Chunk> chunks, void (Lane::*move)(const Chunk&));

  device::Device& device_;
  device::Queue& queue_;
  std::mutex queue_mutex_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::int64_t moved_ = 0;
};

}  // namespace loft::memory
