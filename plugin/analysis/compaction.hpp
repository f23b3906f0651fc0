// Compaction without a branch, `out[m] = x; m += keep;`, stores to one element until `m` moves on.
#pragma once

#include "ir/nest.hpp"

namespace loft::analysis {

/// Skips each store that the next iteration would overwrite, so that every element has one writer. Throws
/// `ir::UserError` for such a store that is guarded, in an inner loop or one of several.
void skip_overwritten_stores(ir::Nest& nest);

}  // namespace loft::analysis
