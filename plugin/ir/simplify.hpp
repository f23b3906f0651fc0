// Removes what inlining and scheduling leave behind, and keeps the variables that the user named.
#pragma once

#include "ir/ir.hpp"

namespace loft::ir {

/// Propagates literals, copies and single-use temporaries, turns an `If` that only picks a value into a select,
/// splits private arrays that have only literal subscripts, and drops dead code. Variables that the block does not
/// declare are taken to be read after it.
void simplify(Block& block);

}  // namespace loft::ir
