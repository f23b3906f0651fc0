// A loop that takes its counter apart, as in `i = c / n; j = c % n`, becomes a loop over rows and one along each row.
#pragma once

#include <optional>

#include "schedule/domain.hpp"

namespace loft::schedule {

struct Unflattened {
  ir::For rows;        // its body ends with the loop along a row
  ir::Expr condition;  // host
};

/// `loop` runs over any stretch of `axis`. Nothing unless it divides its counter by a host value.
std::optional<Unflattened> unflatten(const ir::For& loop, const Axis& axis);

/// The same for a domain of one axis, which gets two or three. Its condition is that the rows are whole.
std::optional<Domain> unflatten(const Domain& domain);

}  // namespace loft::schedule
