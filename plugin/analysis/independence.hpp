// Whether the iterations of an inner loop may run in any order.
//
// The answer is optimistic: unless a dependence shows here, it is a condition that the runtime tries to prove at
// launch, when sizes and addresses are numbers. Ask about the prepared nest itself, not a copy, and name loops by
// their counters.
#pragma once

#include <string>

#include "ir/nest.hpp"

namespace loft::analysis {

struct Independence {
  ir::Expr condition;    // host; a literal `true` if nothing is left to prove, and null if there is an obstacle
  std::string obstacle;  // why the loop stays serial, for remarks
  explicit operator bool() const { return condition != nullptr; }
};

/// Within one iteration of the loops around it. Reductions, scans and last values are no obstacle: the caller must
/// look at `find_patterns`. Nor are atomics. A `Break`, a recurrence and a store to an outer private array are.
Independence independence(const ir::Nest& nest, const ir::Var& inner);

/// As `independence`, when all else in the body of the enclosing loop `outer` is sunk into `inner` and so repeated in
/// each of its iterations. Of those other statements, only the accesses to global memory are considered.
Independence independence_when_sunk(const ir::Nest& nest, const ir::Var& outer, const ir::Var& inner);

/// As `independence_when_sunk`, and across all iterations of `outer` too, so that `inner` may move outside it: j in
/// `for k for j c[j] += a[k] * b[k][j]`. The caller sees to the bounds, and to variables carried by `outer`.
Independence independence_across(const ir::Nest& nest, const ir::Var& outer, const ir::Var& inner);

}  // namespace loft::analysis
