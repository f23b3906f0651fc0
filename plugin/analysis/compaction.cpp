#include "analysis/compaction.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

#include "analysis/facts.hpp"
#include "analysis/flow/flow.hpp"
#include "ir/build.hpp"
#include "ir/error.hpp"
#include "ir/simplify.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

/// Whether it is a store whose place `cursor` alone says.
bool stores_at(Flow& flow, const Effect& effect, const Carry& cursor) {
  if (effect.kind != Effect::Kind::Store || !effect.is_global()) return false;
  const Expr rest = flow.graph.replace(effect.index, {{cursor.before, integer(cursor.var->type.scalar, 0)}});
  return rest != effect.index && flow.graph.is_invariant(rest, flow.root().first);
}

/// The stores that every iteration makes where `cursor` alone says, to arrays that the loop uses in no other way.
std::unordered_set<const Stmt*> plain_stores_at(Flow& flow, const Carry& cursor) {
  const auto follows_cursor = [&](const Effect& effect) {
    return effect.guards.empty() && effect.loop == &flow.root() && stores_at(flow, effect, cursor);
  };
  std::unordered_set<const void*> otherwise_used;
  for (const Effect& effect : flow.effects) {
    if (effect.is_global() && !follows_cursor(effect)) otherwise_used.insert(storage_of(effect.array));
  }
  std::unordered_set<const Stmt*> stores;
  for (const Effect& effect : flow.effects) {
    if (effect.is_global() && !otherwise_used.contains(storage_of(effect.array))) stores.insert(effect.stmt);
  }
  return stores;
}

/// Only at the end of an iteration is it known whether the cursor has moved.
void postpone(For& loop, const Var& cursor, const std::unordered_set<const Stmt*>& stores) {
  Block body, postponed;
  const auto saved = [&](const Expr& value, const std::string& name) {
    const Var var = temporary(value->type, name);
    body.emplace_back(Declare{var, value});
    return ref(var);
  };
  const Expr start = saved(ref(cursor), cursor->name + "_before");
  for (Stmt& stmt : loop.body) {
    if (const auto* store = stores.contains(&stmt) ? stmt.as<Store>() : nullptr) {
      postponed.emplace_back(Store{store->array, saved(store->index, "at"), saved(store->value, "item"), store->at});
    } else {
      body.push_back(std::move(stmt));
    }
  }
  const Expr lasts = either(binary(Op::Ne, ref(cursor), start), equals(ref(loop.counter), loop.end - 1));
  body.emplace_back(If{lasts, std::move(postponed), {}});
  loop.body = std::move(body);
}

/// The integers that the loop accumulates.
std::vector<Carry> cursors_of(const FlowLoop& loop) {
  std::vector<Carry> cursors;
  for (const Recurrence& recurrence : loop.recurrences) {
    const Carry& first = recurrence.members[0];
    if (recurrence.form == Recurrence::Form::Operator && plan::is_integer(first.var->type.scalar))
      cursors.push_back(first);
  }
  return cursors;
}

bool skip_for_one_cursor(For& loop) {
  Flow flow(loop);
  for (const Carry& cursor : cursors_of(flow.root())) {
    const auto stores = plain_stores_at(flow, cursor);
    if (std::ranges::none_of(loop.body, [&](const Stmt& stmt) { return stores.contains(&stmt); })) continue;
    postpone(loop, Var(cursor.var), stores);
    return true;
  }
  return false;
}

void assume(Graph& graph, const Expr& condition, bool holds, NodeMap& values) {
  values[graph.intern(condition)] = boolean(holds);
  values[graph.intern(negation(condition))] = boolean(!holds);
  if (condition->op != Op::Not && condition->op != (holds ? Op::And : Op::Or)) return;
  for (const Expr& part : condition->operands) assume(graph, part, holds != (condition->op == Op::Not), values);
}

/// Whether tests other than the guards of `store` can keep the cursor where it is.
bool may_stay(Graph& graph, const Carry& cursor, const Effect& store) {
  NodeMap known;
  for (const Expr& guard : store.guards) assume(graph, guard, true, known);
  const Expr next = graph.replace(cursor.after, known);
  return std::ranges::any_of(std::array{false, true}, [&](bool outcome) {
    NodeMap tests;
    NodeSet seen;
    for (std::vector<Expr> pending{next}; !pending.empty();) {
      const Expr node = pending.back();
      pending.pop_back();
      if (node->op == Op::Load || !seen.insert(node).second) continue;
      if (node->type == Scalar::Bool) {
        tests[node] = boolean(outcome);
      } else {
        pending.insert(pending.end(), node->operands.begin(), node->operands.end());
      }
    }
    return graph.replace(next, tests) == cursor.before;
  });
}

void refuse_other_overwrites(const For& loop) {
  Flow flow(loop);
  for (const Carry& shared : cursors_of(flow.root())) {
    const auto postponed = plain_stores_at(flow, shared);
    for (const Effect& store : flow.effects) {
      if (store.kind != Effect::Kind::Store || postponed.contains(store.stmt)) continue;
      for (const Carry& cursor : cursors_of(*store.loop)) {
        if (cursor.var != shared.var || !stores_at(flow, store, cursor) || !may_stay(flow.graph, cursor, store))
          continue;
        throw UserError(store.at, "loop is not parallel: iterations write the same element of '" +
                                      store.array->buffer->name + "' until '" + cursor.var->name +
                                      "' moves on; store under the condition that moves it");
      }
    }
  }
}

}  // namespace

void skip_overwritten_stores(Nest& nest) {
  if (nest.carried.empty()) return;
  refuse_other_overwrites(nest.loop);
  for (std::size_t round = 0; round < nest.carried.size() && skip_for_one_cursor(nest.loop); ++round) {
    simplify(nest.loop.body);
  }
}

}  // namespace loft::analysis
