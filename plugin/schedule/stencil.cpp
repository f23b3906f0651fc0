#include "schedule/stencil.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/simplify.hpp"
#include "schedule/host.hpp"
#include "schedule/speculate.hpp"
#include "schedule/support.hpp"
#include "schedule/unroll.hpp"

namespace loft::schedule {
using namespace ir;
using analysis::Access;
using analysis::Polynomial;
namespace {

constexpr int most_reach = 4;
constexpr std::int64_t most_weight = 250;  // beyond it, arithmetic limits a sweep and repeating any of it is a loss

/// A subscript as the sum of `strides[d] * (counter[d] + offset[d])` and a rest. All but the counters is the host's.
struct Subscript {
  Dimensions<Polynomial> strides;
  Dimensions<std::int64_t> offset{};
  Polynomial rest;
};

/// How many whole strides there are in `value`, judged by the stride's term of the highest degree.
std::int64_t strides_in(const Polynomial& value, const Polynomial& stride) {
  const auto degree = [](const Polynomial::Term& term) { return term.atoms.size(); };
  const Polynomial::Term& leading = *std::ranges::max_element(stride.terms(), {}, degree);
  for (const Polynomial::Term& term : value.terms()) {
    if (Polynomial({1, term.atoms}) != Polynomial({1, leading.atoms})) continue;
    return std::llround(double(term.coefficient) / double(leading.coefficient));
  }
  return 0;
}

/// Whether a condition can have the value `wanted`, as a host value. What the host cannot compute may have either.
Expr can_be(const Expr& condition, bool wanted) {
  if (is_host(condition)) return wanted ? condition : negation(condition);
  if (condition->op == Op::Not) return can_be(condition->operands[0], !wanted);
  if (condition->op != Op::And && condition->op != Op::Or) return boolean(true);
  const Expr left = can_be(condition->operands[0], wanted), right = can_be(condition->operands[1], wanted);
  return (condition->op == Op::And) == wanted ? both(left, right) : either(left, right);
}

bool always_stores(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) {
    if (const auto* branch = stmt.as<If>()) return always_stores(branch->then) && always_stores(branch->otherwise);
    return stmt.as<Store>() != nullptr;
  });
}

class Finder {
 public:
  explicit Finder(const Domain& domain) : domain_(domain), survey_(domain) {
    for (const std::size_t axis : survey_.fastest_first()) {
      found_.dimensions.push_back({.axis = domain.axes[axis], .closed = boolean(true)});
    }
  }

  std::optional<Stencil> run() {
    if (!find_destination() || !find_source() || !make_body()) return std::nullopt;
    add_geometry();
    return std::move(found_);
  }

 private:
  std::optional<Subscript> parse(const Expr& index) const {
    Subscript subscript{.rest = survey_.facts.polynomial(index)};
    for (int d = 0; d < found_.rank(); ++d) {
      const Var& counter = found_.dimensions[d].axis.counter;
      const auto stride = survey_.facts.stride(index, counter);
      if (!stride || stride->is_zero() || !is_host(stride->to_expr(Scalar::I64))) return std::nullopt;
      subscript.strides[d] = *stride;
      subscript.rest = subscript.rest - *stride * analysis::polynomial_of(ref(counter));
    }
    if (subscript.strides[0] != 1 || !is_host(subscript.rest.to_expr(Scalar::I64))) return std::nullopt;
    for (int d = found_.rank(); d-- > 0;) {
      subscript.offset[d] = strides_in(subscript.rest, subscript.strides[d]);
      subscript.rest = subscript.rest - subscript.strides[d] * subscript.offset[d];
    }
    return subscript;
  }

  /// The one element that a point stores, and that nothing loads.
  bool find_destination() {
    const auto store = std::ranges::find_if(survey_.accesses, &Access::writes);
    const auto centre = store == survey_.accesses.end() ? std::nullopt : parse(store->index);
    if (!centre || !has_known_reach(store->array) || !always_stores(domain_.body)) return false;
    found_.destination = store->array;
    centre_ = *centre;
    return std::ranges::all_of(survey_.accesses, [&](const Access& access) {
      if (access.lanes > 1) return false;
      if (!access.writes()) return access.array->buffer != store->array->buffer;
      return access.array == store->array &&
             survey_.facts.polynomial(access.index) == survey_.facts.polynomial(store->index);
    });
  }

  /// The loads from one array, if all are taps.
  struct Candidate {
    ArrayRef array;
    Subscript layout;
    std::vector<Tap> taps;
    std::vector<std::pair<const Access*, std::size_t>> loads;  // and their taps
  };

  std::optional<Candidate> find_taps(const ArrayRef& array) const {
    if (array->element != found_.destination->element || !has_known_reach(array)) return std::nullopt;
    Candidate candidate{array};
    for (const Access& access : survey_.accesses) {
      if (access.array->buffer != array->buffer) continue;
      const auto at = access.array == array ? parse(access.index) : std::nullopt;
      if (!at) return std::nullopt;
      if (candidate.taps.empty()) candidate.layout = *at;
      if (at->strides != candidate.layout.strides || at->rest != candidate.layout.rest) return std::nullopt;
      Dimensions<int> offset{};
      for (int d = 0; d < most_rank; ++d) {
        if (std::abs(at->offset[d] - centre_.offset[d]) > most_reach) return std::nullopt;
        offset[d] = int(at->offset[d] - centre_.offset[d]);
      }
      const std::size_t tap = std::ranges::find(candidate.taps, offset, &Tap::offset) - candidate.taps.begin();
      if (tap == candidate.taps.size()) candidate.taps.push_back({temporary(array->element, array->name), offset});
      candidate.loads.emplace_back(&access, tap);
    }
    return candidate;
  }

