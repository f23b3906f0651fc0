#include <map>
#include <utility>

#include "frontend/lower/lowerer.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"

namespace loft::frontend {

using namespace clang;
using ir::Op;
using ir::Scalar;

namespace {

ir::Expr widened(const ir::Expr& value) { return value->type == Scalar::F16 ? ir::cast(Scalar::F32, value) : value; }

ir::Expr on_scalars(BinaryOperatorKind op, const ir::Expr& first, const ir::Expr& second) {
  static const std::map<BinaryOperatorKind, Op> operations = {
      {BO_Add, Op::Add}, {BO_Sub, Op::Sub},  {BO_Mul, Op::Mul},    {BO_Div, Op::Div},  {BO_Rem, Op::Rem},
      {BO_Shl, Op::Shl}, {BO_Shr, Op::Shr},  {BO_And, Op::BitAnd}, {BO_Or, Op::BitOr}, {BO_Xor, Op::BitXor},
      {BO_EQ, Op::Eq},   {BO_NE, Op::Ne},    {BO_LT, Op::Lt},      {BO_LE, Op::Le},    {BO_GT, Op::Lt},
      {BO_GE, Op::Le},   {BO_LAnd, Op::And}, {BO_LOr, Op::Or}};
  const bool is_logical = BinaryOperator::isLogicalOp(op);
  const ir::Expr left = is_logical ? ir::cast(Scalar::Bool, widened(first)) : widened(first);
  const ir::Expr right = ir::cast(left->type.scalar, widened(second));
  return op == BO_GT || op == BO_GE ? ir::binary(operations.at(op), right, left)
                                    : ir::binary(operations.at(op), left, right);
}

/// A lane of a vector comparison is all ones or all zeros.
ir::Expr as_lane(const ir::Expr& value, Scalar type) {
  if (value->type != Scalar::Bool || type == Scalar::Bool) return ir::cast(type, value);
  return ir::select(value, ir::integer(type, -1), ir::integer(type, 0));
}

ir::Expr on_scalar(UnaryOperatorKind op, const ir::Expr& value) {
  if (op == UO_LNot) return ir::negation(ir::cast(Scalar::Bool, widened(value)));
  return op == UO_Minus ? ir::unary(Op::Neg, widened(value)) : op == UO_Not ? ir::unary(Op::BitNot, value) : value;
}

}  // namespace

Value Lowerer::unary(const UnaryOperator& source) {
  const UnaryOperatorKind op = source.getOpcode();
  const Expr* from = source.getSubExpr();
  if (source.isIncrementDecrementOp()) return increment(source).second;
  if (op == UO_AddrOf && source.getType()->isMemberDataPointerType()) {
    const ValueDecl* field = clang::cast<DeclRefExpr>(from)->getDecl();
    return ir::integer(Scalar::I64, std::int64_t(context_.ast.getFieldOffset(field) / 8));
  }
  if (op == UO_AddrOf) return lvalue(from).at;

  Value value = rvalue(from);
  if (auto* lanes = std::get_if<Lanes>(&value)) {
    if (op == UO_Real || op == UO_Imag) return (*lanes)[op == UO_Imag];
    if (op == UO_Not && from->getType()->isAnyComplexType()) return Lanes{(*lanes)[0], ir::unary(Op::Neg, (*lanes)[1])};
    const Scalar type = *scalar_of(context_, lanes_of(source.getType())->element);
    for (ir::Expr& lane : *lanes) lane = as_lane(on_scalar(op, lane), type);
  } else if (const auto* one = std::get_if<ir::Expr>(&value)) {
    return op == UO_Imag ? memory_.zero_of(source.getType()) : convert(on_scalar(op, *one), source.getType());
  }
  return value;
}

Value Lowerer::binary(const BinaryOperator& source) {
  const BinaryOperatorKind op = source.getOpcode();
  if (op == BO_Comma) {
    discard(source.getLHS());
    return rvalue(source.getRHS());
  }
  if (source.isLogicalOp() && !source.getType()->isVectorType()) {
    const auto second = [&] { return rvalue(source.getRHS()); };
    const auto decided = [&] { return Value(ir::boolean(op == BO_LOr)); };
    const ir::Expr first = scalar(source.getLHS());
    return op == BO_LAnd ? either(first, second, decided) : either(first, decided, second);
  }
  const Value left = operand(source.getLHS());
  const Value result = operate(op, left, operand(source.getRHS()), source);
  return convert(result, source.getType());
}

/// Hosts evaluate an expression of halves in float, and round once at its end.
Value Lowerer::operand(const Expr* source) {
  const auto* inner = dyn_cast<BinaryOperator>(source->IgnoreParens());
  if (!inner || !source->getType()->isFloat16Type() || !(inner->isAdditiveOp() || inner->isMultiplicativeOp())) {
    return rvalue(source);
  }
  const Value left = operand(inner->getLHS());
  return operate(inner->getOpcode(), left, operand(inner->getRHS()), *inner);
}

Value Lowerer::operate(BinaryOperatorKind op, const Value& left, const Value& right, const BinaryOperator& source) {
  if (std::holds_alternative<Pointer>(left) || std::holds_alternative<Pointer>(right)) {
    return pointer_operation(op, left, right, source);
  }
  const auto *lanes = std::get_if<Lanes>(&left), *others = std::get_if<Lanes>(&right);
  if (!lanes && !others) return on_scalars(op, std::get<ir::Expr>(left), std::get<ir::Expr>(right));
  if (!source.getType()->isVectorType()) return knowledge_.complex.operate(op, left, right);

  const Scalar type = *scalar_of(context_, lanes_of(source.getType())->element);
  Lanes result((lanes ? lanes : others)->size());
  for (std::size_t k = 0; k < result.size(); ++k) {
    result[k] = as_lane(on_scalars(op, lanes ? (*lanes)[k] : std::get<ir::Expr>(left),
                                   others ? (*others)[k] : std::get<ir::Expr>(right)),
                        type);
  }
  return result;
}

Value Lowerer::pointer_operation(BinaryOperatorKind op, const Value& left, const Value& right,
                                 const BinaryOperator& source) {
  const auto *first = std::get_if<Pointer>(&left), *second = std::get_if<Pointer>(&right);
  const QualType pointee = (first ? source.getLHS() : source.getRHS())->getType()->getPointeeType();
  if (!first) return advance(*second, std::get<ir::Expr>(left), pointee);
  if (!second) return advance(*first, std::get<ir::Expr>(right), pointee, op == BO_Sub ? -1 : 1);
  const bool is_sized = !pointee.isNull() && !pointee->isIncompleteType();
  const auto [a, b] = positions(*first, *second, is_sized ? size_of(context_, pointee) : 1);
  return on_scalars(op, a, b);
}

Place Lowerer::assignment(const BinaryOperator& source) {
  const auto* compound = dyn_cast<CompoundAssignOperator>(&source);
  Value value = compound ? operand(source.getRHS()) : rvalue(source.getRHS());
  Place place = lvalue(source.getLHS());
  const Context::At at(context_, source.getLHS()->getExprLoc());
  if (compound) {
    const Value old = convert(memory_.load(place), compound->getComputationLHSType());
    value = convert(operate(BinaryOperator::getOpForCompoundAssignment(source.getOpcode()), old, value, source),
                    place.type);
  }
  compound ? memory_.update(place, value) : memory_.store(place, value);
  return place;
}

std::pair<Place, Value> Lowerer::increment(const UnaryOperator& source) {
  const Place place = lvalue(source.getSubExpr());
  const Value old = memory_.load(place);
  const int step = source.isIncrementOp() ? 1 : -1;
  const auto stepped = [&](const ir::Expr& value) {
    const ir::Expr wide = widened(value);
    return ir::cast(value->type.scalar, step > 0 ? wide + 1 : wide - 1);
  };
  Value next = old;
  if (auto* pointer = std::get_if<Pointer>(&next)) {
    *pointer = advance(*pointer, ir::integer(Scalar::I64, step), place.type->getPointeeType());
  } else if (auto* lanes = std::get_if<Lanes>(&next)) {
    for (ir::Expr& lane : *lanes) lane = stepped(lane);
  } else {
    next = stepped(std::get<ir::Expr>(old));
  }
  memory_.update(place, next);
  return {place, old};
}

ir::Expr Lowerer::three_way(const BinaryOperator& source) {
  const Value left = rvalue(source.getLHS()), right = rvalue(source.getRHS());
  const auto holds = [&](BinaryOperatorKind op) { return std::get<ir::Expr>(operate(op, left, right, source)); };
  const auto code = [](int value) { return ir::integer(Scalar::I8, value); };
  ir::Expr rest = code(1);
  if (source.getLHS()->getType()->isRealFloatingType()) {
    const auto& category = context_.ast.CompCategories.getInfoForType(source.getType());
    rest = ir::select(holds(BO_GT), rest, code(int(category.getUnordered()->getIntValue().getExtValue())));
  }
  return ir::select(holds(BO_LT), code(-1), ir::select(holds(BO_EQ), code(0), rest));
}

}  // namespace loft::frontend
