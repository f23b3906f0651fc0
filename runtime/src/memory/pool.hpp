// Keeps freed device memory for reuse, because drivers take far longer to allocate than to launch.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>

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

  /// At least that many bytes, or an empty block if the device is full.
  Block take(std::size_t bytes);
  /// Offers the spare memory to other threads, and to the driver if it runs short. The queue must be idle.
  void share();

 private:
  friend class Block;
  struct Shared;
  using Spare = std::multimap<std::size_t, void*>;

  Shared& shared_;
  std::mutex mutex_;  // a block may die on another thread
  Spare spare_;
};

}  // namespace loft::memory
