// Turns arithmetic that is the same in every lane back into vector arithmetic, so that a loop over `float16` is
// printed with `float16`: `{a.s0 * k, ..., a.sf * k}` becomes `a * {k, ..., k}`.
#pragma once

#include "ir/ir.hpp"

namespace loft::schedule {

/// Rewrites the packed values of vector stores. The scalar code that this leaves dead is for `simplify` to remove.
void combine_lanes(ir::Block& block);

}  // namespace loft::schedule
