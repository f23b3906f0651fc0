#include "schedule/collapse.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "analysis/independence.hpp"
#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
using analysis::Pattern;
using analysis::Polynomial;
namespace {

constexpr std::int64_t most_repeated_weight = 200;

/// A block around its only long loop, which may stand under conditions.
struct Surroundings {
  Block before, after;
  Block* parent = nullptr;
  std::size_t position = 0;

  For& loop() const { return *(*parent)[position].as<For>(); }
  Block all() const {
    Block block = before;
    append(block, after);
    return block;
  }
  void replace_loop(Block with) const {
    parent->insert(parent->erase(parent->begin() + position), with.begin(), with.end());
  }
};

std::optional<Surroundings> find_only_loop(Block& block) {
  const auto is_long = [](const Stmt& stmt) { return has_long_loop(stmt); };
  if (std::ranges::count_if(block, is_long) != 1) return std::nullopt;
  const auto found = std::ranges::find_if(block, is_long);
  Surroundings around{.parent = &block, .position = std::size_t(found - block.begin())};
  if (auto* branch = found->as<If>()) {
    const bool in_then = has_long_loop(branch->then);
    const Block& other = in_then ? branch->otherwise : branch->then;
    const auto inner = has_long_loop(other) ? std::nullopt : find_only_loop(in_then ? branch->then : branch->otherwise);
    if (!inner) return std::nullopt;
    around = *inner;
    around.before.push_back(If{branch->condition, {}, other});
  } else if (!found->as<For>()) {
    return std::nullopt;
  }
  around.before.insert(around.before.begin(), block.begin(), found);
  around.after.insert(around.after.end(), found + 1, block.end());
  return around;
}

/// Whether the surroundings may be repeated in each iteration of the loop. The loop may assign only what `patterns`
/// cover, and the surroundings only their own variables and last values.
bool can_sink(const Surroundings& around, const std::vector<Pattern>& patterns) {
  const Block repeated = around.all();
  if (writes_memory(repeated) || loads_global(around.after) || weight_of(repeated) > most_repeated_weight) return false;
  const auto pattern_of = [&](const Var& var) {
    const auto found =
        std::ranges::find_if(patterns, [&](const Pattern& p) { return std::ranges::count(p.state, var); });
    return found == patterns.end() ? nullptr : &*found;
  };
  const auto only_inside = [&](const Var& var) { return pattern_of(var) && !mentions(repeated, var); };
  const auto idempotent = [&](const Var& var) {
    const Pattern* pattern = pattern_of(var);
    return pattern && pattern->kind == Pattern::Kind::Last && !pattern->scan;
  };
  return std::ranges::all_of(assigned_outside(around.loop().body), only_inside) &&
         std::ranges::all_of(assigned_outside(repeated), idempotent);
}

/// The least or greatest value that a bound takes in the domain, if it moves by one with the counters.
Expr extreme_of(const Expr& bound, bool greatest, const Domain& domain, const analysis::Facts& facts) {
  const Polynomial polynomial = facts.polynomial(bound);
  Expr total = wide(0);
  for (const Polynomial::Term& term : polynomial.terms()) {
    if (std::ranges::all_of(term.atoms, is_host)) {
      total = total + Polynomial(term).to_expr(Scalar::I64);
      continue;
    }
    const auto axis = std::ranges::find(domain.axes, term.atoms[0]->var, &Axis::counter);
    if (term.atoms.size() > 1 || axis == domain.axes.end() || std::abs(term.coefficient) != 1) return nullptr;
    const Expr steps = greatest == (term.coefficient > 0) ? axis->trips - 1 : wide(0);
    total = total + (as_wide(axis->begin) + steps) * term.coefficient;
  }
  const Scalar type = bound->type.scalar;
  return cast(type, plan::is_signed(type) ? total : maximum(total, wide(0)));
}

/// Makes the loop an axis. A bound that moves with outer counters is widened, and becomes a guard in the body.
std::optional<Axis> box_in(For& loop, const Domain& domain, const analysis::Facts& facts) {
  Expr begin = facts.expand(loop.begin), end = facts.expand(loop.end);
  Expr guard = boolean(true);
  if (!is_host(begin) && !is_host(end)) return std::nullopt;
  if (!is_host(begin)) {
    guard = at_most(loop.begin, ref(loop.counter));
    begin = extreme_of(loop.begin, false, domain, facts);
  } else if (!is_host(end)) {
    guard = less(ref(loop.counter), loop.end);
    end = extreme_of(loop.end, true, domain, facts);
  }
  if (!begin || !end) return std::nullopt;
  append_if(loop.body, guard, std::exchange(loop.body, {}));
  return make_axis(loop.counter, begin, end, loop.hints);
}

std::optional<Collapsed> deepen(Collapsed collapsed, const analysis::Facts& facts) {
  Domain& domain = collapsed.domain;
  const auto around = find_only_loop(domain.body);
  if (!around || !can_sink(*around, domain.patterns)) return std::nullopt;
  const bool loads = loads_global(around->before);
  collapsed.repeats_loads |= loads;

  For& loop = around->loop();
  const auto independent = [&] {
    // Loads from any level above are repeated too.
    Expr all = boolean(true);
    for (auto axis = loads ? domain.axes.begin() : domain.axes.end() - 1; all && axis != domain.axes.end(); ++axis) {
      const auto sunk = analysis::independence_when_sunk(*domain.nest, axis->counter, loop.counter);
      all = sunk ? both(all, sunk.condition) : nullptr;
    }
    return all;
  };
  Expr condition = independent();
  if (!condition) {
    condition = boolean(true);
    auto swapped = interchanged(*domain.nest, loop, condition);
    if (!swapped) return std::nullopt;
    loop = std::move(*swapped);
    const Expr sunk = loads ? independent() : boolean(true);
    if (!sunk) return std::nullopt;
    condition = both(condition, sunk);
  }
  const auto axis = box_in(loop, domain, facts);
  if (!axis) return std::nullopt;
  domain.condition = both(domain.condition, both(less(wide(0), axis->trips), condition));
  domain.axes.push_back(*axis);
  around->replace_loop(std::move(loop.body));
  return collapsed;
}

}  // namespace

std::optional<For> interchanged(const Nest& nest, const For& serial, Expr& condition) {
  For outer = serial;
  const auto around = find_only_loop(outer.body);
  if (!around || breaks(outer.body) || !assigned_outside(outer.body).empty() || !can_sink(*around, {}) ||
      contains<Fail>(around->all())) {
    return std::nullopt;
  }
  For inner = around->loop();
  if (!is_host(inner.begin) || !is_host(inner.end)) return std::nullopt;
  const auto across = analysis::independence_across(nest, serial.counter, inner.counter);
  if (!across) return std::nullopt;
  condition = both(condition, across.condition);
  around->replace_loop(std::move(inner.body));
  inner.body = {std::move(outer)};
  return inner;
}

std::optional<Collapsed> collapse(const Domain& outer) {
  const For& loop = outer.nest->loop;
  const analysis::Facts facts(loop);
  Collapsed start{outer};
  start.domain.axes = {make_axis(loop.counter, loop.begin, loop.end, loop.hints)};
  start.domain.sliced = false;
  std::optional<Collapsed> deepest;
  while (auto deeper = deepen(deepest ? *deepest : start, facts)) deepest = std::move(deeper);
  return deepest;
}

}  // namespace loft::schedule
