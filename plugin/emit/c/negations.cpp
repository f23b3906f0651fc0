#include "emit/c/negations.hpp"

#include <algorithm>
#include <utility>

#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::emit::c {

using namespace ir;

Negations::Negations(const Block& body, const std::vector<Var>& parameters) {
  for (const Var& parameter : parameters) {
    constant_.insert(parameter.get());
    negated_.insert(parameter.get());
  }
  std::vector<std::pair<const void*, Expr>> definitions;
  const auto add = [&](const void* place, const Expr& value) {
    if (value && plan::is_integer(value->type.scalar)) definitions.emplace_back(place, value);
  };
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (const auto* s = stmt.as<Declare>()) add(s->var.get(), s->value);
    if (const auto* s = stmt.as<Assign>()) add(s->var.get(), s->value);
    if (const auto* s = stmt.as<Store>()) add(s->array.get(), s->value);
    if (const auto* s = stmt.as<For>()) add(s->counter.get(), s->begin);
  });
  for (std::size_t known = -1; known != constant_.size() + negated_.size();) {
    known = constant_.size() + negated_.size();
    for (const auto& [place, value] : definitions) {
      if (may_be_constant(value)) constant_.insert(place);
      if (may_be_one(value)) negated_.insert(place);
    }
  }
}

bool Negations::may_be_constant(const Expr& value) const {
  const std::vector<Expr>& operands = value->operands;
  switch (value->op) {
    case Op::Thread:
    case Op::Group: return false;
    case Op::Variable: return value->var->definition || constant_.contains(value->var.get());
    case Op::Select: return may_be_constant(operands[1]) || may_be_constant(operands[2]);
    case Op::Load:
      return value->array->space == Space::Table ||
             (value->array->space == Space::Private && constant_.contains(value->array.get()));
    default: return std::ranges::all_of(operands, [this](const Expr& operand) { return may_be_constant(operand); });
  }
}

bool Negations::may_be_one(const Expr& value) const {
  if (!plan::is_integer(value->type.scalar) || value->type == Scalar::Index) return false;
  const std::vector<Expr>& operands = value->operands;
  const auto either_way = [&](const auto& test) {
    return test(operands[0], operands[1]) || test(operands[1], operands[0]);
  };
  switch (value->op) {
    case Op::Neg:
    case Op::BitNot:
    case Op::Call: return true;
    case Op::Variable: return negated_.contains(value->var.get());
    case Op::Load: return negated_.contains(value->array.get());
    case Op::Sub: return operands[1]->op != Op::Literal && (may_be_constant(operands[0]) || may_be_one(operands[0]));
    case Op::Add:
      return either_way([this](const Expr& a, const Expr& b) { return may_be_constant(a) && may_be_one(b); });
    case Op::Mul:
    case Op::Div:
      return either_way(
          [this](const Expr& a, const Expr&) { return a->op == Op::Literal ? is_integer(a, -1) : may_be_constant(a); });
    case Op::Cast:
    case Op::Lane:
    case Op::Pack:
    case Op::Select: return std::ranges::any_of(operands, [this](const Expr& operand) { return may_be_one(operand); });
    default: return false;
  }
}

}  // namespace loft::emit::c
