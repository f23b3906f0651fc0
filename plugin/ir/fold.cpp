#include "ir/fold.hpp"

#include <algorithm>

#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

using plan::is_float;
using plan::is_signed;
using plan::size_of;

bool is_literal(const Expr& expr) { return expr->op == Op::Literal; }

bool is_commutative(Op op) { return op == Op::Add || op == Op::Mul || (op >= Op::BitAnd && op <= Op::Ne); }

/// An integer expression as `base + offset`.
struct Shifted {
  Expr base;
  std::uint64_t offset = 0;
};

Shifted split(const Expr& expr) {
  if ((expr->op != Op::Add && expr->op != Op::Sub) || !is_literal(expr->operands[1])) return {expr};
  const std::uint64_t amount = expr->operands[1]->bits;
  return {expr->operands[0], expr->op == Op::Add ? amount : -amount};
}

/// `x + 1` or `x - 1`, never `x + -1`.
Expr shift(const Expr& base, std::uint64_t offset) {
  const Scalar type = base->type.scalar;
  const std::int64_t amount = std::int64_t(plan::from_storage(plan::integer_type(size_of(type), true), offset));
  if (amount == 0) return base;
  const Expr negated = integer(type, std::int64_t(-std::uint64_t(amount)));
  const bool subtract = amount < 0 && std::int64_t(negated->bits) > 0;
  return operation(subtract ? Op::Sub : Op::Add, type, {base, subtract ? negated : integer(type, amount)});
}

Expr fold_sum(Op op, const Expr& a, const Expr& b) {
  const Shifted left = split(a);
  if (is_literal(b) && b->bits != 0 && a->op == Op::Neg)
    return binary(op, integer(b->type.scalar, 0), b) - a->operands[0];
  if (is_literal(b) && a->op == Op::Sub && is_literal(a->operands[0]))
    return binary(op, a->operands[0], b) - a->operands[1];
  if (is_literal(b)) return shift(left.base, op == Op::Add ? left.offset + b->bits : left.offset - b->bits);
  if (b->op == Op::Neg) return binary(op == Op::Add ? Op::Sub : Op::Add, a, b->operands[0]);
  if (op == Op::Add) return b->op == Op::Sub && same(b->operands[1], a) ? b->operands[0] : nullptr;
  const Shifted right = split(b);
  if (same(left.base, right.base)) return integer(a->type.scalar, std::int64_t(left.offset - right.offset));
  if (a->op == Op::Add && same(a->operands[0], b)) return a->operands[1];
  if (a->op == Op::Add && same(a->operands[1], b)) return a->operands[0];
  return is_integer(a, 0) ? unary(Op::Neg, b) : nullptr;
}

Expr fold_product(const Expr& a, const Expr& b) {
  if (!is_literal(b)) return nullptr;
  if (b->bits == 0) return b;
  if (b->bits == 1) return a;
  if (same(b, integer(b->type.scalar, -1))) return unary(Op::Neg, a);
  if (a->op == Op::Mul && is_literal(a->operands[1])) return a->operands[0] * (a->operands[1] * b);
  // In 32 bits, multiplying out could overflow where the user's expression does not.
  const Shifted left = split(a);
  if (left.offset != 0 && size_of(a->type.scalar) == 8) return left.base * b + std::int64_t(left.offset * b->bits);
  return nullptr;
}

Expr fold_quotient(Op op, const Expr& a, const Expr& b) {
  if (is_integer(b, 1)) return op == Op::Div ? a : integer(a->type.scalar, 0);
  const std::int64_t divisor = as_integer(b).value_or(0);
  if (divisor <= 0 || !is_signed(a->type.scalar) || a->op != Op::Mul) return nullptr;
  const auto factor = as_integer(a->operands[1]);
  if (!factor || *factor % divisor != 0) return nullptr;
  return a->operands[0] * (op == Op::Div ? *factor / divisor : 0);
}

/// Comparing a choice between two literals with a third asks about the condition.
Expr fold_comparison(Op op, const Expr& a, const Expr& b) {
  const Shifted left = split(a), right = split(b);
  const Scalar type = a->type.scalar;
  const bool cannot_wrap = op == Op::Eq || op == Op::Ne || type == Scalar::I64 || left.offset == right.offset;
  if (cannot_wrap && same(left.base, right.base)) {
    return binary(op, integer(type, std::int64_t(left.offset)), integer(type, std::int64_t(right.offset)));
  }
  if (!is_literal(b)) return nullptr;
  if (a->op == Op::Select && (is_literal(a->operands[1]) || is_literal(a->operands[2]))) {
    const Expr then = binary(op, a->operands[1], b), otherwise = binary(op, a->operands[2], b);
    if (is_literal(then) || is_literal(otherwise)) return select(a->operands[0], then, otherwise);
  }
  if (op != Op::Eq && op != Op::Ne) return nullptr;
  const Expr& truth = a->op == Op::Cast ? a->operands[0] : a;
  if (truth->type != Scalar::Bool || b->bits > 1) return nullptr;
  return (b->bits == 1) == (op == Op::Eq) ? truth : negation(truth);
}

Expr fold_logic(Op op, const Expr& a, const Expr& b) {
  const std::uint64_t decisive = op == Op::Or;
  if (is_literal(a)) return a->bits == decisive ? a : b;
  if (is_literal(b)) return b->bits == decisive ? b : a;
  return same(a, b) ? a : nullptr;
}

