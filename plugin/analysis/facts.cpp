#include "analysis/facts.hpp"

#include <algorithm>

#include "analysis/accesses.hpp"
#include "ir/build.hpp"

namespace loft::analysis {

using namespace ir;

const void* storage_of(const ArrayRef& array) {
  if (array->space == Space::Global) return array->buffer.get();
  return array.get();
}

Facts::Facts(const For& loop) {
  for (const Access& access : accesses_in(loop)) {
    if (!access.writes()) continue;
    written_.insert(storage_of(access.array));
    for (const For* around : access.loops) loops_[around->counter].written.insert(storage_of(access.array));
  }
  add_definitions(loop);
  for (const For* inner : loops_in(loop)) add_loop(*inner);
  find_data(loop);
}

void Facts::add_definitions(const For& loop) {
  const VarSet assigned = assigned_in(loop.body);
  const auto changes = [&](const Expr& node) {
    return node->op == Op::Load ? is_written(node->array) : assigned.contains(node->var);
  };
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    if (declare && declare->value && !assigned.contains(declare->var) && !any_node(declare->value, changes)) {
      definitions_[declare->var] = declare->value;
    }
  });
}

void Facts::add_loop(const For& loop) {
  VarSet& varying = loops_[loop.counter].varying;
  varying = assigned_in(loop.body);
  varying.insert(loop.counter);
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    if (declare && (!declare->value || varies(declare->value, loop.counter))) varying.insert(declare->var);
  });
}

void Facts::find_data(const For& loop) {
  // Private arrays count as data, and so does whatever is assigned under a condition that is data.
  const std::function<void(const Block&, bool)> visit = [&](const Block& block, bool controlled) {
    for (const Stmt& stmt : block) {
      const bool data = stmt.as<Atomic>() || std::ranges::any_of(expressions_of(stmt), [&](const Expr* expr) {
                          return depends_on_data(*expr);
                        });
      if (const Var var = assigned_by(stmt); var && (data || controlled)) data_.insert(var);
      if (const auto* declare = stmt.as<Declare>(); declare && data) data_.insert(declare->var);
      if (const auto* inner = stmt.as<For>(); inner && data) data_.insert(inner->counter);
      for (const Block* inner : blocks_of(stmt)) visit(*inner, controlled || data || breaks(*inner));
    }
  };
  for (std::size_t known = -1; known != data_.size();) {
    known = data_.size();
    visit(loop.body, false);
  }
}

Expr Facts::definition(const Var& var) const {
  const auto found = definitions_.find(var);
  return found == definitions_.end() ? nullptr : found->second;
}

Expr Facts::expand(const Expr& expr) const {
  int budget = 200;
  const std::function<Expr(const Expr&)> replace = [&](const Expr& node) {
    const Expr value = node->op == Op::Variable ? definition(node->var) : nullptr;
    return value && --budget >= 0 ? rewrite(value, replace) : node;
  };
  return rewrite(expr, replace);
}

Polynomial Facts::polynomial(const Expr& expr) const {
  return polynomial_of(expand(expr), [this](const Var& var) { return definition(var); });
}

bool Facts::varies(const Expr& expr, const Var& counter) const {
  const auto found = loops_.find(counter);
  if (found == loops_.end()) return uses(expand(expr), counter);
  const Loop& loop = found->second;
  return any_node(expr, [&](const Expr& node) {
    return node->op == Op::Load ? loop.written.contains(storage_of(node->array)) : loop.varying.contains(node->var);
  });
}

std::optional<Polynomial> Facts::stride(const Expr& index, const Var& counter) const {
  return polynomial(index).slope(ref(counter), [&](const Expr& atom) { return varies(atom, counter); });
}

std::optional<std::int64_t> Facts::literal_stride(const Expr& index, const Var& counter) const {
  const std::optional<Polynomial> step = stride(index, counter);
  return step ? step->constant() : std::nullopt;
}

bool Facts::depends_on_data(const Expr& expr) const {
  return any_node(expr, [this](const Expr& node) {
    if (node->op != Op::Load) return data_.contains(node->var);
    return node->array->space != Space::Table && node->array->space != Space::RowOffsets;
  });
}

bool Facts::is_written(const ArrayRef& array) const { return written_.contains(storage_of(array)); }

}  // namespace loft::analysis
