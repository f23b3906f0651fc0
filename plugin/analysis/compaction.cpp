#include "analysis/compaction.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "analysis/facts.hpp"
#include "analysis/flow/flow.hpp"
#include "ir/build.hpp"
#include "ir/simplify.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

/// The stores that every iteration makes where `cursor` alone says, to arrays that the loop uses in no other way.
std::unordered_set<const Stmt*> stores_at(Flow& flow, const Carry& cursor) {
  const auto follows_cursor = [&](const Effect& effect) {
    if (effect.kind != Effect::Kind::Store || !effect.guards.empty() || effect.loop != &flow.root()) return false;
    const Expr rest = flow.graph.replace(effect.index, {{cursor.before, integer(cursor.var->type.scalar, 0)}});
    return rest != effect.index && flow.graph.is_invariant(rest, flow.root().first);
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

bool skip_for_one_cursor(For& loop) {
  Flow flow(loop);
  for (const Recurrence& recurrence : flow.root().recurrences) {
    const Carry& cursor = recurrence.members[0];
    if (recurrence.form != Recurrence::Form::Operator || !plan::is_integer(cursor.var->type.scalar)) continue;
    const auto stores = stores_at(flow, cursor);
    if (std::ranges::none_of(loop.body, [&](const Stmt& stmt) { return stores.contains(&stmt); })) continue;
    postpone(loop, Var(cursor.var), stores);
    return true;
  }
  return false;
}

}  // namespace

void skip_overwritten_stores(Nest& nest) {
  for (std::size_t round = 0; round < nest.carried.size() && skip_for_one_cursor(nest.loop); ++round) {
    simplify(nest.loop.body);
  }
}

}  // namespace loft::analysis
