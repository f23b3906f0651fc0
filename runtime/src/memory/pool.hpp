// Keeps freed device memory for reuse, because drivers take far longer to allocate than to launch.
#pragma once

#include <cstddef>
#include <map>

#include "device/device.hpp"

namespace loft::memory {

class Pool;

/// Device memory that returns to its pool. It may die while commands in its workspace's queue still use it.
class Block {
 public:
  Block() = default;
  Block(Block&& other) noexcept { swap(other); }
  Block& operator=(Block&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Block();

  device::Pointer pointer() const { return {handle_, 0}; }
  std::size_t size() const { return size_; }
  explicit operator bool() const { return handle_ != nullptr; }

 private:
  friend class Pool;
  void swap(Block& other) noexcept;

  Pool* pool_ = nullptr;
  void* handle_ = nullptr;
  std::size_t size_ = 0;
};

/// Serves one queue, whose order makes reuse safe without waiting.
class Pool {
 public:
  explicit Pool(device::Device& device);
  Pool(const Pool&) = delete;
  ~Pool() { trim(); }

  /// At least that many bytes, or an empty block if the device is full.
  Block take(std::size_t bytes);
  /// Gives all spare memory back to the driver. No command may still be using it.
  void trim() noexcept;
  std::size_t spare_bytes() const { return spare_bytes_; }

 private:
  friend class Block;

  device::Device& device_;
  std::multimap<std::size_t, void*> spare_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace loft::memory
