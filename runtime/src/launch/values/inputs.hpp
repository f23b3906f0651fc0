// A record of the host memory that a decision was made from.
//
// A plan is a pure function of its roots and of what it reads. If all of those are as they were, so is everything that
// was computed from them, and a repeated launch needs no interpreter.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "memory/byte_set.hpp"
#include "plan/plan.hpp"

namespace loft::launch {

using memory::Address;
using Roots = const void* const*;

struct Input {
  Address address = 0;
  std::uint64_t stored = 0;
  plan::Id id = plan::none;  // of the `Read` or `Probe`; none for a row's pointer
  std::uint8_t size = 0;
  bool doubtful = false;  // it may be unreadable
  bool passive = false;   // only handed on to kernels: nothing is decided by it
};

class Inputs {
 public:
  enum class Match : std::uint8_t { Different, PassiveChanged, Same };

  void clear();
  Address root(Roots roots, std::size_t index);
  /// Makes the bytes current, reads them and records that. A doubtful input gives zero where it is unreadable.
  std::uint64_t read(Input input);

  /// Reads everything again, in the same order, and stops at the first difference that matters.
  /// It keeps the passive values that it finds, unless something else differs.
  Match compare(Roots roots);
  std::span<const Input> reads() const { return reads_; }

 private:
  struct Root {
    std::size_t index;
    const void* address;
  };
  bool is_on_known_page(const Input& input) const;

  std::vector<Root> roots_;
  std::vector<Input> reads_;
};

}  // namespace loft::launch
