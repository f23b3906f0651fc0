// The functions of <cmath> that the host computes for a launch, as in `i < std::sqrt(n)`.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "plan/scalar.hpp"

namespace loft::plan {

/// The `bits` of an `Op::HostMath`, given the name of the function for double.
std::optional<std::uint64_t> find_host_function(std::string_view name);

/// Operands and result are of `type`. A function of one operand ignores `b`.
std::uint64_t apply_host_function(std::uint64_t function, Scalar type, std::uint64_t a, std::uint64_t b);

}  // namespace loft::plan
