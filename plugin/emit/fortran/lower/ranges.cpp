#include "emit/fortran/lower/ranges.hpp"

#include <algorithm>
#include <limits>

#include "emit/types.hpp"
#include "ir/build.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

constexpr int steps_for_one_proof = 400;
constexpr std::size_t term_limit = 24, remembered_proofs = 128;

bool is_linear(const Node& node) {
  const Scalar type = node.type.scalar;
  if (!is_integer(type)) return false;
  if (node.op == Op::Cast) {
    const Scalar from = node.operands[0]->type.scalar;
    return is_integer(from) && (keeps_value(from, type) || size_of(type) == 8);
  }
  const bool never_wraps = type == Scalar::I32 || size_of(type) == 8;
  return never_wraps && (node.op == Op::Add || node.op == Op::Sub || node.op == Op::Mul || node.op == Op::Neg);
}

/// Later declarations, and whatever is computed from them, are deeper. A bound is less deep than what it bounds.
std::pair<int, int> depth_of(const Expr& atom) {
  int serial = 0, nodes = 0;
  for_each_node(atom, [&](const Expr& node) {
    if (node->var) serial = std::max(serial, node->var->serial);
    ++nodes;
  });
  return {serial, nodes};
}

Expr deepest_atom(const Polynomial& value) {
  Expr deepest;
  for (const Polynomial::Term& term : value.terms()) {
    for (const Expr& atom : term.atoms) {
      if (!deepest || depth_of(deepest) < depth_of(atom)) deepest = atom;
    }
  }
  return deepest;
}

}  // namespace

Ranges::Ranges(const Block& body) {
  const VarSet assigned = assigned_in(body);
  const auto may_change = [&](const Expr& node) {
    return (node->op == Op::Load && node->array->space != Space::Table) || assigned.contains(node->var);
  };
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.as<For>()) loops_[loop->counter] = {loop->begin, loop->end};
    const auto* declare = stmt.as<Declare>();
    if (!declare || !declare->value || !is_integer(declare->var->type.scalar)) return;
    if (assigned.contains(declare->var) || any_node(declare->value, may_change)) return;
    definitions_[declare->var] = declare->value;
    if (is_linear(*declare->value) || declare->value->op == Op::Literal) {
      Polynomial value = polynomial(declare->value);
      const bool small = std::ranges::all_of(value.terms(), [](const auto& term) { return term.atoms.size() <= 8; });
      if (small) polynomials_.emplace(declare->var, std::move(value));
    }
  });
}

Polynomial Ranges::polynomial(const Expr& expr) const {
  constexpr std::int64_t limit = std::int64_t{1} << 40;
  if (const auto value = as_integer(expr); value && -limit < *value && *value < limit) return *value;
  if (const auto known = polynomials_.find(expr->var); known != polynomials_.end()) return known->second;
  Polynomial atom({.coefficient = 1, .atoms = {expr}});
  if (!is_linear(*expr)) return atom;
  Polynomial left = polynomial(expr->operands[0]);
  if (expr->op == Op::Cast) return left;
  if (expr->op == Op::Neg) return 0 - left;
  const Polynomial right = polynomial(expr->operands[1]);
  Polynomial result = expr->op == Op::Add ? left + right : expr->op == Op::Sub ? left - right : left * right;
  const bool moderate = std::ranges::all_of(result.terms(), [](const Polynomial::Term& term) {
    return -limit < term.coefficient && term.coefficient < limit;
  });
  return moderate && result.terms().size() <= term_limit ? result : atom;
}

bool Ranges::never_negative(const Polynomial& value) const {
  fuel_ = steps_for_one_proof;
  return prove(value);
}

