// A loop that takes its counter apart, as in `i = c / n; j = c % n`, becomes a loop over rows and one along each row.
#pragma once

#include <optional>

#include "schedule/domain.hpp"

namespace loft::schedule::cpu {

struct Unflattened {
  ir::For rows;        // its body ends with the loop along a row
  ir::Expr condition;  // host
};

/// `loop` runs over a stretch of `axis`. Nothing unless it divides its counter by a host value.
std::optional<Unflattened> unflatten(const ir::For& loop, const Axis& axis);

}  // namespace loft::schedule::cpu
