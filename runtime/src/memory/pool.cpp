#include "memory/pool.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "memory/pieces.hpp"

namespace loft::memory {

/// What all threads' pools on one device have in common.
struct Pool::Shared {
  device::Device& device;
  std::mutex mutex;
  Spare spare;
  std::size_t allocated = 0;  // in use or spare

  static Shared& of(device::Device& device) {
    static std::mutex mutex;
    static auto& all = *new std::map<device::Device*, Shared*>;
    const std::lock_guard lock(mutex);
    Shared*& shared = all[&device];
    if (!shared) shared = new Shared{device};
    return *shared;
  }

  /// Gives spare blocks back to the driver, the largest first.
  void keep_at_most(std::size_t bytes) {
    std::size_t kept = 0;
    std::erase_if(spare, [&](const auto& block) {
      kept += block.first;
      if (kept <= bytes) return false;
      device.release(block.second);
      allocated -= block.first;
      return true;
    });
  }

  void* allocate(std::size_t bytes) {
    void* handle = allocated + bytes <= device.properties().memory_bytes ? device.allocate(bytes) : nullptr;
    if (handle) allocated += bytes;
    return handle;
  }
};

Block::~Block() {
  if (!handle_) return;
  const std::lock_guard lock(pool_->mutex_);
  pool_->spare_.emplace(size_, handle_);
}

void Block::swap(Block& other) noexcept {
  std::swap(pool_, other.pool_);
  std::swap(handle_, other.handle_);
  std::swap(size_, other.size_);
}

Pool::Pool(device::Device& device) : shared_(Shared::of(device)) {}

Block Pool::take(std::size_t bytes) {
  const device::Properties& limits = shared_.device.properties();
  Block block;
  if (bytes > limits.max_allocation) return block;
  block.pool_ = this;
  block.size_ =
      pieces::round_up(std::max<std::size_t>(bytes, 1), std::max<std::size_t>(256, std::bit_floor(bytes) / 64));
  block.size_ = std::min(block.size_, limits.max_allocation);

  const auto reuse = [&](Spare& spare) {
    const auto found = spare.lower_bound(block.size_);
    if (found == spare.end() || found->first > block.size_ + block.size_ / 4) return false;
    std::tie(block.size_, block.handle_) = *found;
    spare.erase(found);
    return true;
  };
  if (const std::lock_guard lock(mutex_); reuse(spare_)) return block;
  const std::lock_guard lock(shared_.mutex);
  if (reuse(shared_.spare)) return block;
  // Sizes that keep changing must not pile up.
  shared_.keep_at_most(limits.memory_bytes / 8);
  block.handle_ = shared_.allocate(block.size_);
  if (block) return block;
  shared_.keep_at_most(0);
  block.handle_ = shared_.allocate(block.size_);
  return block;
}

void Pool::share() {
  const std::scoped_lock lock(mutex_, shared_.mutex);
  shared_.spare.merge(spare_);
  shared_.keep_at_most(shared_.device.properties().memory_bytes / 2);
}

}  // namespace loft::memory
