#include "schedule/gpu/product/tile.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "schedule/gpu/draft.hpp"
#include "schedule/gpu/fold.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

constexpr int warp = 32, padding = 4, least_depth = 4;

struct Shape {
  Sides<int> extent, each;
  int cost = 100;  // of a point, in hundredths of the best

  int points_each() const { return each[Rows] * each[Columns]; }
  int points() const { return extent[Rows] * extent[Columns]; }
  int threads() const { return points() / points_each(); }
};

constexpr Shape fallback{{64, 64}, {4, 4}, 150};
constexpr auto shapes = std::to_array<Shape>({{{128, 128}, {8, 8}, 100},
                                              {{64, 128}, {8, 8}, 105},
                                              {{128, 64}, {8, 8}, 106},
                                              {{128, 64}, {8, 4}, 125},
                                              fallback,
                                              {{32, 32}, {4, 4}, 170},
                                              {{64, 16}, {4, 4}, 220},
                                              {{16, 64}, {4, 4}, 221}});

class Chooser {
 public:
  Chooser(const Domain& domain, const Contraction& contraction, Engine engine)
      : domain_(domain), contraction_(contraction), engine_(engine) {
    for (std::size_t k = 0; k < domain.axes.size(); ++k) note_hints(domain.axes[k].hints, k);
    note_hints(contraction.loop.hints, domain.axes.size());
    for (const Shape& shape : shapes) {
      if (suits(shape)) candidates_.push_back(shape);
    }
    if (is_asked_for()) candidates_ = {asked_shape()};
  }

  Tile run() const {
    const Expr choice = parameter("shape", tuned(cheapest()));
    const auto constant = [&](const char* name, const std::function<int(const Shape&)>& field) {
      Expr value = wide(field(candidates_[0]));
      for (std::size_t k = 1; k < candidates_.size(); ++k) {
        value = select(equals(choice, wide(k)), wide(field(candidates_[k])), value);
      }
      return macro(name, value, field(fallback));
    };
    Tile tile;
    tile.extent = {constant("LOFT_ROWS", [](const Shape& shape) { return shape.extent[Rows]; }),
                   constant("LOFT_COLUMNS", [](const Shape& shape) { return shape.extent[Columns]; })};
    tile.each = {constant("LOFT_ROWS_EACH", [](const Shape& shape) { return shape.each[Rows]; }),
                 constant("LOFT_COLUMNS_EACH", [](const Shape& shape) { return shape.each[Columns]; })};
    tile.threads = constant("LOFT_THREADS", &Shape::threads);
    tile.resident = constant("LOFT_RESIDENT", [this](const Shape& shape) { return resident_groups(shape); });
    choose_depth(tile);
    if (!is_asked_for()) tile.condition = both(tile.condition, is_worthwhile());
    return tile;
  }

 private:
  const Expr& trips(Side side) const { return domain_.axes[contraction_.axes[side]].trips; }
  static Expr units() { return operation(Op::Units, Scalar::I64); }

  void note_hints(const Hints& hints, std::size_t first) {
    for (std::size_t k = 0; k < hints.tile.size() && first + k < asked_.size(); ++k) asked_[first + k] = hints.tile[k];
  }
  std::int64_t asked(Side side) const { return asked_[contraction_.axes[side]]; }
  bool is_asked_for() const { return asked(Rows) > 0 || asked(Columns) > 0; }

  static int nearest(std::int64_t wanted, int least, int most) {
    return int(std::bit_ceil(std::uint64_t(std::clamp<std::int64_t>(wanted, least, most))));
  }

  Shape asked_shape() const {
    Shape shape = fallback;
    for (const Side side : sides) {
      if (asked(side) > 0) shape.extent[side] = nearest(asked(side), engine_ == Engine::Matrix ? 32 : 16, 128);
      if (shape.extent[side] > fallback.extent[side]) shape.each[side] *= 2;
    }
    return suits(shape) ? shape : fallback;
  }

  /// Whether the accumulators fit the registers, and the unrolled code stays of a moderate length.
  bool suits(const Shape& shape) const {
    constexpr int most_bytes = 512, most_weight = 16000;
    const int points = shape.points_each();
    if (engine_ == Engine::Matrix && shape.extent[Rows] / shape.each[Rows] < 8) return false;
    return points == fallback.points_each() ||
           (points * contraction_.accumulator_bytes() <= most_bytes && points * weight_of(domain_.body) <= most_weight);
  }

  /// How many groups fit a multiprocessor, if each thread has registers for its accumulators, for its share of a
  /// chunk and for its operands.
  int resident_groups(const Shape& shape) const {
    constexpr int registers = 1 << 16, depth = 16, others = 32, ragged_others = 48, least_each = 80, most_groups = 4;
    int bytes = shape.points_each() * contraction_.accumulator_bytes();
    for (const Side side : sides) {
      bytes += contraction_.operand_bytes(side) * (shape.extent[side] * depth / shape.threads() + shape.each[side]);
    }
    const int for_term = int(weight_of(contraction_.loop.body)) / 16 * 4;
    const int each = bytes / 4 + for_term + (contraction_.ragged ? ragged_others : others);
    return std::clamp(registers / std::max(each, least_each) / shape.threads(), 1, most_groups);
  }

