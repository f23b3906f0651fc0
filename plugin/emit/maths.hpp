// Operations that some target lacks, written in terms of those that every target has.
#pragma once

#include "ir/ir.hpp"

namespace loft::emit {

/// An `Op::Math` node in simpler terms, or the node itself. What remains has operands and a result of one type,
/// apart from `ldexp`. `isnan` and its like become comparisons.
ir::Expr reduce_maths(const ir::Expr& call);

/// What an atomic operation leaves in an element that held `old`.
ir::Expr after_atomic(ir::Atomic::Kind kind, const ir::Expr& old, const ir::Expr& value, const ir::Expr& expected);

}  // namespace loft::emit
