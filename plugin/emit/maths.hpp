// The functions of <cmath> that only classify, compare or rename, written in terms of those every target has.
#pragma once

#include "ir/ir.hpp"

namespace loft::emit {

/// An `Op::Math` node in simpler terms, or the node itself. What remains has operands and a result of one type,
/// apart from `ldexp` and `ilogb`. `isnan` and `signbit` become a comparison and a test of a bit.
ir::Expr reduce_maths(const ir::Expr& call);

}  // namespace loft::emit