Expr fold_integers(Op op, const Expr& a, const Expr& b) {
  if (is_commutative(op) && is_literal(a)) return binary(op, b, a);
  const bool all_ones = is_literal(b) && same(b, integer(b->type.scalar, -1));
  switch (op) {
    case Op::Add:
    case Op::Sub: return fold_sum(op, a, b);
    case Op::Mul: return fold_product(a, b);
    case Op::Div:
    case Op::Rem: return fold_quotient(op, a, b);
    case Op::Shl:
    case Op::Shr:
    case Op::BitOr:
    case Op::BitXor: return is_integer(b, 0) ? a : nullptr;
    case Op::BitAnd: return is_integer(b, 0) ? b : all_ones ? a : nullptr;
    case Op::Min:
    case Op::Max: return same(a, b) ? a : nullptr;
    case Op::And:
    case Op::Or: return fold_logic(op, a, b);
    default: return fold_comparison(op, a, b);
  }
}

Expr fold_not(const Expr& a) {
  if (a->op == Op::Not) return a->operands[0];
  if (!plan::is_comparison(a->op)) return nullptr;
  const Expr &left = a->operands[0], &right = a->operands[1];
  if (a->op == Op::Eq || a->op == Op::Ne) return binary(a->op == Op::Eq ? Op::Ne : Op::Eq, left, right);
  if (is_float(left->type.scalar)) return nullptr;  // NaN
  return binary(a->op == Op::Lt ? Op::Le : Op::Lt, right, left);
}

/// Whether `to` holds every value of `from`. `Index` may have either width.
bool holds(Scalar to, Scalar from) {
  if (from == Scalar::Bool) return true;
  if (to == Scalar::Bool || is_float(to) != is_float(from)) return false;
  const int room = to == Scalar::Index ? 4 : size_of(to);
  if (is_float(to) || is_signed(to) == is_signed(from)) return room >= size_of(from);
  return is_signed(to) && room > size_of(from);
}

Expr fold_cast(Scalar to, const Expr& a) {
  const Scalar from = a->type.scalar;
  if (to == from) return a;
  if (to == Scalar::Bool && from != Scalar::F16) return binary(Op::Ne, a, integer(from, 0));
  if (a->op == Op::Select && is_literal(a->operands[1]) && plan::is_integer(to)) {
    const Expr otherwise = cast(to, a->operands[2]);
    if (otherwise->op != Op::Cast) return select(a->operands[0], cast(to, a->operands[1]), otherwise);
  }
  if (a->op != Op::Cast) return nullptr;
  const Expr& source = a->operands[0];
  const Scalar first = source->type.scalar;
  if (first == Scalar::F16 && to != first) return nullptr;  // printers convert halves only to float
  const bool truncates = plan::is_integer(first) && plan::is_integer(from) && plan::is_integer(to) &&
                         from != Scalar::Index && size_of(to) <= size_of(from);
  return holds(from, first) || truncates ? cast(to, source) : nullptr;
}

Expr fold_select(const Expr& condition, const Expr& then, const Expr& otherwise) {
  if (is_literal(condition)) return condition->bits ? then : otherwise;
  if (same(then, otherwise)) return then;
  if (condition->op == Op::Not) return select(condition->operands[0], otherwise, then);
  if (then->op == Op::Select && same(then->operands[0], condition)) {
    return select(condition, then->operands[1], otherwise);
  }
  if (otherwise->op == Op::Select && same(otherwise->operands[0], condition)) {
    return select(condition, then, otherwise->operands[2]);
  }
  if (then->type == Scalar::Bool) {
    if (is_literal(then)) return then->bits ? either(condition, otherwise) : both(negation(condition), otherwise);
    if (is_literal(otherwise)) return otherwise->bits ? either(negation(condition), then) : both(condition, then);
  }
  if ((condition->op != Op::Lt && condition->op != Op::Le) || !plan::is_integer(then->type.scalar)) return nullptr;
  const Expr &low = condition->operands[0], &high = condition->operands[1];
  // Narrow integers are compared after promotion.
  const auto is = [](const Expr& compared, const Expr& value) {
    return same(compared, value) ||
           (holds(compared->type.scalar, value->type.scalar) && same(compared, cast(compared->type.scalar, value)));
  };
  if (is(low, then) && is(high, otherwise)) return minimum(otherwise, then);
  if (is(high, then) && is(low, otherwise)) return maximum(otherwise, then);
  return nullptr;
}

}  // namespace

Expr fold(const Node& node) {
  if (node.type.lanes != 1) return nullptr;
  const std::vector<Expr>& operands = node.operands;
  const Expr& a = operands[0];
  const Scalar type = node.type.scalar;
  if (node.op == Op::Select) return fold_select(a, operands[1], operands[2]);
  if (std::ranges::all_of(operands, is_literal)) {
    return literal(type, plan::apply(node.op, type, a->type.scalar, a->bits, operands.back()->bits));
  }
  switch (node.op) {
    case Op::Cast: return fold_cast(type, a);
    case Op::Bitcast:
      if (a->op == Op::Bitcast) return bitcast(type, a->operands[0]);
      return is_float(type) == is_float(a->type.scalar) && a->type.lanes == 1 ? cast(type, a) : nullptr;
    case Op::Not: return fold_not(a);
    case Op::Neg:
      if (a->op == Op::Sub && !is_float(type)) return a->operands[1] - a->operands[0];
      [[fallthrough]];
    case Op::BitNot: return a->op == node.op ? a->operands[0] : nullptr;
    default: return is_float(a->type.scalar) ? nullptr : fold_integers(node.op, a, operands[1]);
  }
}

}  // namespace loft::ir
