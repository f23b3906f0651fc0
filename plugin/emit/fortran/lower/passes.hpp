// The passes that turn a scheduled variant into what Fortran can say. lower.cpp lists them in order.
#pragma once

#include <functional>

#include "ir/nest.hpp"

namespace loft::emit::fortran {

/// Replaces each constant by its fallback, on the host too, since standard Fortran has no macros.
void settle_constants(ir::Variant& variant);
/// Takes single lanes only from variables, since an array expression has no subscripts.
void lower_lanes(ir::Block& body);
/// Gives arrays the ranks that their subscripts are shown to have, and returns the global arrays' shapes.
std::vector<ir::Shape> recover_ranks(ir::Block& body);
/// Counts every loop with a signed integer of 32 or 64 bits, and every SIMD loop with one of 32.
void lower_counters(ir::Block& body);
/// Leaves the atomics that OpenMP has, and puts the others in critical sections.
void lower_atomics(ir::Block& body);
/// Names the intrinsic or helper for each maths function.
void lower_maths(ir::Block& body);
/// Moves into statements what Fortran might evaluate too early, or at compile time, or cannot fit in one.
void order_evaluation(ir::Block& body);
/// Replaces the integer operations that wrap or have no sign.
void lower_unsigned(ir::Block& body);
/// Leaves only conversions between signed integers and reals.
void lower_conversions(ir::Block& body);

/// Like `ir::rewrite`, but does not fold, which could bring back what a pass has removed.
ir::Expr transform(const ir::Expr& expr, const std::function<ir::Expr(const ir::Expr&)>& replace);
void transform(ir::Block& body, const std::function<ir::Expr(const ir::Expr&)>& replace);
/// `expr` with other operands, not folded.
ir::Expr with_operands(const ir::Expr& expr, std::vector<ir::Expr> operands);
/// Replaces each statement, inner ones first, by what `expand` appends to `out`.
void expand_each(ir::Block& body, const std::function<void(ir::Stmt& stmt, ir::Block& out)>& expand);
/// Declares a temporary with this value at the end of `out`.
ir::Expr hold(ir::Block& out, const ir::Expr& value, const char* name = "t");

}  // namespace loft::emit::fortran
