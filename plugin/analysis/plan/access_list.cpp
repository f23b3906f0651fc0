#include "analysis/plan/access_list.hpp"

#include <algorithm>
#include <utility>

#include "analysis/conflicts.hpp"
#include "analysis/updates.hpp"
#include "ir/build.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

bool is_row_pointer(const Effect& effect) { return effect.array && effect.array->space == Space::RowOffsets; }

bool same_element(const Effect& a, const Effect& b) {
  return a.array == b.array && a.index == b.index && a.size == b.size;
}

bool starts_with(const std::vector<Expr>& guards, const std::vector<Expr>& prefix) {
  return prefix.size() <= guards.size() && std::equal(prefix.begin(), prefix.end(), guards.begin());
}

/// Whether every iteration loads an element that it may then change. Storing one value for all is harmless.
bool is_revised(const Flow& flow, const Effect& load) {
  if (load.kind != Effect::Kind::Load || !load.guards.empty()) return false;
  const auto is_fixed = [&](const Expr& node) { return flow.graph.is_invariant(node, flow.root().first); };
  for (const FlowLoop* loop = load.loop; loop; loop = loop->parent) {
    if (loop->leaves_early() || !std::ranges::all_of(loop->counter->operands, is_fixed)) return false;
  }
  return std::ranges::any_of(flow.effects, [&](const Effect& store) {
    return store.kind == Effect::Kind::Store && same_element(store, load) && !is_fixed(store.value);
  });
}

}  // namespace

AccessList::AccessList(const Nest& nest, Flow& flow, plan::Plan& plan, PlanTables& tables)
    : flow_(flow), plan_(plan), tables_(tables), slicer_(nest, flow), updates_(plain_updates(flow)) {
  std::vector<Expr> running;
  for (const Recurrence& recurrence : flow.root().recurrences) {
    std::ranges::copy(recurrence.values(&Carry::before), std::back_inserter(running));
  }
  scanned_ = flow.graph.dependents(running);
}

void AccessList::add_accesses_and_checks() {
  for (const FlowLoop& loop : flow_.loops) counters_around(&loop);
  for (const Site& site : distinct_sites()) add(site);
  for (const Effect& effect : flow_.effects) {
    if (effect.kind != Effect::Kind::Fail) continue;
    plan_.checks.push_back({tables_.value(guard_of({&effect, effect.guards})), counters_around(effect.loop)});
  }
}

/// Leaves out repeats, joins the two arms of a branch that make the same access, and drops the reads of what the
/// iteration has itself stored. So an array that is wholly overwritten is seen to be.
std::vector<AccessList::Site> AccessList::distinct_sites() const {
  std::vector<Site> sites;
  for (const Effect& effect : flow_.effects) {
    if (!effect.is_global() && !is_row_pointer(effect)) continue;
    Site site{&effect, effect.guards};
    const auto is_alike = [&](const Site& other) {
      return same_element(*other.effect, effect) && other.effect->kind == effect.kind &&
             other.effect->loop == effect.loop;
    };
    while (!site.guards.empty()) {
      std::vector<Expr> opposite = site.guards;
      opposite.back() = flow_.graph.intern(negation(opposite.back()));
      if (std::erase_if(sites, [&](const Site& other) { return is_alike(other) && other.guards == opposite; }) == 0)
        break;
      site.guards.pop_back();
    }
    const auto covers = [&](const Site& other) { return is_alike(other) && starts_with(site.guards, other.guards); };
    if (std::ranges::none_of(sites, covers)) sites.push_back(std::move(site));
  }
  const std::vector<Site> all = sites;
  std::erase_if(sites, [&](const Site& read) {
    bool stored_before = false, stored_in_its_loop = false;  // the latter keeps the element in that loop's separations
    for (const Site& store : all) {
      if (store.effect->kind != Effect::Kind::Store || read.effect->kind != Effect::Kind::Load ||
          !same_element(*store.effect, *read.effect) || !starts_with(read.guards, store.guards)) {
        continue;
      }
      const bool earlier =
          std::ranges::find(all, read.effect, &Site::effect) > std::ranges::find(all, store.effect, &Site::effect);
      stored_before |= earlier && read.effect->loop->is_within(*store.effect->loop);
      stored_in_its_loop |= store.effect->loop == read.effect->loop;
    }
    return stored_before && stored_in_its_loop;
  });
  return sites;
}

