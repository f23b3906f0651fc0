// The device memory that one loop keeps in one workspace for its own use: partial sums, results, offsets of rows.
#pragma once

#include <cstdint>
#include <vector>

#include "memory/workspace.hpp"

namespace loft::launch {

class Scratchpad {
 public:
  explicit Scratchpad(memory::Workspace& own_space) : space(own_space) {}

  /// Scratch number `index` of a variant, filled as the plan asks.
  device::Pointer scratch(int variant, std::size_t index, std::size_t bytes, plan::Scratch::Fill fill);
  /// 8-byte slots that start as zero.
  device::Pointer slots(std::size_t count);
  void clear_slots();
  /// A copy of `offsets`, which is uploaded only if it differs from the last for this buffer.
  device::Pointer row_offsets(std::size_t buffer, std::vector<std::int64_t> offsets);
  /// Gives large scratch back to the pool. Call it once the kernels are in the queue.
  void shed();

  memory::Workspace& space;

 private:
  struct Offsets {
    memory::Block block;
    std::vector<std::int64_t> contents;
  };
  /// True if it had to allocate.
  bool reserve(memory::Block& block, std::size_t bytes);
  void zero(const memory::Block& block, std::size_t bytes);

  std::vector<std::vector<memory::Block>> scratch_;  // by variant
  memory::Block slots_;
  std::vector<Offsets> offsets_;  // by buffer
  bool holds_large_ = false;
};

}  // namespace loft::launch