// With `value = slope * atom + rest`, it is least where the atom is least or greatest, as the slope's sign says.
bool Ranges::prove(const Polynomial& value) const {
  if (const auto constant = value.constant()) return *constant >= 0;
  if (--fuel_ < 0 || value.terms().size() > term_limit) return false;
  if (std::ranges::count(proved_, value) > 0) return true;
  const Expr atom = deepest_atom(value);
  Polynomial slope, rest;
  for (Polynomial::Term term : value.terms()) {
    const auto removed = std::erase_if(term.atoms, [&](const Expr& other) { return same(other, atom); });
    if (removed > 1) return false;
    Polynomial& part = removed == 1 ? slope : rest;
    part = part + Polynomial(std::move(term));
  }
  const bool rising = prove(slope);
  if (!rising && !prove(0 - slope)) return false;
  const Bounds bounds = bounds_of(atom, !rising);
  const auto holds_at = [&](const Polynomial& bound) { return prove(slope * bound + rest); };
  const bool holds =
      bounds.all ? std::ranges::all_of(bounds.each, holds_at) : std::ranges::any_of(bounds.each, holds_at);
  if (holds && proved_.size() < remembered_proofs) proved_.push_back(value);
  return holds;
}

Ranges::Bounds Ranges::bounds_of(const Expr& atom, bool upper) const {
  Bounds bounds;
  if (const auto loop = loops_.find(atom->var); loop != loops_.end()) {
    bounds.each = {upper ? polynomial(loop->second.end) - 1 : polynomial(loop->second.begin)};
  } else if (const auto known = definitions_.find(atom->var); known != definitions_.end()) {
    bounds.each = {polynomial(known->second)};
  } else if (atom->var && atom->var->definition) {
    bounds.each = {polynomial(atom->var->definition)};
  } else {
    bounds = bounds_of_operation(*atom, upper);
  }
  const Scalar type = atom->type.scalar;
  if (type == Scalar::I32 && upper && !bounds.all) bounds.each.emplace_back(std::numeric_limits<std::int32_t>::max());
  if (is_signed(type) || (upper && (bounds.all || size_of(type) > 2))) return bounds;
  if (bounds.all) bounds = {};
  bounds.each.emplace_back(upper ? (std::int64_t{1} << bits_of(type)) - 1 : 0);
  return bounds;
}

bool Ranges::counts_trips(const Node& select) const {
  const Expr& test = select.operands[0];
  return test->op == Op::Lt && is_host(test) && is_integer(test->operands[0]->type.scalar) &&
         polynomial(select.operands[1]) == polynomial(test->operands[1]) - polynomial(test->operands[0]);
}

Ranges::Bounds Ranges::bounds_of_operation(const Node& node, bool upper) const {
  const auto operand = [&](int k) { return polynomial(node.operands[k]); };
  const auto natural = [&](int k) { return !is_signed(node.operands[k]->type.scalar) || prove(operand(k)); };
  switch (node.op) {
    case Op::Cast: {
      const bool narrows = node.type == Scalar::I32 && is_integer(node.operands[0]->type.scalar);
      const bool fits =
          narrows && natural(0) && (upper || prove(std::numeric_limits<std::int32_t>::max() - operand(0)));
      return fits ? Bounds{{operand(0)}} : Bounds{};
    }
    case Op::Min: return {{operand(0), operand(1)}, !upper};
    case Op::Max: return {{operand(0), operand(1)}, upper};
    case Op::Select: return {{!upper && counts_trips(node) ? 1 : operand(1), operand(2)}, true};
    case Op::Rem: return natural(0) && (!upper || natural(1)) ? Bounds{{upper ? operand(1) - 1 : 0}} : Bounds{};
    case Op::BitAnd: return natural(1) ? Bounds{{upper ? operand(1) : 0}} : Bounds{};
    case Op::Div:
    case Op::Shr: return natural(0) && natural(1) ? Bounds{{upper ? operand(0) : 0}} : Bounds{};
    case Op::Slice: return upper == (node.bits == 1) ? Bounds{{operand(0)}} : Bounds{};
    case Op::Units: return upper ? Bounds{} : Bounds{{1}};
    default: return {};
  }
}

}  // namespace loft::emit::fortran
