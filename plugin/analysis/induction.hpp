// Turns variables that only count into functions of the loop counters, so that `*out++ = x` has a plain subscript.
#pragma once

#include "ir/nest.hpp"

namespace loft::analysis {

/// An integer that grows by the same amount in each iteration is computed from the counter, and an integer that is
/// assigned in the block that declares it becomes a new variable at each assignment.
void solve_inductions(ir::Nest& nest);

}  // namespace loft::analysis
