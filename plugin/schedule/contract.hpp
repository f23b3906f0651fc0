// Fuses `a * b + c` where the answer may change by it. Kernels are compiled with contraction off, so these are
// their only fused operations.
#pragma once

#include "ir/ir.hpp"

namespace loft::schedule {

/// Fuses the updates of floating-point sums, or everything if `everywhere`. Run it last: the analyses do not see
/// through `fma`.
void contract(ir::Block& block, bool everywhere);

}  // namespace loft::schedule
