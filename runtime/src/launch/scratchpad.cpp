#include "launch/scratchpad.hpp"

#include <array>

namespace loft::launch {
namespace {

constexpr std::size_t large = 4 << 20;

std::size_t whole_words(std::size_t bytes) { return (bytes + 3) / 4 * 4; }

template <class T>
T& grown_to(std::vector<T>& list, std::size_t index) {
  if (list.size() <= index) list.resize(index + 1);
  return list[index];
}

}  // namespace

bool Scratchpad::reserve(memory::Block& block, std::size_t bytes) {
  if (block && block.size() >= bytes) return false;
  block = {};
  block = space.allocate(whole_words(bytes + 1));
  return true;
}

void Scratchpad::zero(const memory::Block& block, std::size_t bytes) {
  static constexpr std::array<std::byte, 4> word{};
  if (bytes != 0) space.queue().fill(block.pointer(), whole_words(bytes), word);
}

device::Pointer Scratchpad::scratch(int variant, std::size_t index, std::size_t bytes, plan::Scratch::Fill fill) {
  memory::Block& block = grown_to(grown_to(scratch_, variant), index);
  const bool is_new = reserve(block, bytes);
  if (fill == plan::Scratch::Fill::Zero) zero(block, bytes);
  if (fill == plan::Scratch::Fill::ZeroOnce && is_new) zero(block, block.size());
  holds_large_ |= block.size() > large;
  return block.pointer();
}

device::Pointer Scratchpad::slots(std::size_t count) {
  if (reserve(slots_, 8 * count)) clear_slots();
  return slots_.pointer();
}

void Scratchpad::clear_slots() { zero(slots_, slots_.size()); }

device::Pointer Scratchpad::row_offsets(std::size_t buffer, std::vector<std::int64_t> offsets) {
  auto& [block, contents] = grown_to(offsets_, buffer);
  const std::size_t bytes = std::span(offsets).size_bytes();
  if (reserve(block, bytes) || offsets != contents) {
    contents = std::move(offsets);
    if (bytes != 0) space.write(block.pointer(), contents.data(), bytes);
  }
  return block.pointer();
}

void Scratchpad::shed() {
  if (!holds_large_) return;
  holds_large_ = false;
  for (std::vector<memory::Block>& blocks : scratch_) {
    for (memory::Block& block : blocks) {
      if (block.size() > large) block = {};
    }
  }
}

}  // namespace loft::launch
