#include "schedule/promote.hpp"

#include <algorithm>
#include <utility>

#include "schedule/sites.hpp"
#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
namespace {

/// The subscript as it can be evaluated outside the loop, or null if the loop changes it.
Expr invariant_index(const For& loop, const Sites& sites, const Site& site) {
  VarSet inside = declared_in(loop.body);
  inside.merge(assigned_in(loop.body));
  inside.insert(loop.counter);
  const Expr index = sites.facts.expand(site.index);
  const auto changes = [&](const Expr& node) {
    return node->op == Op::Load ? sites.facts.is_written(node->array) : inside.contains(node->var);
  };
  return any_node(index, changes) ? nullptr : index;
}

/// Every iteration accesses the element, and no other subscript can reach it.
bool stands_alone(const Sites& sites, const Site& element) {
  const auto certain = [&](const Site& site) { return site.certain && site.is_at(element); };
  const auto elsewhere = [&](const Site& site) { return !site.is_at(element); };
  return element.lanes == 1 && std::ranges::any_of(sites.all, certain) &&
         sites.worst(element, elsewhere) != Overlap::Possible;
}

void redirect(Block& body, const Sites& sites, const Site& element, const Var& var) {
  Replacements replacements;
  std::unordered_set<Expr> stored;
  for (const Site& site : sites.all) {
    if (!site.is_at(element)) continue;
    if (site.load) replacements[site.load.get()] = ref(var);
    if (site.writes) stored.insert(site.index);
  }
  edit_each_stmt(body, [&](Stmt& stmt) {
    const auto* store = stmt.as<Store>();
    if (!store || store->array != element.array || !stored.contains(store->index)) return;
    stmt = Assign{var, Expr(store->value), Location(store->at)};
  });
  for (Stmt& stmt : body) replace_nodes(stmt, replacements);
}

/// Promotes one element, if there is one.
bool promote_one(For& loop, Block& before, Block& after) {
  if (!writes_memory(loop.body)) return false;
  const Sites sites(loop.body);
  for (const Site& site : sites.all) {
    const Expr index = site.writes && !site.atomic ? invariant_index(loop, sites, site) : nullptr;
    if (!index || !stands_alone(sites, site)) continue;
    const Scalar type = site.array->element;
    const Var var = variable(site.array->name + "_at", type);
    const Expr runs = hold(before, less(loop.begin, loop.end), "runs");
    const bool always = literal_trips(loop).value_or(0) > 0;
    const Expr guard = always ? boolean(true) : runs;
    before.push_back(Declare{var, select(guard, load(site.array, index, 1, loop.at), integer(type, 0))});
    redirect(loop.body, sites, site, var);
    append_if(after, guard, {Store{site.array, index, ref(var), loop.at}});
    return true;
  }
  return false;
}

}  // namespace

bool promote_elements(Block& block) {
  bool changed = false;
  Block result;
  for (Stmt& stmt : block) {
    for (Block* inner : blocks_of(stmt)) changed |= promote_elements(*inner);
    Block after;
    auto* loop = stmt.as<For>();
    while (loop && promote_one(*loop, result, after)) changed = true;
    result.push_back(std::move(stmt));
    append(result, std::move(after));
  }
  block = std::move(result);
  return changed;
}

}  // namespace loft::schedule
