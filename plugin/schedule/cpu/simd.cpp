#include "schedule/cpu/simd.hpp"

#include <algorithm>
#include <utility>

#include "analysis/independence.hpp"
#include "emit/usage.hpp"
#include "ir/simplify.hpp"
#include "schedule/cpu/hoist.hpp"
#include "schedule/cpu/lanes.hpp"
#include "schedule/forward.hpp"
#include "schedule/host.hpp"
#include "schedule/interior.hpp"
#include "schedule/state.hpp"
#include "schedule/support.hpp"
#include "schedule/unflatten.hpp"

namespace loft::schedule::cpu {
using namespace ir;
using analysis::Access;
using analysis::Pattern;
namespace {

/// What an access costs in a vector loop.
constexpr int consecutive = 1, interleaved = 3, scattered = 10;

/// The global accesses of a loop, and what each costs along each counter.
class Costs {
 public:
  explicit Costs(const For& loop) : facts(loop), accesses(analysis::accesses_in(loop)) {
    std::erase_if(accesses, [](const Access& access) { return access.array->space != Space::Global; });
  }

  int of(const Access& access, const Var& counter) const {
    constexpr std::int64_t widest_group = 16;
    const std::int64_t stride = std::abs(facts.literal_stride(access.index, counter).value_or(widest_group + 1));
    return stride == 0 ? 0 : stride == 1 ? consecutive : stride <= widest_group ? interleaved : scattered;
  }

  /// The innermost loop around the access that is not unrolled.
  static const For& innermost(const Access& access) {
    return **std::find_if(access.loops.rbegin(), access.loops.rend() - 1,
                          [](const For* loop) { return loop->run != For::Run::Unrolled; });
  }

  /// Of the accesses that move in their innermost loops, if `vector` is vectorised where it encloses them.
  int total(const For& vector) const {
    int sum = 0;
    for (const Access& access : accesses) {
      const For& inner = innermost(access);
      if (&inner == access.loops[0] || !facts.varies(access.index, inner.counter)) continue;
      sum += (access.writes() ? 2 : 1) * of(access, access.is_inside(vector.counter) ? vector.counter : inner.counter);
    }
    return sum;
  }

  analysis::Facts facts;
  std::vector<Access> accesses;
};

/// `first + offset`, in the type of `first`.
Expr advanced(const Expr& first, const Expr& offset) {
  const Scalar type = first->type.scalar;
  return plan::size_of(type) == 8 ? first + cast(type, offset) : cast(type, as_wide(first) + as_wide(offset));
}

/// The loop's body for the iterations `first + lane`.
For over_lanes(const For& loop, const Expr& first, const Expr& count) {
  For lanes = count_up("lane", integer(Scalar::I32, 0), cast(Scalar::I32, count), integer(Scalar::I32, 1),
                       [&](const Expr& lane) {
                         Block body{Declare{loop.counter, first + cast(first->type.scalar, lane)}};
                         append(body, loop.body);
                         return body;
                       });
  lanes.hints.vectorize = loop.hints.vectorize;
  return lanes;
}

Expr trips_of(const For& loop) { return as_wide(maximum(loop.begin, loop.end)) - as_wide(loop.begin); }

class Vectoriser {
 public:
  Vectoriser(Draft& draft, const Domain& domain) : draft_(draft), domain_(domain), independent_(domain.counters()) {}

  /// For a loop over a stretch of an axis.
  Block run_axis(For loop) {
    const Axis& axis = *std::ranges::find(domain_.axes, loop.counter, &Axis::counter);
    std::optional<Unflattened> unflattened = unflatten(loop, axis);
    Block block;
    if (unflattened) {
      draft_.require(unflattened->condition);
      draft_.describe("'" + loop.counter->name + "' row by row");
      Block& row = unflattened->rows.body;
      For along = std::move(*row.back().as<For>());
      row.pop_back();
      independent_.insert(along.counter);
      append(row, run(std::move(along)));
      block.push_back(std::move(unflattened->rows));
    } else {
      block = run(std::move(loop));
    }
    draft_.require(hoist_addresses(block));
    return block;
  }

 private:
  Block run(For loop) {
    if (!keeps_a_loop(loop.body)) {
      const std::optional<Interior> interior =
          breaks(loop.body) ? std::nullopt : find_interior(loop.body, loop.counter);
      return interior ? with_edges_apart(loop, *interior) : innermost(std::move(loop));
    }
    if (std::optional<Block> strips = in_strips(loop)) return std::move(*strips);
    run(loop.body);
    return {std::move(loop)};
  }

  void run(Block& block) {
    Block result;
    for (Stmt& stmt : block) {
      if (auto* loop = stmt.as<For>(); loop && keeps_a_loop({stmt})) {
        append(result, run(std::move(*loop)));
        continue;
      }
      for (Block* inner : blocks_of(stmt)) run(*inner);
      result.push_back(std::move(stmt));
    }
    block = std::move(result);
  }

