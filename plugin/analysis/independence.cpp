#include "analysis/independence.hpp"

#include <algorithm>
#include <stdexcept>

#include "analysis/conflicts.hpp"
#include "analysis/patterns.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

const FlowLoop& loop_of(const Flow& flow, const Var& counter) {
  const auto found = std::ranges::find_if(
      flow.loops, [&](const FlowLoop& loop) { return loop.source && loop.source->counter == counter; });
  if (found == flow.loops.end()) throw std::logic_error("'" + counter->name + "' is no counter of the nest");
  return *found;
}

/// A private array that the body stores to and does not declare, or null.
ArrayRef outer_array_in(const Block& body) {
  std::unordered_set<ArrayRef> declared;
  ArrayRef found;
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<DeclareArray>()) declared.insert(declare->array);
    const auto* store = stmt.as<Store>();
    if (store && store->array->space == Space::Private && !declared.contains(store->array)) found = store->array;
  });
  return found;
}

Independence decide(const Flow& flow, const Pairs& pairs) {
  if (!pairs.differing->is_within(*pairs.region)) return {.obstacle = "it has changed places with another loop"};
  const For& loop = *pairs.differing->source;
  if (const Patterns patterns = find_patterns(loop); patterns.obstacle) return {.obstacle = patterns.obstacle->text};
  if (const ArrayRef array = outer_array_in(loop.body)) {
    return {.obstacle = "it stores to the local array '" + array->name + "'"};
  }
  const std::vector<const Effect*> accesses = pairs.global_accesses(flow);
  if (!pairs.differing->parent || std::ranges::none_of(accesses, &Effect::writes)) return {boolean(true)};
  const std::vector<Conflict> conflicts = find_conflicts(flow, pairs, accesses, Evidence::Shown);
  if (!conflicts.empty()) return {.obstacle = conflicts[0].describe()};
  const Expr separate = operation(Op::Separate, Scalar::Bool, {}, pairs.encode(flow));
  const bool promised = loop.hints.parallel && pairs.region == pairs.differing;
  return {promised ? either(operation(Op::Disjoint, Scalar::Bool), separate) : separate};
}

}  // namespace

Independence independence(const Nest& nest, const Var& inner) {
  const Flow flow(nest.loop);
  return decide(flow, Pairs::of(loop_of(flow, inner)));
}

Independence independence_when_sunk(const Nest& nest, const Var& outer, const Var& inner) {
  const Flow flow(nest.loop);
  const FlowLoop& region = loop_of(flow, outer);
  return decide(flow, {&loop_of(flow, inner), &region, &region});
}

Independence independence_across(const Nest& nest, const Var& outer, const Var& inner) {
  const Flow flow(nest.loop);
  const FlowLoop& region = loop_of(flow, outer);
  return decide(flow, {&loop_of(flow, inner), &region, region.parent});
}

}  // namespace loft::analysis
