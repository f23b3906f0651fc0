#include "schedule/gpu/stage_items.hpp"

#include <algorithm>
#include <utility>

#include "schedule/sites.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

constexpr int most_bytes = 64;  // of a point

/// Adds an item if there is room, and gives its shared array.
ArrayRef add_item(StagedItems& staged, std::vector<StagedItem>& items, StagedItem item, Overlap overlap) {
  const int size = plan::size_of(item.array->element);
  if (overlap == Overlap::Possible || staged.bytes + size > most_bytes) return nullptr;
  staged.bytes += size;
  if (overlap != Overlap::None) staged.condition = disjoint();
  item.shared =
      shared_array(item.array->name + (&items == &staged.inputs ? "_in" : "_out"), item.array->element, nullptr);
  return items.emplace_back(std::move(item)).shared;
}

/// What stands against making the store after the iteration has ended.
Overlap postponing(const Sites& sites, const ArrayRef& array, const Expr& index) {
  const auto store = std::ranges::find_if(
      sites.all, [&](const Site& site) { return site.writes && site.array == array && site.index == index; });
  return sites.worst(*store, [&](const Site& other) { return &other > &*store; });
}

/// The branch that advances the variable by one, if nothing else changes it. Loops are not searched.
Block* find_advance(Block& body, const Var& cursor) {
  int assignments = 0;
  for_each_stmt(body, [&](const Stmt& stmt) { assignments += assigned_by(stmt) == cursor; });
  if (assignments != 1) return nullptr;
  for (Stmt& stmt : body) {
    if (assigned_by(stmt) == cursor) return &body;
    if (!stmt.as<If>()) continue;
    for (Block* arm : blocks_of(stmt)) {
      if (Block* found = find_advance(*arm, cursor)) return found;
    }
  }
  return nullptr;
}

/// Stages the stores of `block` whose subscripts depend on the cursor alone. Each value of the cursor passes through
/// this block once, so together they fill a range.
void stage_survivors(Block& block, const Var& cursor, const Sites& sites, StagedItems& staged) {
  Substitution values;  // in terms of the cursor on entry
  std::vector<std::pair<Store*, Expr>> stores;
  for (Stmt& stmt : block) {
    const auto* declare = stmt.as<Declare>();
    if (declare && declare->value && !assigned_in(block).contains(declare->var)) {
      values[declare->var] = substitute(declare->value, values);
    }
    if (assigned_by(stmt) == cursor) {
      if (!stmt.as<Assign>()) return;
      values[cursor] = substitute(stmt.as<Assign>()->value, values);
    }
    if (auto* store = stmt.as<Store>()) stores.emplace_back(store, substitute(store->index, values));
  }
  if (!same(values.at(cursor), ref(cursor) + 1)) return;

  const Var at_start = variable(cursor->name + "_tile", cursor->type), place = variable("place", Scalar::Index);
  for (const auto& [store, index] : stores) {
    if (store->array->space != Space::Global || !uses(index, cursor) || !depends_only_on(index, {cursor})) continue;
    const ArrayRef shared = add_item(staged, staged.outputs, {store->array, nullptr, index, cursor},
                                     postponing(sites, store->array, store->index));
    if (!shared) continue;
    *store = {shared, ref(place), store->value, store->at};
    staged.tile_cursors[cursor] = ref(at_start);
  }
  if (staged.tile_cursors.contains(cursor))
    block.insert(block.begin(), Declare{place, as_index(ref(cursor) - ref(at_start))});
}

}  // namespace

StagedItems stage_inputs(const Domain& domain, Block& body) {
  StagedItems staged{.condition = boolean(true), .slot = variable("slot", Scalar::Index)};
  const Sites sites(body);
  std::vector<Replacements> replacements(body.size());
  for (const Site& read : sites.all) {
    const Expr index = sites.facts.expand(read.index);
    if (!read.load || !depends_only_on(index, domain.counters()) || is_host(index)) continue;
    const Overlap overlap = sites.hoisting(read, 0);
    const auto known = std::ranges::find_if(
        staged.inputs, [&](const StagedItem& item) { return item.array == read.array && same(item.index, index); });
    ArrayRef shared;
    if (known != staged.inputs.end() && overlap != Overlap::Possible) {
      if (overlap != Overlap::None) staged.condition = disjoint();
      shared = known->shared;
    } else if (read.certain) {
      shared = add_item(staged, staged.inputs, {read.array, nullptr, index, nullptr}, overlap);
    }
    if (shared) replacements[read.stmt][read.load.get()] = load(shared, ref(staged.slot));
  }
  for (std::size_t k = 0; k < body.size(); ++k) replace_nodes(body[k], replacements[k]);
  return staged;
}

void stage_outputs(const Domain& domain, Block& body, StagedItems& staged) {
  const Sites sites(body);
  for (const Site& site : sites.all) {
    const Expr index = sites.facts.expand(site.index);
    if (!site.writes || site.atomic || !site.certain || !depends_only_on(index, domain.counters())) continue;
    const Overlap overlap = postponing(sites, site.array, site.index);
    if (const ArrayRef shared = add_item(staged, staged.outputs, {site.array, nullptr, index, nullptr}, overlap)) {
      Store& store = *body[site.stmt].as<Store>();
      store = {shared, ref(staged.slot), store.value, store.at};
    }
  }
  for (const analysis::Pattern& pattern : domain.patterns) {
    const Var& cursor = pattern.state[0];
    const bool counts = pattern.scan && pattern.op == Op::Add && plan::is_integer(cursor->type.scalar) &&
                        plan::size_of(cursor->type.scalar) >= 4;
    if (Block* block = counts ? find_advance(body, cursor) : nullptr) stage_survivors(*block, cursor, sites, staged);
  }
}

}  // namespace loft::schedule::gpu
