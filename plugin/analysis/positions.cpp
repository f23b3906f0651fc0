// Makes a loop note when a selection or a last value changes.
//
// The value may pass through other variables on its way (`t = best; if (x > t) t = x; best = t`). Each of those gets
// a position of its own, which is copied wherever the value is.
#include <algorithm>
#include <utility>

#include "analysis/flow/recurrence.hpp"
#include "analysis/patterns.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

/// The choices that make `value`, with each thing that it may be replaced by `leaf` of that thing.
Expr mirror(const Expr& value, const std::function<Expr(const Expr&)>& leaf) {
  if (const std::optional<Choice> choice = as_choice(value)) {
    return select(choice->condition, mirror(choice->then, leaf), mirror(choice->otherwise, leaf));
  }
  const bool converts = value->op == Op::Cast && (as_choice(value->operands[0]) || value->operands[0]->var);
  return converts ? mirror(value->operands[0], leaf) : leaf(value);
}

/// The variable and value of a declaration or an assignment.
std::pair<Var, Expr> definition_in(const Stmt& stmt) {
  if (const auto* declare = stmt.as<Declare>()) return {declare->var, declare->value};
  if (const auto* assign = stmt.as<Assign>()) return {assign->var, assign->value};
  return {assigned_by(stmt), nullptr};
}

/// The variables of the body that lie on a chain of copies from `witness` back to it.
VarSet holders_of(const Block& body, const Var& witness) {
  std::vector<std::pair<Var, Var>> copies;
  const VarSet local = declared_in(body);
  for_each_stmt(body, [&](const Stmt& stmt) {
    const std::pair<Var, Expr> definition = definition_in(stmt);
    if (!definition.second || (definition.first != witness && !local.contains(definition.first))) return;
    mirror(definition.second, [&](const Expr& leaf) {
      if (leaf->var) copies.emplace_back(leaf->var, definition.first);
      return boolean(false);
    });
  });
  VarSet reached{witness}, holders{witness};
  for (std::size_t known = 0; known != reached.size() + holders.size();) {
    known = reached.size() + holders.size();
    for (const auto& [from, to] : copies) {
      if (reached.contains(from)) reached.insert(to);
      if (holders.contains(to) && reached.contains(from)) holders.insert(from);
    }
  }
  return holders;
}

/// Puts what `before` makes ahead of each statement that defines one of the holders.
void precede_definitions(Block& block, const VarSet& holders, const std::function<Block(const Stmt&)>& before) {
  Block result;
  for (Stmt& stmt : block) {
    for (Block* inner : blocks_of(stmt)) precede_definitions(*inner, holders, before);
    if (holders.contains(definition_in(stmt).first)) append(result, before(stmt));
    result.push_back(std::move(stmt));
  }
  block = std::move(result);
}

Block when_nan_enters(const Stmt& stmt, const VarSet& holders, Stmt action) {
  const Expr value = definition_in(stmt).second;
  if (!value) return {};
  const Expr enters = mirror(value, [&](const Expr& leaf) {
    return holders.contains(leaf->var) ? boolean(false) : binary(Op::Ne, leaf, leaf);
  });
  return is_integer(enters, 0) ? Block{} : Block{If{enters, {std::move(action)}}};
}

}  // namespace

void record_positions(Block& body, const Pattern& pattern, const Expr& position) {
  if (!pattern.position) return;
  const Scalar type = pattern.position->type.scalar;
  const Expr now = cast(type, position), reset = neutral_element(Op::Min, type);
  const VarSet holders = holders_of(body, pattern.state[0]);
  std::unordered_map<Var, Var> positions{{pattern.state[0], pattern.position}};
  precede_definitions(body, holders, [&](const Stmt& stmt) {
    const auto [var, value] = definition_in(stmt);
    Expr source = !value ? now : mirror(value, [&](const Expr& leaf) {
      return holders.contains(leaf->var) ? ref(positions.at(leaf->var)) : now;
    });
    Block block;
    if (pattern.in_order) {
      block = when_nan_enters(stmt, holders, Assign{pattern.position, reset});
      if (var == pattern.state[0]) source = select(equals(ref(pattern.position), reset), reset, source);
    }
    if (stmt.as<Declare>()) {
      block.emplace_back(Declare{positions[var] = temporary(type, var->name + "_at"), source});
    } else {
      block.emplace_back(Assign{positions.at(var), source});
    }
    return block;
  });
}

}  // namespace loft::analysis