  /// Only the launch knows which array trades places with the destination. The best guess has the most taps.
  bool find_source() {
    for (const Access& access : survey_.accesses) {
      auto candidate = access.writes() ? std::nullopt : find_taps(access.array);
      if (candidate && candidate->taps.size() > source_.taps.size()) source_ = std::move(*candidate);
    }
    found_.source = source_.array;
    found_.taps = source_.taps;
    return found_.taps.size() > 1;
  }

  bool make_body() {
    const Scalar type = found_.destination->element;
    found_.result = variable(found_.destination->name + "_new", type);
    Block& body = found_.body = domain_.body;
    Replacements replacements;
    for (const auto& [access, tap] : source_.loads) replacements[access->load.get()] = ref(found_.taps[tap].var);
    for (Stmt& stmt : body) replace_nodes(stmt, replacements);
    edit_each_stmt(body, [&](Stmt& stmt) {
      const auto* store = stmt.as<Store>();
      if (store && store->array == found_.destination) stmt = Assign{found_.result, Expr(store->value), {}};
    });
    body.insert(body.begin(), Declare{found_.result, nullptr});
    bool safe = !contains<Store>(body) && weight_of(body) <= most_weight;
    for_each_node(
        body, [&](const Expr& node) { safe = safe && (node->op == Op::Load ? is_safe_load(node) : is_total(node)); });
    return safe;
  }

  /// The taps of a cell outside the box hold anything, so they must not decide where a load goes.
  bool is_safe_load(const Expr& load) const {
    return load->array->space == Space::Global &&
           depends_only_on(survey_.facts.expand(load->operands[0]), domain_.counters());
  }

  /// Host: the access is not made at those points from which it would leave the box along this dimension.
  Expr stays_inside(const Access& access, const Dimension& dimension, int offset) const {
    const Axis& axis = dimension.axis;
    Expr stays = at_most(wide(std::abs(offset)), axis.trips);
    for (int k = 0; k < std::abs(offset); ++k) {
      const Expr edge = axis.counter_at(offset < 0 ? number(k) : as_index(axis.trips) - 1 - k);
      Expr made = boolean(true);
      for (const Expr& guard : access.guards) {
        made = both(made, can_be(substitute(survey_.facts.expand(guard), {{axis.counter, edge}}), true));
      }
      stays = both(stays, negation(made));
    }
    return offset == 0 ? boolean(true) : stays;
  }

  void add_geometry() {
    const auto agree = [](const Polynomial& a, const Polynomial& b) {
      return equals((a - b).to_expr(Scalar::I64), wide(0));
    };
    Expr condition = both(disjoint(), agree(centre_.rest, source_.layout.rest));
    Expr origin = centre_.rest.to_expr(Scalar::I64), covered = wide(1);
    for (int d = 0; d < found_.rank(); ++d) {
      Dimension& dimension = found_.dimensions[d];
      for (const auto& [access, tap] : source_.loads) {
        const int offset = found_.taps[tap].offset[d];
        dimension.before = std::max(dimension.before, -offset);
        dimension.after = std::max(dimension.after, offset);
        dimension.closed = both(dimension.closed, stays_inside(*access, dimension, offset));
      }
      dimension.stride = parameter(dimension.axis.counter->name + "_stride", centre_.strides[d].to_expr(Scalar::I64));
      condition = both(condition, agree(centre_.strides[d], source_.layout.strides[d]));
      condition = both(condition, at_most(covered, dimension.stride));
      const Expr border = select(dimension.closed, wide(0), wide(dimension.before + dimension.after));
      covered = (dimension.axis.trips + border) * dimension.stride;
      origin = origin + (as_wide(dimension.axis.begin) + centre_.offset[d]) * dimension.stride;
    }
    // The destination's border is on the device because the launch before had that buffer for its source.
    const Reach read(found_.source), written(found_.destination);
    found_.condition = both(condition, both(at_most(read.first, written.first), at_most(written.end, read.end)));
    found_.origin = parameter("origin", origin);
  }

  const Domain& domain_;
  const Survey survey_;
  Stencil found_;
  Subscript centre_;
  Candidate source_;
};

}  // namespace

std::optional<Stencil> find_stencil(const Domain& whole) {
  if (whole.axes.size() > most_rank || !whole.nest->carried.empty() || has_long_loop(whole.body)) return std::nullopt;
  if (contains<Atomic>(whole.body) || contains<Fail>(whole.body)) return std::nullopt;
  if (std::ranges::any_of(whole.axes, [](const Axis& axis) { return !axis.hints.tile.empty(); })) return std::nullopt;
  Domain domain = whole;
  expand_loops(domain.body, [](const For&) { return true; });
  simplify(domain.body);
  if (contains<For>(domain.body)) return std::nullopt;
  return Finder(domain).run();
}

void stand_for_launches(Variant& variant, const Stencil& stencil, int repeats) {
  variant.repeats = repeats;
  variant.source = stencil.source->buffer;
  variant.destination = stencil.destination->buffer;
}

std::string describe_repeats(const Variant& variant) {
  return "if launches only exchange '" + variant.source->name + "' and '" + variant.destination->name + "': up to " +
         std::to_string(variant.repeats) + " of them in one kernel";
}

}  // namespace loft::schedule
