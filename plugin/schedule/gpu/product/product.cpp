// A group takes a tile of a contraction's points, and walks through the loop in chunks.
//
// No edge needs a test in the inner loops. The last tile of an axis moves back to end with it, and leaves the points
// that it shares to its neighbour; the last chunk moves back too, and skips the iterations that are done. Only a ragged
// contraction tests its loads, and in the chunks that a bound crosses, its points.
#include <algorithm>
#include <limits>
#include <utility>

#include "schedule/contract.hpp"
#include "schedule/gpu/product/extremes.hpp"
#include "schedule/gpu/product/multiply.hpp"
#include "schedule/gpu/schedules.hpp"
#include "schedule/gpu/sweep.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

using Point = Multiplier::Point;

/// The steps of the loop that any point of a tile takes, and those that all take.
struct Span {
  Expr first, end;
  Expr common_first, common_end;
};

class Builder {
 public:
  Builder(const Domain& domain, const Contraction& contraction, std::vector<Summand> summands)
      : domain_(domain),
        contraction_(contraction),
        loop_(contraction.loop),
        summands_(std::move(summands)),
        engine_(summands_.empty() ? Engine::Scalar : Engine::Matrix),
        tile_(choose_tile(domain, contraction, engine_)),
        draft_(domain, engine_ == Engine::Matrix ? "matrix" : "product", tile_.threads) {
    if (engine_ == Engine::Matrix) draft_.require(operation(Op::HasMatrixUnits, Scalar::Bool));
    draft_.require(both(contraction.condition, tile_.condition));
    if (contraction.ragged) draft_.require(operation(Op::Narrow, Scalar::Bool));
    Block whole{loop_};
    contract(whole, domain.nest->contract);
    term_ = whole[0].as<For>()->body;
  }

  Variant run() {
    Sweep sweep(draft_, domain_, false, false);
    const std::vector<Digit> digits = digits_of(domain_, tile_order(), [this](std::size_t axis) {
      const auto side = std::ranges::find(contraction_.axes, axis) - contraction_.axes.begin();
      return side == 2 ? number(1) : tile_.extent[side];
    });
    const Expr tiles = count_items(digits);
    sweep.by_groups(tiles, number(1), [&](const Expr& tile) {
      // Where later tiles have more to do, they go first, so that the short ones fill the gaps at the end.
      return run_tile(unravel(domain_, digits, is_host(loop_.end) ? tile : as_index(tiles) - 1 - tile), sweep.body());
    });
    Variant variant = draft_.finish("tiles of '" + axis_of(Rows).counter->name + "' and '" +
                                    axis_of(Columns).counter->name + "', which share the loads of '" +
                                    loop_.counter->name + "'" + (summands_.empty() ? "" : ", on the matrix units"));
    variant.kernels[0].resident = tile_.resident;
    if (engine_ == Engine::Matrix) variant.targets = {plan::Target::Cuda};
    return variant;
  }

 private:
  const Axis& axis_of(Side side) const { return domain_.axes[contraction_.axes[side]]; }
  bool is_batch(std::size_t axis) const { return std::ranges::count(contraction_.axes, axis) == 0; }

  /// The fastest axis first. The side that the bounds follow is the slower.
  std::vector<std::size_t> tile_order() const {
    const Var& column = axis_of(Columns).counter;
    std::vector<std::size_t> order{contraction_.axes[Columns], contraction_.axes[Rows]};
    if (uses(loop_.begin, column) || uses(loop_.end, column)) std::swap(order[0], order[1]);
    for (const std::size_t axis : serial_order(domain_)) {
      if (is_batch(axis)) order.push_back(axis);
    }
    return order;
  }

  Placement place(Block& block, const std::vector<Expr>& steps) {
    for (std::size_t k = 0; k < steps.size(); ++k) {
      if (is_batch(k)) block.push_back(Declare{domain_.axes[k].counter, domain_.axes[k].counter_at(steps[k])});
    }
    Placement placement{.depth = contraction_.ragged ? Axis{loop_.counter, integer(loop_.counter->type.scalar, 0)}
                                                     : make_axis(loop_.counter, loop_.begin, loop_.end)};
    if (!contraction_.ragged) draft_.count_to(placement.depth.trips);
    for (const Side side : sides) {
      const Axis& axis = axis_of(side);
      const Expr overhangs = less(axis.trips, as_wide(tile_.extent[side]));
      placement.overhangs[side] = macro(side == Rows ? "LOFT_FEW_ROWS" : "LOFT_FEW_COLUMNS", overhangs, 1);
      corner_[side] = let(block, axis.counter->name + "_corner", steps[contraction_.axes[side]]);
      const Expr last = maximum(as_index(axis.trips) - tile_.extent[side], number(0));
      placement.origin[side] = let(block, axis.counter->name + "_origin", minimum(corner_[side], last));
    }
    return placement;
  }

