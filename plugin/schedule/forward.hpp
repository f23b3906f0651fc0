// Keeps a value in a register between a store and its next use. Two assignments to bit-fields of one word become
// one load and one store.
#pragma once

#include "ir/ir.hpp"

namespace loft::schedule {

/// Replaces loads of what the block has just stored, and drops stores that it overwrites. Buffers may overlap.
void forward_stores(ir::Block& block);

/// Moves to the end of the block the stores that nothing after them meets. Buffers must not overlap.
void sink_stores(ir::Block& block);

}  // namespace loft::schedule
