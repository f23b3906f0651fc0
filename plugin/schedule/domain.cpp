#include "schedule/domain.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <utility>

#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
using analysis::Polynomial;
namespace {

Expr named(const std::string& name, const Expr& value) {
  const bool atom = value->op == Op::Literal || value->op == Op::Variable;
  return atom ? value : ref(host_variable(name, value));
}

For loops_of(const Domain& domain) {
  For loop = domain.axes.back().loop(domain.body);
  for (auto axis = domain.axes.rbegin() + 1; axis != domain.axes.rend(); ++axis) loop = axis->loop({std::move(loop)});
  return loop;
}

bool is_small(const Var& counter) { return counter->type == Scalar::Index || plan::size_of(counter->type.scalar) < 8; }

}  // namespace

// A small counter may span more than half of its type, so the sum is formed in `Index`.
Expr Axis::counter_at(const Expr& steps) const {
  const Scalar type = counter->type.scalar;
  return is_small(counter) ? cast(type, as_index(begin) + steps) : begin + cast(type, steps);
}

Expr Axis::steps() const {
  return is_small(counter) ? as_index(ref(counter)) - as_index(begin) : as_index(ref(counter) - begin);
}

For Axis::loop(Block body) const {
  const Scalar type = counter->type.scalar;
  return {counter, begin, counter_at(as_index(trips)), integer(type, 1), std::move(body)};
}

Axis make_axis(const Var& counter, const Expr& begin, const Expr& end, Hints hints) {
  const Expr trips = select(less(begin, end), as_wide(end) - as_wide(begin), wide(0));
  return {counter, named(counter->name + "_begin", begin), named(counter->name + "_trips", trips), std::move(hints)};
}

Expr Domain::points() const {
  Expr product = wide(1);
  for (const Axis& axis : axes) product = product * axis.trips;
  return product;
}

Expr Domain::position() const {
  Expr position = number(0);
  for (const Axis& axis : axes) position = position * as_index(axis.trips) + axis.steps();
  return position;
}

VarSet Domain::counters() const {
  VarSet all;
  for (const Axis& axis : axes) all.insert(axis.counter);
  return all;
}

bool Domain::is_ordered() const {
  return std::ranges::any_of(patterns,
                             [](const analysis::Pattern& pattern) { return pattern.scan || pattern.in_order; });
}

Domain outer_domain(const Nest& nest) {
  const For& loop = nest.loop;
  const auto slice = [&](const Expr& bound, int which) { return operation(Op::Slice, bound->type, {bound}, which); };
  Domain domain{.nest = &nest,
                .axes = {make_axis(loop.counter, slice(loop.begin, 0), slice(loop.end, 1), loop.hints)},
                .body = loop.body,
                .condition = boolean(true),
                .patterns = analysis::find_patterns(nest).list,
                .sliced = true};
  for (const analysis::Pattern& pattern : domain.patterns) {
    // An `in_order` pattern marks a restart with the greatest position, so its type must have one width.
    if (pattern.position && !pattern.in_order) pattern.position->type = Scalar::Index;
  }
  return domain;
}

Survey::Survey(const Domain& domain) : loop(loops_of(domain)), facts(loop), accesses(analysis::accesses_in(loop)) {
  std::erase_if(accesses, [](const analysis::Access& access) { return access.array->space != Space::Global; });
  for (const Axis& axis : domain.axes) counters_.push_back(axis.counter);
}

std::optional<int> Survey::distance(const analysis::Access& access, const Var& counter) const {
  constexpr int unknown_factor = 12;
  std::optional<int> farthest;
  const Polynomial subscript = facts.polynomial(access.index);
  for (const Polynomial::Term& term : subscript.terms()) {
    const auto moving = std::ranges::find_if(term.atoms, [&](const Expr& atom) { return facts.varies(atom, counter); });
    if (moving == term.atoms.end()) continue;
    const auto bytes = std::uint64_t(std::abs(term.coefficient)) * plan::size_of(access.array->element);
    const bool is_scattered = facts.depends_on_data(*moving) && !facts.stride(*moving, counter);
    const auto unknowns = int(term.atoms.size()) - (is_scattered ? 0 : 1);
    farthest = std::max(farthest.value_or(0), int(std::bit_width(bytes)) - 1 + unknowns * unknown_factor);
  }
  return farthest;
}

std::vector<std::size_t> Survey::fastest_first() const {
  std::vector<int> costs;
  for (const Var& counter : counters_) {
    int cost = 0;
    bool moves = false;
    for (const analysis::Access& access : accesses) {
      const auto apart = distance(access, counter);
      moves = moves || apart;
      // Threads that update one element take turns, which is as bad as being far apart.
      const int standing = access.mode == plan::Mode::Update ? 2 * near_distance : 0;
      cost += (access.writes() ? 2 : 1) * apart.value_or(standing);
    }
    costs.push_back(moves ? cost : std::numeric_limits<int>::max());
  }
  std::vector<std::size_t> order(counters_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t axis) { return std::pair(costs[axis], order.size() - axis); });
  return order;
}

}  // namespace loft::schedule
