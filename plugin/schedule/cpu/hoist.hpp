// Moves ahead of a loop the loads that each of its iterations repeats. Compilers leave them, for fear of its stores.
#pragma once

#include "ir/ir.hpp"

namespace loft::schedule::cpu {

/// Any such load, from the loops that store nothing.
void hoist_loads(ir::Block& block);

/// Those that bounds and subscripts depend on, such as where a row lies, from the innermost loops. They would keep
/// those from being vectorised. Returns the host condition under which that is right.
ir::Expr hoist_addresses(ir::Block& block);

}  // namespace loft::schedule::cpu
