// The algebra that the builders apply to each new node.
#pragma once

#include "ir/ir.hpp"

namespace loft::ir {

/// A simpler expression with the value of this arithmetic node, or null.
Expr fold(const Node& node);

}  // namespace loft::ir