  /// What must hold at launch for the loop's stores to be reordered.
  analysis::Independence independence(const For& loop) const {
    const bool stores = contains<Store>(loop.body);
    if (independent_.contains(loop.counter) || (!stores && !breaks(loop.body))) return {boolean(true)};
    if (!declared_in(draft_.nest().loop.body).contains(loop.counter)) return {.obstacle = "it stores to a local array"};
    return analysis::independence(draft_.nest(), loop.counter);
  }

  /// Why the iterations cannot be spread over lanes, as far as variables go; empty if they can.
  static std::string order_needed(const analysis::Patterns& patterns) {
    if (patterns.obstacle) return patterns.obstacle->text;
    if (patterns.has_scan()) return "it uses the running value of a scan";
    return std::ranges::any_of(patterns.list, &Pattern::in_order) ? "a NaN would reset its minimum or maximum" : "";
  }

  /// A directive overrides the compiler's own judgement, so it is given only where vectors are sure to gain.
  static bool pays(const For& loop) {
    if (loop.hints.vectorize > 0 || loop.hints.unroll > 0) return loop.hints.vectorize > 1;
    const Costs costs(loop);
    std::int64_t slow = 0;
    for (const Access& access : costs.accesses) {
      const int cost = costs.of(access, loop.counter);
      if (cost <= consecutive) continue;
      const auto alike = [&](const Access& other) { return other.array == access.array && other.mode == access.mode; };
      const std::int64_t stride = std::abs(costs.facts.literal_stride(access.index, loop.counter).value_or(0));
      const bool dense = cost == interleaved && std::ranges::count_if(costs.accesses, alike) >= stride;
      slow += dense ? 0 : access.writes() ? 2 * scattered : cost;
    }
    constexpr std::int64_t weight_for_each_cost = 4;
    return weight_of(loop.body) >= slow * weight_for_each_cost;
  }

  /// A vector load of whole structs would stall behind the store of a member.
  void load_structs_first(For& loop) {
    const Costs costs(loop);
    const auto is_member = [&](const Access& access) { return costs.of(access, loop.counter) == interleaved; };
    const auto store =
        std::ranges::find_if(costs.accesses, [&](const Access& one) { return one.writes() && is_member(one); });
    const auto is_reloaded = [&](const Access& later) { return later.load && later.array == store->array; };
    if (std::none_of(store, costs.accesses.end(), is_reloaded)) return;
    draft_.require(disjoint());
    forward_stores(loop.body);
    sink_stores(loop.body);
  }

  /// Whether data decides how often it runs. Entering an unrolled copy of such a loop is a second jump to mispredict.
  bool is_ragged(const For& loop) const {
    const analysis::Facts facts(domain_.nest->loop);
    return facts.depends_on_data(loop.begin) || facts.depends_on_data(loop.end);
  }

  Block innermost(For loop) {
    load_structs_first(loop);
    const analysis::Patterns patterns = analysis::find_patterns(loop);
    std::string obstacle =
        contains<Atomic>(loop.body) ? "iterations may update the same element" : order_needed(patterns);
    const bool plain = emit::reductions_in(loop).has_value();
    const bool last = std::ranges::count(patterns.list, Pattern::Kind::Last, &Pattern::kind) > 0;
    if (obstacle.empty() && (last || !pays(loop))) {
      if (loop.hints.unroll == 0 && is_ragged(loop)) loop.hints.unroll = 1;
      return {std::move(loop)};
    }
    const analysis::Independence independent =
        obstacle.empty() ? independence(loop) : analysis::Independence{{}, obstacle};
    if (!independent) {
      draft_.remarks.push_back(
          {loop.at, "CPU: loop '" + loop.counter->name + "' is not vectorised: " + independent.obstacle});
      return {std::move(loop)};
    }
    draft_.require(independent.condition);
    draft_.describe("SIMD along '" + loop.counter->name + "'");
    if (!plain) return with_partial_results(std::move(loop), patterns.list);
    loop.run = For::Run::Simd;
    return {std::move(loop)};
  }

  /// Three loops, in the order of the one.
  Block with_edges_apart(const For& loop, const Interior& interior) {
    const std::string& name = loop.counter->name;
    draft_.describe("the edges of '" + name + "' apart");
    Block block;
    const Expr end = let(block, name + "_end", maximum(loop.begin, loop.end));
    const auto nearest = [&](const Expr& edge, const Expr& least) {
      const Expr within = select(less(edge, bounded(end)), cast(end->type.scalar, edge), end);
      return select(less(bounded(least), edge), within, least);
    };
    const Expr first = let(block, name + "_inner", nearest(interior.first, loop.begin));
    const Expr last = let(block, name + "_inner_end", nearest(interior.end, first));
    const auto part = [&](const Expr& from, const Expr& to, const Block& body) {
      For own = loop;
      own.begin = from, own.end = to, own.body = body;
      return own;
    };
    For inner = part(first, last, interior.body);
    simplify(inner.body);
    append(block, clone({part(loop.begin, first, loop.body)}));
    append(block, innermost(std::move(inner)));
    append(block, clone({part(last, end, loop.body)}));
    return block;
  }

