// Finds the iterations that lie clear of a grid's edges, where clamps, wraps and edge tests do nothing.
//
//   a[max(j - 1, 0)] + a[(j + 1) % n] + (j == n - 1 ? 0 : b[j + 1])
//
// is `a[j - 1] + a[j + 1] + b[j + 1]` for j from 1 up to n - 1. Those subscripts make vectors, and share loads.
#pragma once

#include <optional>

#include "ir/ir.hpp"

namespace loft::schedule {

struct Interior {
  ir::Block body;       // does what the whole body does, while the counter is in the range
  ir::Expr first, end;  // host i64, as `bounded` gives them

  /// Whether the counter has such a value.
  ir::Expr holds(const ir::Var& counter) const;
};

/// An integer as an i64, cut off so far out that no edge lies there, yet sums of such values do not overflow.
ir::Expr bounded(const ir::Expr& value);

/// Nothing if the body has no edges along this counter.
std::optional<Interior> find_interior(const ir::Block& body, const ir::Var& counter);

}  // namespace loft::schedule
