// GCC vectorises guarded arithmetic only under -fno-trapping-math, and then takes `float(int(x))` for `trunc(x)`.
// Where the program gets zero, that gives minus zero.
#pragma once

#include <span>

#include "ir/nest.hpp"

namespace loft::schedule::cpu {

/// Clears the sign of a zero wherever an integer that came from a floating-point value is converted back.
void guard_round_trips(std::span<ir::Variant> variants);

}  // namespace loft::schedule::cpu