  /// For the reductions that OpenMP has no clause for. What is left after the last whole block runs as it was.
  static Block with_partial_results(For loop, const std::vector<Pattern>& patterns) {
    constexpr std::int64_t width = 32;
    Block block, blocks;
    const Expr count = let(block, "blocks", trips_of(loop) / width);
    for (const Pattern& pattern : patterns) {
      if (!pattern.position) continue;
      if (plan::size_of(loop.counter->type.scalar) < 8) pattern.position->type = Scalar::I32;
      blocks.push_back(Declare{pattern.position, integer(pattern.position->type.scalar, -1)});
    }
    const Fold fold(patterns, [](const Var& var) { return ref(var); });
    StateArrays partial;
    for (const Var& var : fold.state) {
      partial.arrays.push_back(private_array(var->name + "_lanes", var->type.scalar, wide(width)));
      partial.types.push_back(var->type.scalar);
      blocks.push_back(DeclareArray{partial.arrays.back()});
    }
    const auto each_lane = [&](const std::function<void(Block&, const Expr&)>& fill) {
      blocks.push_back(count_up("lane", wide(0), wide(width), wide(1), [&](const Expr& lane) {
        Block body;
        fill(body, lane);
        return body;
      }));
    };
    each_lane([&](Block& body, const Expr& lane) { partial.store(body, lane, fold.start); });
    blocks.push_back(count_up("block", wide(0), count, wide(1),
                              [&](const Expr& number) { return run_block(loop, fold, partial, number, width); }));
    // Equal positions come from one block, so the lanes combine from left to right.
    each_lane([&](Block& body, const Expr& lane) {
      fold.combine(body, fold.state, values_of(fold.state), partial.load(lane));
    });
    append_if(block, less(wide(0), count), std::move(blocks));
    loop.begin = advanced(loop.begin, count * width);
    block.push_back(std::move(loop));
    return block;
  }

  static Block run_block(const For& loop, const Fold& fold, const StateArrays& partial, const Expr& number,
                         std::int64_t width) {
    Block block;
    For lanes = over_lanes(loop, let(block, "first", advanced(loop.begin, number * width)), wide(width));
    for (const Pattern& pattern : fold.patterns) analysis::record_positions(lanes.body, pattern, number);
    const State values = partial.load(ref(lanes.counter));
    for (std::size_t k = 0; k < values.size(); ++k)
      lanes.body.insert(lanes.body.begin(), Declare{fold.state[k], values[k]});
    partial.store(lanes.body, ref(lanes.counter), values_of(fold.state));
    lanes.run = For::Run::Simd;
    append(block, clone({std::move(lanes)}));
    return block;
  }

  /// Whether this loop makes better vectors than any inside it.
  static bool beats_inner_loops(const For& loop, const Costs& costs) {
    if (loop.hints.vectorize > 0) return loop.hints.vectorize > 1;
    const int own = costs.total(loop);
    return std::ranges::all_of(analysis::loops_in(loop), [&](const For* inner) {
      if (inner == &loop || inner->run == For::Run::Unrolled) return true;
      if (inner->hints.vectorize > 0) return false;
      return own < costs.total(*inner) || (own < scattered && !order_needed(analysis::find_patterns(*inner)).empty());
    });
  }

  std::optional<Block> in_strips(For loop) {
    const Costs costs(loop);
    if (!beats_inner_loops(loop, costs)) return std::nullopt;
    // Long strips stream through memory; short ones keep their lanes' variables close.
    const bool streams = std::ranges::any_of(costs.accesses, [&](const Access& access) {
      const For& inner = Costs::innermost(access);
      return &inner != &loop && costs.of(access, loop.counter) > 0 && costs.of(access, inner.counter) == scattered;
    });
    constexpr std::int64_t light = 300;
    const Expr width = wide(streams && weight_of(loop.body) < light ? 2048 : 128);
    hoist_loads(loop.body);
    Block block;
    const Expr trips = let(block, loop.counter->name + "_trips", trips_of(loop));
    std::optional<Block> sunk;
    block.push_back(count_up("strip", wide(0), trips, width, [&](const Expr& strip) {
      Block body;
      const Expr first = let(body, loop.counter->name + "_first", advanced(loop.begin, strip));
      sunk = sink_lanes(over_lanes(loop, first, let(body, "lanes", cast(Scalar::I32, minimum(trips - strip, width)))),
                        width);
      append(body, sunk.value_or(Block{}));
      return body;
    }));
    const analysis::Independence independent = sunk ? independence(loop) : analysis::Independence{};
    if (!independent) return std::nullopt;
    draft_.require(independent.condition);
    draft_.describe("SIMD along '" + loop.counter->name + "', moved innermost");
    return block;
  }

  Draft& draft_;
  const Domain& domain_;
  VarSet independent_;  // counters
};

}  // namespace

Block vectorise(Draft& draft, const Domain& domain, For loop) {
  return Vectoriser(draft, domain).run_axis(std::move(loop));
}

}  // namespace loft::schedule::cpu
