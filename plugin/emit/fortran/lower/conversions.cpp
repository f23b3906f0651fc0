// Fortran converts only among signed integers and reals, and neither counts nor orders logical values.
#include "emit/fortran/forms.hpp"
#include "emit/fortran/lower/passes.hpp"
#include "emit/types.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

/// A conversion that reads and writes integers as signed.
Expr plain(Scalar to, const Expr& x) {
  if (x->op == Op::Literal) return cast(to, x);
  return x->type == to ? x : operation(Op::Cast, to, {x});
}

Expr converted(Scalar to, const Expr& x) {
  const Scalar from = x->type.scalar;
  if (from == to) return x;
  if (from == Scalar::Bool) return operation(Op::Select, to, {x, integer(to, 1), integer(to, 0)});
  if (from == Scalar::F16) return converted(to, call("loft_float_from", Scalar::F32, {x}));
  if (to == Scalar::F16) return call("loft_half_from", to, {converted(Scalar::F64, x)});
  if (to == Scalar::Bool) return operation(Op::Ne, to, {x, integer(from, 0)});
  if (is_float(from)) {
    if (is_float(to) || to == Scalar::I32 || (is_signed(to) && size_of(to) == 8)) return plain(to, x);
    if (to == Scalar::U64) return call("loft_ulong_from", to, {x});
    return plain(to, plain(to == Scalar::U32 ? Scalar::I64 : Scalar::I32, x));
  }
  if (is_signed(from) || (is_integer(to) && size_of(to) <= size_of(from))) return plain(to, x);
  if (from == Scalar::U64) return call("loft_" + short_name(to) + "_from", to, {x});
  const Scalar wide = !is_float(to) ? to : from == Scalar::U32 ? Scalar::I64 : Scalar::I32;
  const Expr mask = integer(wide, (std::int64_t{1} << bits_of(from)) - 1);
  return plain(to, operation(Op::BitAnd, wide, {plain(wide, x), mask}));
}

Expr on_logicals(const Expr& node) {
  const Expr &a = node->operands.front(), &b = node->operands.back();
  const auto logic = [](Op op, std::vector<Expr> operands) { return operation(op, Scalar::Bool, std::move(operands)); };
  switch (node->op) {
    case Op::BitAnd:
    case Op::Mul:
    case Op::Min: return logic(Op::And, {a, b});
    case Op::BitOr:
    case Op::Max: return logic(Op::Or, {a, b});
    case Op::BitXor:
    case Op::Add:
    case Op::Sub: return logic(Op::Ne, {a, b});
    case Op::BitNot: return logic(Op::Not, {a});
    case Op::Lt: return logic(Op::And, {logic(Op::Not, {a}), b});
    case Op::Le: return logic(Op::Or, {logic(Op::Not, {a}), b});
    default: return node;
  }
}

bool is_held_as_real(Scalar type) { return type == Scalar::F32 || type == Scalar::F64; }

Expr lowered(const Expr& node) {
  if (!plan::is_arithmetic(node->op)) return node;
  const Expr& operand = node->operands[0];
  const Scalar from = operand->type.scalar, to = node->type.scalar;
  if (node->op == Op::Cast) return converted(to, operand);
  if (node->op != Op::Bitcast) return from == Scalar::Bool ? on_logicals(node) : node;
  if (from == Scalar::Bool || to == Scalar::Bool) return converted(to, operand);
  return is_held_as_real(from) == is_held_as_real(to) ? operation(Op::Cast, to, {operand}) : node;
}

}  // namespace

void lower_conversions(Block& body) { transform(body, lowered); }

}  // namespace loft::emit::fortran