  /// Runs `work` at the points that are this tile's to store.
  Block each_own_point(const Multiplier& multiplier, const std::function<Block(const Point&)>& work) const {
    return multiplier.each_point([&](const Point& point) {
      Expr own = boolean(true);
      for (const Side side : sides) {
        own = both(own, at_most(corner_[side], point.steps[side]));
        own = both(own, less(point.steps[side], as_index(axis_of(side).trips)));
      }
      return Block{If{own, work(point), {}}};
    });
  }

  Block start(const Multiplier& multiplier) const {
    const std::vector<ArrayRef>& arrays = multiplier.accumulators();
    Block block;
    for (const ArrayRef& array : arrays) {
      block.push_back(unrolled("point", array->size, 1, [&](const Expr& point) {
        return Block{Store{array, point, integer(array->element, 0), {}}};
      }));
    }
    const auto enter = [&](const Point& point) {
      Block body = contraction_.start, guarded;
      for (std::size_t k = 0; k < arrays.size(); ++k) {
        body.push_back(Store{arrays[k], point.index, ref(contraction_.accumulators[k]), {}});
      }
      if (extremes_) append(body, extremes_->watch(ref(contraction_.accumulators[0])));
      append_if(guarded, contraction_.guard, std::move(body));
      return guarded;
    };
    append(block, each_own_point(multiplier, enter));
    return block;
  }

  /// The point's own code, with the results in place of the loop.
  Block finish(const Multiplier& multiplier, const Block& work) const {
    return each_own_point(multiplier, [&](const Point& point) {
      Block results, body = work;
      for (std::size_t k = 0; k < contraction_.accumulators.size(); ++k) {
        results.push_back(Assign{contraction_.accumulators[k], load(multiplier.accumulators()[k], point.index), {}});
      }
      edit_each_stmt(body, [&](Stmt& stmt) {
        if (stmt.as<For>() && stmt.as<For>()->counter == loop_.counter) stmt = If{boolean(true), results, {}};
      });
      return body;
    });
  }

  /// The least and greatest of each bound, over the tile's points that reach the loop.
  Span find_span(Block& block, const Multiplier& multiplier) {
    constexpr std::int64_t far = std::numeric_limits<std::int32_t>::max();
    const std::array names{"least_begin", "greatest_begin", "least_end", "greatest_end"};
    const ArrayRef shared = draft_.shared("bounds", Scalar::I32, number(names.size()));
    Block clear, update, merge;
    for (std::size_t k = 0; k < names.size(); ++k) {
      const bool least = k % 2 == 0;
      const Var own = variable(names[k], Scalar::I32);
      const Expr none = integer(Scalar::I32, least ? far : -far);
      const Expr bound = cast(Scalar::I32, k < 2 ? loop_.begin : loop_.end);
      block.push_back(Declare{own, none});
      clear.push_back(Store{shared, number(k), none, {}});
      update.push_back(Assign{own, binary(least ? Op::Min : Op::Max, ref(own), bound), {}});
      merge.push_back(Atomic{least ? Atomic::Kind::Min : Atomic::Kind::Max, shared, number(k), ref(own)});
    }
    append_if(block, equals(thread_index(), number(0)), std::move(clear));
    append(block, each_own_point(multiplier, [&](const Point&) { return Block{If{contraction_.guard, update, {}}}; }));
    block.push_back(Barrier{});
    append(block, std::move(merge));
    block.push_back(Barrier{});
    const auto bound = [&](int k) { return let(block, names[k], as_index(load(shared, number(k)))); };
    Span span{.first = bound(0), .end = bound(3), .common_first = bound(1), .common_end = bound(2)};
    const Expr aligned = binary(Op::BitAnd, span.first, unary(Op::Neg, tile_.depth));
    const Expr any = let(block, "any", less(span.first, span.end));
    span.first = let(block, "first", select(any, aligned, number(0)));
    span.end = let(block, "end", select(any, span.end, number(0)));
    return span;
  }

