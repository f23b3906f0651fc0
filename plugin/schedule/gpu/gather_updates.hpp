// Turns updates that many iterations scatter into sums that one point gathers.
//
// In `for i for j: y[j] += a[i][j]`, the subscript does not depend on i. So j alone stays an axis, and i becomes a
// loop that reduces into a variable. That is faster than atomics, and its order is fixed.
#pragma once

#include <optional>
#include <vector>

#include "schedule/domain.hpp"

namespace loft::schedule::gpu {

/// Nothing unless all updates with even subscripts leave out the same axes.
std::optional<Domain> gather_updates(const Domain& domain);

/// The host condition under which a subscript differs at all points of the given axes, the fastest first.
ir::Expr is_injective(const ir::Expr& index, const Domain& domain, const std::vector<std::size_t>& axes,
                      const analysis::Facts& facts);

}  // namespace loft::schedule::gpu