/// The loads of row pointers that the subscript may start from.
std::vector<const Effect*> AccessList::rows_of(const Effect& effect) const {
  const BufferRef& buffer = is_row_pointer(effect) ? effect.array->buffer->parent : effect.array->buffer;
  if (!buffer->parent) return {};
  std::vector<const Effect*> rows;
  NodeSet seen;
  for (std::vector<Expr> pending{effect.index}; !pending.empty();) {
    const Expr node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second || node->type == Scalar::Bool) continue;
    if (node->op != Op::Load || node->array->space == Space::Private) {
      std::ranges::copy(flow_.graph.inputs(node), std::back_inserter(pending));
    } else if (node->array->space == Space::RowOffsets && node->array->buffer == buffer) {
      rows.push_back(&*std::ranges::find(flow_.effects, node, &Effect::value));
    }
  }
  if (rows.empty()) throw std::logic_error("a subscript of '" + buffer->name + "' names no row");
  return rows;
}

Expr AccessList::guard_of(const Site& site) {
  Expr guard = boolean(true);
  for (const Expr& condition : site.guards) guard = both(guard, slicer_.slice(condition));
  for (const FlowLoop* loop = site.effect->loop; loop; loop = loop->parent) {
    if (loop->leaves_early()) return both(guard, slicer_.slice(loop->control));
  }
  return guard;
}

Expr AccessList::byte_offset(const Effect& effect) {
  return cast(Scalar::I64, slicer_.slice(effect.index)) * plan::size_of(effect.array->element);
}

std::vector<plan::Id> AccessList::counters_around(const FlowLoop* loop) {
  if (!loop) return {};
  std::vector<plan::Id> counters = counters_around(loop->parent);
  if (loop->counter) counters.push_back(tables_.value(slicer_.slice(loop->counter)));
  return counters;
}

std::vector<int> AccessList::add(const Site& site) {
  const Effect& effect = *site.effect;
  if (const auto known = numbers_.find(&effect); known != numbers_.end()) return known->second;
  const std::vector<const Effect*> rows = rows_of(effect);
  const Expr guard = rows.size() > 1 ? both(guard_of(site), slicer_.unknown_condition()) : guard_of(site);
  plan::Access access{
      .buffer = tables_.buffer(is_row_pointer(effect) ? effect.array->buffer->parent : effect.array->buffer),
      .mode = effect.kind == Effect::Kind::Load    ? plan::Mode::Read
              : effect.kind == Effect::Kind::Store ? plan::Mode::Write
                                                   : plan::Mode::Update,
      .offset = tables_.value(byte_offset(effect)),
      .size = effect.size,
      .guard = tables_.value(guard),
      .counters = counters_around(effect.loop),
      .element = int(effect.array->element),
      .scanned = effect.kind == Effect::Kind::Store && scanned_.contains(effect.index),
      .accumulates = std::ranges::count(updates_, &effect) > 0,
      .revised = is_revised(flow_, effect)};
  std::vector<int> numbers;
  for (std::size_t k = 0; k < std::max<std::size_t>(rows.size(), 1); ++k) {
    if (!rows.empty()) {
      access.slot = tables_.value(byte_offset(*rows[k]));
      access.parent_access = add({rows[k], rows[k]->guards})[0];
    }
    numbers.push_back(int(plan_.accesses.size()));
    plan_.accesses.push_back(access);
  }
  return numbers_[&effect] = numbers;
}

int AccessList::add_separation(std::uint64_t bits) {
  if (const auto known = separations_.find(bits); known != separations_.end()) return known->second;
  const Pairs pairs = Pairs::decode(flow_, bits);
  plan::Separation separation{.same = counters_around(pairs.fixed),
                              .differing = counters_around(pairs.differing).back()};
  std::vector<Expr> inside{pairs.differing->counter};
  for (const Effect* effect : pairs.global_accesses(flow_)) {
    const auto numbers = numbers_.find(effect);
    if (numbers == numbers_.end()) continue;
    std::ranges::copy(numbers->second, std::back_inserter(separation.accesses));
    if (!effect->loop->is_within(*pairs.differing)) continue;
    inside.push_back(effect->index);
    for (const Effect* row : rows_of(*effect)) inside.push_back(row->index);
  }
  std::ranges::copy(tables_.values(slicer_.invariant_unknowns(inside, pairs.first_varying())),
                    std::back_inserter(separation.same));
  plan_.separations.push_back(std::move(separation));
  return separations_[bits] = int(plan_.separations.size()) - 1;
}

}  // namespace loft::analysis
