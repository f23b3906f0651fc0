#include "schedule/gpu/results.hpp"

#include <algorithm>
#include <utility>

#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
using analysis::Pattern;
namespace {

bool is_ordered(const Pattern& pattern) { return pattern.scan || pattern.in_order; }
bool set_by_last_point(const Pattern& pattern) { return pattern.every_iteration && !is_ordered(pattern); }

std::vector<Pattern> reductions_of(std::vector<Pattern> patterns) {
  std::erase_if(patterns, [](const Pattern& pattern) { return is_ordered(pattern) || set_by_last_point(pattern); });
  return patterns;
}

/// Makes each point a part of its own, so that a thread may take its points in any order.
Block isolate(const Block& body, const Fold& fold) {
  Block block;
  const std::vector<Var> own = fold.declare(block, "_here", fold.start);
  Substitution renamed;
  for (std::size_t k = 0; k < own.size(); ++k) renamed[fold.state[k]] = ref(own[k]);
  Block copy = body;
  rewrite(copy, [&](const Expr& node) { return renamed.contains(node->var) ? renamed.at(node->var) : node; });
  edit_each_stmt(copy, [&](Stmt& stmt) {
    auto* assign = stmt.as<Assign>();
    if (assign && renamed.contains(assign->var)) assign->var = renamed.at(assign->var)->var;
  });
  append(block, std::move(copy));
  fold.combine(block, fold.state, values_of(fold.state), values_of(own));
  return block;
}

}  // namespace

Results::Results(Draft& draft, const Domain& domain)
    : draft_(draft),
      domain_(domain),
      fold_(reductions_of(domain.patterns), [&](const Var& var) { return initial_value(*domain.nest, var); }) {}

Block Results::track(bool in_order) const {
  Block body = domain_.body;
  std::vector<Pattern> positioned;
  for (const Pattern& pattern : domain_.patterns) {
    if (!pattern.position || set_by_last_point(pattern)) continue;
    analysis::record_positions(body, pattern, domain_.position());
    positioned.push_back(pattern);
  }
  if (!in_order && !positioned.empty()) {
    body = isolate(body, Fold(positioned, [&](const Var& var) { return initial_value(*domain_.nest, var); }));
  }
  store_last_values(body);
  return body;
}

void Results::store_last_values(Block& body) const {
  const Nest& nest = *domain_.nest;
  std::vector<Var> vars = unassigned_results(nest);
  for (const Pattern& pattern : domain_.patterns) {
    if (set_by_last_point(pattern)) std::copy_n(pattern.state.begin(), pattern.variables(), std::back_inserter(vars));
  }
  for (const Var& var : vars) body.insert(body.begin(), Declare{var, initial_value(nest, var)});
  Expr last = boolean(true);
  for (const Axis& axis : domain_.axes) last = both(last, equals(axis.steps(), as_index(axis.trips) - 1));
  Block stores;
  store_results(stores, nest, vars, values_of(vars));
  append_if(body, last, std::move(stores));
}

void Results::add_kernels(Block work, const Expr& groups) {
  if (!reduces()) return draft_.add_kernel("", std::move(work), groups);
  const Expr first_thread = equals(thread_index(), number(0));
  const Expr count = parameter("groups", groups);
  const StateArrays parts = scratch_state(draft_, fold_, "_groups", count);

  Block body = fold_.declare_state(), store;
  append(body, std::move(work));
  reduce_team(body, draft_, fold_, whole_group(draft_));
  parts.store(store, group_index(), values_of(fold_.state));
  append_if(body, first_thread, std::move(store));
  draft_.add_kernel("", std::move(body), count);

  Block total = fold_.declare_state(), finish;
  reduce_parts(total, draft_, fold_, parts, as_index(count));
  fold_.combine(finish, fold_.state, fold_.entering, values_of(fold_.state));
  store_results(finish, *domain_.nest, fold_.state, values_of(fold_.state));
  append_if(total, first_thread, std::move(finish));
  draft_.add_kernel("_total", std::move(total), wide(1));
}

}  // namespace loft::schedule::gpu