  /// A chunk in which every point takes every iteration.
  For whole_chunk(const Multiplier& multiplier, const Expr& half, const Expr& step) const {
    if (engine_ == Engine::Matrix) return multiplier.run_matrices(summands_, half);
    constexpr std::int64_t light = 16, most_asked = 32;
    const Block& term = extremes_ ? extremes_->term() : term_;
    For loop = multiplier.run_term(term, half, step, number(0));
    loop.run = For::Run::Unrolled;
    if (weight_of(term) > light) loop.hints.unroll = weight_of(term) > 4 * light ? 1 : 2;
    if (loop_.hints.unroll > 0) loop.hints.unroll = std::min(loop_.hints.unroll, most_asked);
    return loop;
  }

  Block run_chunk(const Multiplier& multiplier, const Span& span, const Expr& half, const Expr& step) const {
    Block block;
    Expr whole = both(at_most(span.common_first, step), at_most(step + tile_.depth, span.common_end));
    if (extremes_) whole = both(whole, extremes_->is_safe(block, half));
    const Expr counter = ref(loop_.counter), moved = minimum(step, span.end - tile_.depth);
    const Block masked{If{both(at_most(loop_.begin, counter), less(counter, loop_.end)), term_, {}}};
    For part = contraction_.ragged ? multiplier.run_term(masked, half, step, number(0))
                                   : multiplier.run_term(term_, half, moved, step - moved);
    part.hints.unroll = 1;
    block.push_back(If{whole, {whole_chunk(multiplier, half, step)}, {std::move(part)}});
    return block;
  }

  /// Makes the fetched chunk the group's.
  Block share(const Panels& panels, const Expr& half) const {
    Block block = panels.put(half);
    if (extremes_) {
      append(block, panels.each_value([this](const Expr& value) { return extremes_->watch(value); }));
      append(block, extremes_->announce(half));
    }
    block.push_back(Barrier{});
    return block;
  }

  Block run_tile(const std::vector<Expr>& steps, const Block& work) {
    Block block;
    const Placement placement = place(block, steps);
    const Layout layout(block, tile_, engine_, contraction_.lanes());
    const Panels panels(block, draft_, domain_, contraction_, tile_, placement);
    const Multiplier multiplier(block, domain_, contraction_, tile_, layout, placement, panels);
    if (extremes_) extremes_->start(block, draft_);
    append(block, start(multiplier));
    const Expr end = contraction_.ragged ? nullptr : as_index(placement.depth.trips);
    const Span span = end ? Span{number(0), end, number(0), end} : find_span(block, multiplier);

    append(block, panels.fetch(span.first));
    append(block, share(panels, number(0)));
    For chunks = count_up("step", span.first, span.end, tile_.depth, [&](const Expr& step) {
      Block body;
      const Expr half = let(body, "half", binary(Op::BitAnd, (step - span.first) / tile_.depth, number(1)));
      const Expr next = step + tile_.depth;
      append(body, panels.fetch(let(body, "next", end ? minimum(next, end - tile_.depth) : next)));
      append(body, run_chunk(multiplier, span, half, step));
      append(body, share(panels, number(1) - half));
      return body;
    });
    chunks.hints.unroll = 1;
    block.push_back(std::move(chunks));
    append(block, finish(multiplier, work));
    return block;
  }

  const Domain& domain_;
  const Contraction& contraction_;
  const For& loop_;
  std::vector<Summand> summands_;
  Engine engine_;
  Tile tile_;
  Draft draft_;
  std::optional<Extremes> extremes_ = Extremes::find(contraction_);
  Block term_;
  Sides<Expr> corner_;
};

}  // namespace

std::optional<Variant> product(const Domain& domain) {
  const auto contraction = find_contraction(domain);
  if (!contraction) return std::nullopt;
  return Builder(domain, *contraction, {}).run();
}

std::optional<Variant> matrix_product(const Domain& domain) {
  const auto contraction = find_contraction(domain);
  auto summands = contraction ? find_summands(*contraction) : std::nullopt;
  if (!summands || summands->empty()) return std::nullopt;
  return Builder(domain, *contraction, std::move(*summands)).run();
}

}  // namespace loft::schedule::gpu
