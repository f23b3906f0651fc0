// Keeps an array element in a variable while a loop updates it. `for k: c[i][j] += a[i][k] * b[k][j]` becomes a
// load, a reduction and a store.
#pragma once

#include "ir/ir.hpp"

namespace loft::schedule {

/// Returns whether it changed the block, which is then right only under `Op::Disjoint`.
bool promote_elements(ir::Block& block);

}  // namespace loft::schedule
