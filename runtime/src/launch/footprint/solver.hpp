// Decides, within a fixed effort, whether a system has an integer point.
//
// It is made for subscripts. In `4000 * (i - i') + 4 * (j - j') = 0` the small terms cannot make up for one step of
// the large ones, so the equation splits as the digits of a number do. What is left goes to Fourier-Motzkin.
#pragma once

#include "launch/footprint/linear.hpp"

namespace loft::launch {

enum class Answer : std::uint8_t { No, Maybe, Yes };

Answer has_point(System system);

}  // namespace loft::launch
