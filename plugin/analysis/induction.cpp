#include "analysis/induction.hpp"

#include <algorithm>
#include <utility>

#include "analysis/flow/flow.hpp"
#include "ir/build.hpp"
#include "ir/simplify.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

struct Induction {
  Var var;
  Expr step;
};

bool is_count(const Var& var) { return var->type.lanes == 1 && plan::is_integer(var->type.scalar); }

Var sibling_of(const Var& var) {
  return var->temporary ? temporary(var->type, var->name) : variable(var->name, var->type);
}

std::vector<Induction> inductions_of(const For& loop) {
  const VarSet local = declared_in(loop.body);
  const auto is_candidate = [&](const Var& var) { return is_count(var) && !local.contains(var); };
  if (breaks(loop.body) || std::ranges::none_of(assigned_in(loop.body), is_candidate)) return {};
  Flow flow(loop);
  std::vector<Induction> inductions;
  for (const Recurrence& recurrence : flow.root().recurrences) {
    const Carry& carry = recurrence.members[0];
    if (recurrence.form != Recurrence::Form::Operator || recurrence.op != Op::Add || !is_count(carry.var)) continue;
    const Expr step = flow.graph.replace(carry.after, {{carry.before, integer(carry.var->type.scalar, 0)}});
    int size = 0;
    const auto is_costly = [&](const Expr& node) { return node->op == Op::Load || ++size > 100; };
    if (flow.graph.is_invariant(step, flow.root().first) && !any_node(step, is_costly)) {
      inductions.push_back({carry.var, to_expression(step)});
    }
  }
  return inductions;
}

void rename(Stmt& stmt, const Substitution& names) {
  for (Expr* expr : expressions_of(stmt)) *expr = substitute(*expr, names);
  const auto found = names.find(assigned_by(stmt));
  if (found == names.end()) return;
  if (auto* assign = stmt.as<Assign>()) assign->var = found->second->var;
  if (auto* atomic = stmt.as<Atomic>()) atomic->previous = found->second->var;
}

/// Gives the body a variable of its own that follows from `start`, and returns the value after the loop.
Expr solve(For& loop, const Induction& induction, const Expr& start) {
  const Scalar type = induction.var->type.scalar;
  const Var local = sibling_of(induction.var);
  edit_each_stmt(loop.body, [&](Stmt& stmt) { rename(stmt, {{induction.var, ref(local)}}); });
  const auto at = [&](const Expr& counter) {
    return start + (cast(type, counter) - cast(type, loop.begin)) * induction.step;
  };
  loop.body.insert(loop.body.begin(), Declare{local, at(ref(loop.counter))});
  return at(maximum(loop.begin, loop.end));
}

bool solve_inner_loops(Block& block) {
  bool changed = false;
  Block result;
  for (Stmt& stmt : block) {
    for (Block* inner : blocks_of(stmt)) changed |= solve_inner_loops(*inner);
    Block after;
    if (auto* loop = stmt.as<For>()) {
      for (const Induction& induction : inductions_of(*loop)) {
        after.emplace_back(Assign{induction.var, solve(*loop, induction, ref(induction.var)), loop->at});
        changed = true;
      }
    }
    result.push_back(std::move(stmt));
    append(result, std::move(after));
  }
  block = std::move(result);
  return changed;
}

bool declare_at_assignments(Block& block, Substitution& names) {
  bool changed = false;
  VarSet declared;
  for (Stmt& stmt : block) {
    const Var target = assigned_by(stmt);
    rename(stmt, names);
    for (Block* inner : blocks_of(stmt)) changed |= declare_at_assignments(*inner, names);
    if (const auto* declare = stmt.as<Declare>(); declare && is_count(declare->var)) declared.insert(declare->var);
    if (const auto* assign = stmt.as<Assign>(); assign && declared.contains(target)) {
      const Declare fresh{sibling_of(target), assign->value};
      names[target] = ref(fresh.var);
      stmt = fresh;
      changed = true;
    }
  }
  return changed;
}

}  // namespace

void solve_inductions(Nest& nest) {
  bool changed = solve_inner_loops(nest.loop.body);
  for (const Induction& induction : inductions_of(nest.loop)) {
    const auto carried = std::ranges::find(nest.carried, induction.var, &Carried::var);
    if (carried == nest.carried.end() || !is_host(induction.step)) continue;
    carried->final = solve(nest.loop, induction, ref(host_variable(induction.var->name + "_start", carried->initial)));
    changed = true;
  }
  Substitution names;
  if (declare_at_assignments(nest.loop.body, names) || changed) simplify(nest.loop.body);
}

}  // namespace loft::analysis
