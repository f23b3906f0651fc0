#include "ir/build.hpp"

#include <atomic>
#include <stdexcept>
#include <utility>

#include "ir/fold.hpp"

namespace loft::ir {
namespace {

Expr make(Node node) { return std::make_shared<const Node>(std::move(node)); }

Expr arithmetic(Op op, Type type, std::vector<Expr> operands) {
  Node node{.op = op, .type = type, .operands = std::move(operands)};
  if (Expr folded = fold(node)) return folded;
  return make(std::move(node));
}

Expr like(const Expr& model, std::int64_t value) { return integer(model->type.scalar, value); }

}  // namespace

Var variable(std::string name, Type type) {
  static std::atomic<int> serial;
  return std::make_shared<Variable>(Variable{.name = std::move(name), .type = type, .serial = ++serial});
}

Var temporary(Type type, std::string name) {
  Var var = variable(std::move(name), type);
  var->temporary = true;
  return var;
}

Var host_variable(std::string name, Expr definition) {
  Var var = variable(std::move(name), definition->type);
  var->definition = std::move(definition);
  return var;
}

Var constant(std::string macro, Expr wanted, std::int64_t fallback) {
  const Type type = wanted->type;
  return host_variable(std::move(macro), operation(Op::Constant, type, {std::move(wanted)}, fallback));
}

bool is_constant(const Var& var) { return var->definition && var->definition->op == Op::Constant; }

Expr ref(const Var& var) { return make({.op = Op::Variable, .type = var->type, .var = var}); }

Expr literal(Scalar type, std::uint64_t bits) { return make({.op = Op::Literal, .type = type, .bits = bits}); }

Expr integer(Scalar type, std::int64_t value) { return literal(type, plan::apply(Op::Cast, type, Scalar::I64, value)); }

Expr real(Scalar type, double value) {
  return literal(type, plan::apply(Op::Cast, type, Scalar::F64, std::bit_cast<std::uint64_t>(value)));
}

Expr boolean(bool value) { return literal(Scalar::Bool, value); }

std::optional<std::int64_t> as_integer(const Expr& expr) {
  if (expr->op != Op::Literal || plan::is_float(expr->type.scalar)) return std::nullopt;
  return std::int64_t(expr->bits);
}

bool is_integer(const Expr& expr, std::int64_t value) { return as_integer(expr) == value; }

Expr unary(Op op, Expr operand) {
  const Type type = operand->type;
  return arithmetic(op, type, {std::move(operand)});
}

Expr binary(Op op, Expr left, Expr right) {
  if (left->type != right->type) {
    throw std::logic_error("operands of " + std::string(name_of(op)) + " are " +
                           std::string(name_of(left->type.scalar)) + " and " +
                           std::string(name_of(right->type.scalar)));
  }
  const Type type = plan::is_comparison(op) ? Type(Scalar::Bool) : left->type;
  return arithmetic(op, type, {std::move(left), std::move(right)});
}

Expr cast(Scalar type, Expr operand) { return arithmetic(Op::Cast, type, {std::move(operand)}); }

Expr bitcast(Scalar type, Expr operand) { return arithmetic(Op::Bitcast, type, {std::move(operand)}); }

Expr select(Expr condition, Expr then, Expr otherwise) {
  const Type type = then->type;
  return arithmetic(Op::Select, type, {std::move(condition), std::move(then), std::move(otherwise)});
}

Expr load(ArrayRef array, Expr index, int lanes, Location at) {
  const Type type(array->element, lanes);
  return make({.op = Op::Load, .type = type, .operands = {std::move(index)}, .array = std::move(array), .at = at});
}

Expr math(std::string name, Scalar result, std::vector<Expr> operands) {
  return make({.op = Op::Math, .type = result, .operands = std::move(operands), .name = std::move(name)});
}

Expr lane(Expr vector, int index) {
  if (vector->op == Op::Pack) return vector->operands.at(index);
  const Scalar type = vector->type.scalar;
  return operation(Op::Lane, type, {std::move(vector)}, index);
}

Expr pack(std::vector<Expr> lanes) {
  const Type type(lanes.at(0)->type.scalar, int(lanes.size()));
  return operation(Op::Pack, type, std::move(lanes));
}

Expr operation(Op op, Type type, std::vector<Expr> operands, std::uint64_t bits) {
  return make({.op = op, .type = type, .operands = std::move(operands), .bits = bits});
}

Expr rebuild(const Expr& expr, std::vector<Expr> operands) {
  if (expr->op == Op::Lane) return lane(operands[0], int(expr->bits));
  if (expr->op == Op::Cast || expr->op == Op::Bitcast) return arithmetic(expr->op, expr->type, std::move(operands));
  if (expr->op == Op::Select) return select(operands[0], operands[1], operands[2]);
  if (plan::is_arithmetic(expr->op)) {
    return operands.size() == 1 ? unary(expr->op, operands[0]) : binary(expr->op, operands[0], operands[1]);
  }
  Node node = *expr;
  node.operands = std::move(operands);
  return make(std::move(node));
}

Expr operator+(Expr left, Expr right) { return binary(Op::Add, std::move(left), std::move(right)); }
Expr operator-(Expr left, Expr right) { return binary(Op::Sub, std::move(left), std::move(right)); }
Expr operator*(Expr left, Expr right) { return binary(Op::Mul, std::move(left), std::move(right)); }
Expr operator/(Expr left, Expr right) { return binary(Op::Div, std::move(left), std::move(right)); }
Expr operator%(Expr left, Expr right) { return binary(Op::Rem, std::move(left), std::move(right)); }
Expr operator+(const Expr& left, std::int64_t right) { return left + like(left, right); }
Expr operator-(const Expr& left, std::int64_t right) { return left - like(left, right); }
Expr operator*(const Expr& left, std::int64_t right) { return left * like(left, right); }
Expr operator/(const Expr& left, std::int64_t right) { return left / like(left, right); }
Expr operator%(const Expr& left, std::int64_t right) { return left % like(left, right); }
Expr less(Expr left, Expr right) { return binary(Op::Lt, std::move(left), std::move(right)); }
Expr at_most(Expr left, Expr right) { return binary(Op::Le, std::move(left), std::move(right)); }
Expr equals(Expr left, Expr right) { return binary(Op::Eq, std::move(left), std::move(right)); }
Expr both(Expr left, Expr right) { return binary(Op::And, std::move(left), std::move(right)); }
Expr either(Expr left, Expr right) { return binary(Op::Or, std::move(left), std::move(right)); }
Expr negation(Expr condition) { return unary(Op::Not, std::move(condition)); }
Expr minimum(Expr left, Expr right) { return binary(Op::Min, std::move(left), std::move(right)); }
Expr maximum(Expr left, Expr right) { return binary(Op::Max, std::move(left), std::move(right)); }
Expr ceil_div(const Expr& dividend, const Expr& divisor) { return (dividend + (divisor - 1)) / divisor; }

}  // namespace loft::ir
