// The values that an expression may take while a host loop runs, with enough shape to tell a column of a matrix
// from the whole of it. Every operation errs towards a larger set.
#pragma once

#include <cstdint>

#include "memory/byte_set.hpp"

namespace loft::host {

/// If known: `first + [0, width] + pitch * [0, rows)`.
struct Values {
  enum class Kind : std::uint8_t { Unknown, Known, Fresh };

  Kind kind = Kind::Unknown;
  bool full = false;  // each of them occurs
  std::int64_t first = 0, width = 0, pitch = 0, rows = 1;
  std::uint64_t counters = 0;  // a bit for each counter that a full set runs through
  memory::Range array;         // of a pointer: what it stays within, unless empty

  static Values of(std::int64_t value) { return {.kind = Kind::Known, .full = true, .first = value}; }
  static Values between(std::int64_t low, std::int64_t high);
  static Values fresh() { return {.kind = Kind::Fresh}; }

  bool known() const { return kind == Kind::Known; }
  bool single() const { return known() && width == 0 && rows == 1; }
  std::int64_t last() const { return first + width + pitch * (rows - 1); }
  bool is_true() const { return known() && (first > 0 || last() < 0); }
  bool is_false() const { return single() && first == 0; }
};

Values either(const Values& a, const Values& b);
Values add(const Values& a, const Values& b);
Values offset(const Values& pointer, const Values& bytes);
Values multiply(const Values& a, const Values& b);
Values divide(const Values& a, const Values& b);
Values remainder(const Values& a, const Values& b);
Values shift_right(const Values& a, const Values& b);
Values mask(const Values& a, const Values& b);
/// To an integer of `|bytes|` bytes, which is signed if `bytes` is negative.
Values convert(const Values& a, int bytes);
Values less(const Values& a, const Values& b);
Values equal(const Values& a, const Values& b);
Values trips(Values distance, Values step, bool either_way);

}  // namespace loft::host
