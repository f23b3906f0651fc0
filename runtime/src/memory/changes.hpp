// Finds the bytes that a loop changed, where its stores depended on data.
//
// The device keeps a snapshot from before the loop. Only bytes that differ from it are stored to the host, because the
// others may be read-only, or may have been changed by another thread since they were uploaded.
#pragma once

#include <cstddef>
#include <memory>

#include "device/device.hpp"

namespace loft::memory {

/// Stores the bytes of `now` that differ from those of `before`.
void store_differing(std::byte* to, const std::byte* now, const std::byte* before, std::size_t bytes);

/// Stores the bytes of `now` whose bits are set, from `first_bit` on. It reads up to 16 bytes past the last bit.
void store_marked(std::byte* to, const std::byte* now, const std::byte* bits, std::size_t first_bit, std::size_t bytes);

/// Compares on the device, so that one bit a byte crosses the bus instead of the snapshot.
class ChangeMarker {
 public:
  explicit ChangeMarker(device::Device& device);

  /// The addresses and `bytes` are multiples of 8.
  void mark(device::Queue& queue, device::Pointer bits, device::Pointer now, device::Pointer before, std::size_t bytes);

 private:
  std::unique_ptr<device::Program> program_;
  device::Kernel& kernel_;
};

}  // namespace loft::memory