  /// The time of the busiest multiprocessor. One that has few threads does not reach its rate, and a group that is
  /// alone on it leaves it idle at each barrier.
  Expr time_of(const Shape& shape) const {
    constexpr int saturating_threads = 176, alone = 20;
    Expr tiles = domain_.points() / maximum(trips(Rows) * trips(Columns), wide(1));
    for (const Side side : sides) tiles = tiles * ceil_div(trips(side), wide(shape.extent[side]));
    const Expr threads = maximum(ceil_div(tiles, units()) * shape.threads(), wide(saturating_threads));
    return threads * (shape.points_each() * (shape.cost + (resident_groups(shape) == 1 ? alone : 0)));
  }

  Expr cheapest() const {
    const auto count = std::int64_t(candidates_.size());
    Expr best = time_of(candidates_[0]) * count;
    for (std::int64_t k = 1; k < count; ++k) best = minimum(best, time_of(candidates_[k]) * count + k);
    return best % count;
  }

  Expr tuned(const Expr& choice) const {
    if (candidates_.size() == 1) return wide(0);
    std::vector<std::int64_t> choices{-1};
    for (std::size_t k = 0; k < candidates_.size(); ++k) choices.push_back(std::int64_t(k));
    const Expr forced = tunable("shape", choices);
    return select(less(forced, wide(0)), choice, forced);
  }

  void choose_depth(Tile& tile) const {
    constexpr int deepest = 32;
    Expr bytes = wide(0);
    for (const Side side : sides) bytes = bytes + as_wide(tile.pitch(side)) * (2 * contraction_.operand_bytes(side));
    const Expr room = shared_room() - as_wide(tile.threads) * (2 * bytes_of(domain_.patterns));
    Expr most = room / bytes;
    // The last chunk of a loop with even bounds moves back to end with the loop, so a whole one must fit.
    const For& loop = contraction_.loop;
    if (!contraction_.ragged) most = minimum(most, make_axis(loop.counter, loop.begin, loop.end).trips);
    const Expr wanted =
        asked_.back() > 0 ? wide(nearest(asked_.back(), least_depth, deepest)) : tunable("depth", {16, 8, 32});
    tile.depth = macro("LOFT_DEPTH", maximum(power_of_two_below(minimum(wanted, most), deepest), wide(least_depth)), 8);
    tile.condition = at_most(as_wide(tile.depth), most);
  }

  /// With fewer points, threads do better to share the loop; with a shorter side, little is reused.
  Expr is_worthwhile() const {
    constexpr int least_side = 8, least_points = 256;
    return both(at_most(wide(least_side), minimum(trips(Rows), trips(Columns))),
                at_most(units() * least_points, domain_.points()));
  }

  const Domain& domain_;
  const Contraction& contraction_;
  Engine engine_;
  std::vector<std::int64_t> asked_ = std::vector<std::int64_t>(domain_.axes.size() + 1);  // the axes, then the loop
  std::vector<Shape> candidates_;
};

}  // namespace

Expr Tile::threads_along(Side side) const { return extent[side] / each[side]; }

Expr Tile::pitch(Side side) const { return extent[side] + padding; }

Tile choose_tile(const Domain& domain, const Contraction& contraction, Engine engine) {
  return Chooser(domain, contraction, engine).run();
}

// A warp covers a block of points that is nearly square, and so reads the least from shared memory.
Layout::Layout(Block& block, const Tile& tile, Engine engine, int lanes)
    : run_(engine == Engine::Matrix ? Sides<int>{1, 2} : Sides<int>{lanes, lanes}) {
  const Expr threads_across = let(block, "threads_across", tile.threads_along(Columns));
  const Expr across =
      let(block, "lanes_across", engine == Engine::Matrix ? number(4) : minimum(threads_across, number(8)));
  const Expr down = let(block, "lanes_down", minimum(number(warp) / across, tile.threads_along(Rows)));
  const Sides<Expr> warp_threads{down, across};
  const Expr warps_across = threads_across / across;
  const Expr own_warp = thread_index() / warp, lane = thread_index() % warp;
  const Sides<Expr> warp_at{own_warp / warps_across, own_warp % warps_across}, lane_at{lane / across, lane % across};
  for (const Side side : sides) {
    const std::string name = side == Rows ? "row" : "column";
    warp_place_[side] = let(block, "warp_" + name, warp_at[side] * warp_threads[side] * tile.each[side]);
    first_[side] = let(block, "first_" + name, warp_place_[side] + lane_at[side] * run_[side]);
    stride_[side] = warp_threads[side] * run_[side];
  }
}

Expr Layout::place(Side side, const Expr& slot) const {
  return first_[side] + (slot / run_[side] * stride_[side] + slot % run_[side]);
}

}  // namespace loft::schedule::gpu
