// A thread takes a tile with enough cells around it for all the steps, and moves through it plane by plane. Level 0
// is a copy of the source, and each later level is one step on and runs a little behind. A level keeps only the
// planes that the next still needs, in a ring that stays in the cache.
#include "schedule/cpu/time_tiles.hpp"

#include <algorithm>
#include <utility>

#include "schedule/cpu/draft.hpp"
#include "schedule/host.hpp"
#include "schedule/speculate.hpp"
#include "schedule/stencil.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::cpu {
using namespace ir;
namespace {

constexpr int line_bytes = 64;
constexpr std::int64_t ring_bytes = 768 << 10;  // for a thread, in its second-level cache
/// Smaller arrays stay in the caches by themselves.
constexpr std::int64_t least_bytes = 8 << 20, least_bytes_a_thread = 1 << 20;

/// A dimension of the stencil, or one of a single cell that stands in for it. The expressions are host i64.
struct Side {
  const Dimension* dimension = nullptr;
  int before = 0, after = 0;
  Expr trips = wide(1), stride = wide(0);
  Expr first = wide(0), end = wide(1);  // of the box with its border
  Expr tiles = wide(1), core = wide(1);

  int reach() const { return before + after; }
  std::string name(const std::string& what) const { return (dimension ? dimension->axis.counter->name : "") + what; }
};

/// Where a tile lies along a side, in steps from the first point.
struct Span {
  Expr first, end;
};

class Wavefront {
 public:
  Wavefront(const Domain& domain, const Stencil& stencil)
      : stencil_(stencil),
        draft_(domain, "steps"),
        reach_(stencil.source),
        size_(plan::size_of(stencil.source->element)) {
    x_ = side_of(0);
    if (stencil.rank() == 3) y_ = side_of(1);
    if (stencil.rank() > 1) z_ = side_of(stencil.rank() - 1);
    const int widest = std::max({x_.reach() / 4, y_.reach(), z_.reach(), 2});
    repeats_ = std::max((stencil.rank() == 3 ? 40 / std::max(size_, 4) : 22) / widest, 3) | 1;
    cut_tiles();
    draft_.require(stencil.condition);
    draft_.require(at_most(maximum(draft_.threads * least_bytes_a_thread, wide(least_bytes)), domain.points() * size_));
  }

  Variant run() {
    const Expr ring_size = parameter("ring_size", plane_size_ * planes());
    rings_ = draft_.scratch("rings", stencil_.source->element, ring_size * draft_.threads);
    // Cells beside a tile are read and their results dropped, which would be slow if they were denormal.
    const auto clear = [&](const Expr& thread) {
      const auto zero = [&](const Expr& k) { return Block{Store{rings_, k, integer(rings_->element, 0), {}}}; };
      return Block{count_up("cell", thread * ring_size, (thread + 1) * ring_size, wide(1), zero)};
    };
    const auto task = [&](const Expr& tile, const Expr& thread) { return run_tile(tile, thread * ring_size); };
    draft_.describe(std::to_string(repeats_) + " steps in one pass");
    const Expr tiles = parameter("tiles", x_.tiles * y_.tiles * z_.tiles);
    Variant variant = draft_.finish({deal_tasks(draft_, "tile", tiles, task, clear)});
    stand_for_launches(variant, stencil_, repeats_);
    return variant;
  }

 private:
  Side side_of(int d) const {
    const Dimension& dimension = stencil_.dimensions[d];
    Side side{&dimension, dimension.before, dimension.after, dimension.axis.trips, dimension.stride};
    side.first = parameter(side.name("_border_first"), select(dimension.closed, wide(0), wide(-side.before)));
    side.end = parameter(side.name("_border_end"), side.trips + select(dimension.closed, wide(0), wide(side.after)));
    return side;
  }

  int ring_planes() const { return z_.reach() + 1; }
  int planes() const { return (repeats_ + 1) * ring_planes(); }
  int margin() const { return line_bytes / size_; }

  static void cut(Side& side, const Expr& wanted) {
    side.core = parameter(side.name("_core"), ceil_div(side.trips, maximum(wanted, wide(1))));
    side.tiles = parameter(side.name("_tiles"), ceil_div(side.trips, side.core));
  }

  void cut_tiles() {
    const std::int64_t widest = (stencil_.rank() == 3 ? 2048 : 16384) / size_;
    const Expr& threads = draft_.threads;
    const Expr pieces = ceil_div(x_.trips, wide(widest));
    cut(x_, stencil_.rank() == 1 ? ceil_div(pieces, threads) * threads : pieces);
    pitch_ = parameter("pitch", (ceil_div(x_.core + repeats_ * x_.reach(), wide(margin())) + 2) * margin());
    const Expr rows = maximum(wide(ring_bytes / size_ / planes()) / pitch_ - repeats_ * y_.reach(), wide(1));
    if (y_.dimension) cut(y_, ceil_div(y_.trips, rows));
    plane_size_ = parameter("plane_size", pitch_ * (y_.core + repeats_ * y_.reach()));
    // As few slabs as give each thread the same number of tiles.
    Expr slabs = threads;
    const Expr columns = x_.tiles * y_.tiles;
    for (const int factor : {2, 2, 2, 2, 3}) {
      const Expr fewer = slabs / factor;
      slabs = parameter(
          "slabs",
          select(both(equals(slabs % factor, wide(0)), equals(fewer * columns % threads, wide(0))), fewer, slabs));
    }
    if (z_.dimension) cut(z_, slabs);
    // The cells around a tile are computed by its neighbours too.
    for (const Side* side : {&y_, &z_}) {
      if (side->dimension)
        draft_.require(either(equals(side->tiles, wide(1)), at_most(wide(2 * repeats_ * side->reach()), side->core)));
    }
  }

  static Span core_of(Block& block, const Side& side, const Expr& number) {
    if (!side.dimension) return {wide(0), wide(1)};
    const Expr first = let(block, side.name("_first"), number % side.tiles * side.core);
    return {first, let(block, side.name("_end"), minimum(first + side.core, side.trips))};
  }

  /// What must be known of a level that has `left` steps to come.
  static Span widened(const Side& side, const Span& core, const Expr& left) {
    return {maximum(core.first - left * side.before, side.first), minimum(core.end + left * side.after, side.end)};
  }

  Block run_tile(const Expr& tile, const Expr& ring) {
    Block block;
    core_x_ = core_of(block, x_, tile);
    core_y_ = core_of(block, y_, tile / x_.tiles);
    core_z_ = core_of(block, z_, tile / (x_.tiles * y_.tiles));
    const Span row = widened(x_, core_x_, wide(repeats_));
    copied_ = {let(block, "copied_first", row.first), let(block, "copied_end", row.end)};
    computed_ = {let(block, "computed_first", maximum(copied_.first, wide(0))),
                 let(block, "computed_end", minimum(copied_.end, x_.trips))};
    ring_origin_ =
        let(block, "ring", ring + margin() - computed_.first - (core_y_.first - repeats_ * y_.before) * pitch_);
    const Expr first = core_z_.first - repeats_ * z_.before, end = core_z_.end + repeats_ * z_.after;
    block.push_back(count_up("front", first, end, wide(1), [&](const Expr& front) {
      return Block{count_up("level", wide(0), wide(repeats_ + 1), wide(1),
                            [&](const Expr& level) { return run_plane(front, level); })};
    }));
    return block;
  }

  /// The subscript in the rings of the plane's cell (0, 0).
  Expr plane_at(const Expr& level, const Expr& z) const {
    return ring_origin_ + (level * ring_planes() + (z + z_.before * ring_planes()) % ring_planes()) * plane_size_;
  }

  Block run_plane(const Expr& front, const Expr& level) const {
    Block block, work;
    const Expr z = let(block, "plane", front - level * z_.after), left = wide(repeats_) - level;
    const Span planes = widened(z_, core_z_, left), rows = widened(y_, core_y_, left);
    const Expr own = let(work, "own", plane_at(level, z));
    std::vector<Expr> earlier;
    for (int dz = -z_.before; dz <= z_.after; ++dz)
      earlier.push_back(let(work, "earlier", plane_at(level - 1, z + dz)));
    const auto run_row = [&](const Expr& y) {
      Block body;
      const Expr in_ring = let(body, "in_ring", own + y * pitch_);
      const Expr in_array = let(body, "in_array", stencil_.origin + z * z_.stride + y * y_.stride);
      const auto is_inside = [](const Side& side, const Expr& at) {
        return both(at_most(wide(0), at), less(at, side.trips));
      };
      Block step = compute_row(in_ring, earlier, y, z);
      step.push_back(
          If{equals(level, wide(repeats_)), {store_row(in_ring, in_array)}, copy_ends(level, in_ring, in_array)});
      body.push_back(If{both(less(wide(0), level), both(is_inside(y_, y), is_inside(z_, z))), std::move(step),
                        copy_row(level, in_ring, in_array)});
      return body;
    };
    append(work, y_.dimension ? Block{count_up("row", rows.first, rows.end, wide(1), run_row)} : run_row(wide(0)));
    append_if(block, both(at_most(planes.first, z), less(z, planes.end)), std::move(work));
    return block;
  }

  Block compute_row(const Expr& in_ring, const std::vector<Expr>& earlier, const Expr& y, const Expr& z) const {
    Block block, body;
    for (const auto& [side, steps] : {std::pair{&z_, z}, std::pair{&y_, y}}) {
      if (side->dimension)
        block.push_back(Declare{side->dimension->axis.counter, side->dimension->axis.counter_at(as_index(steps))});
    }
    const Axis& axis = x_.dimension->axis;
    // Compilers follow a counter through a widening cast, but not through a change of sign.
    const bool is_wide = plan::size_of(axis.counter->type.scalar) == 8;
    const Axis row = is_wide ? make_axis(variable("cell", Scalar::I64), wide(0), axis.trips) : axis;
    const Expr x = as_wide(ref(row.counter)) - as_wide(row.begin);
    if (is_wide) body.push_back(Declare{axis.counter, axis.counter_at(as_index(x))});
    for (const Tap& tap : stencil_.taps) {
      const int dy = y_.dimension ? tap.offset[1] : 0, dz = z_.dimension ? tap.offset[stencil_.rank() - 1] : 0;
      body.push_back(Declare{tap.var, load(rings_, earlier[z_.before + dz] + (y + dy) * pitch_ + x + tap.offset[0])});
    }
    append(body, stencil_.body);
    body.push_back(Store{rings_, in_ring + x, ref(stencil_.result), {}});
    For loop = row.loop(std::move(body));
    loop.begin = let(block, "row_first", row.counter_at(as_index(computed_.first)));
    loop.end = let(block, "row_end", row.counter_at(as_index(computed_.end)));
    loop.run = For::Run::Simd;
    block.push_back(std::move(loop));
    return block;
  }

  Stmt store_row(const Expr& in_ring, const Expr& in_array) const {
    const auto store = [&](const Expr& x) {
      return Block{Store{stencil_.destination, in_array + x, load(rings_, in_ring + x), {}}};
    };
    return count_up("cell", core_x_.first, core_x_.end, wide(1), store, For::Run::Simd);
  }

  /// Even levels have the source's border, and odd ones the destination's.
  static Stmt by_parity(const Expr& level, Block even, Block odd) {
    return If{equals(level % 2, wide(0)), std::move(even), std::move(odd)};
  }

  Block copy_row(const Expr& level, const Expr& in_ring, const Expr& in_array) const {
    const Expr first = maximum(copied_.first, reach_.first - in_array),
               end = minimum(copied_.end, reach_.end - in_array);
    const auto from = [&](const ArrayRef& array) {
      const auto copy = [&](const Expr& x) { return Block{Store{rings_, in_ring + x, load(array, in_array + x), {}}}; };
      return Block{count_up("cell", first, end, wide(1), copy, For::Run::Simd)};
    };
    return {by_parity(level, from(stencil_.source), from(stencil_.destination))};
  }

  /// The border cells at both ends of a computed row.
  Block copy_ends(const Expr& level, const Expr& in_ring, const Expr& in_array) const {
    const auto copy = [&](const Expr& k) {
      Block body;
      const Expr x = let(body, "cell", select(less(k, wide(0)), k, x_.trips + k));
      const auto from = [&](const ArrayRef& array) {
        return Block{Store{rings_, in_ring + x, load(array, in_array + x), {}}};
      };
      const Expr wanted =
          both(both(at_most(copied_.first, x), less(x, copied_.end)), reach_.holds(as_index(in_array + x)));
      append_if(body, wanted, {by_parity(level, from(stencil_.source), from(stencil_.destination))});
      return body;
    };
    return {count_up("beyond", wide(-x_.before), wide(x_.after), wide(1), copy)};
  }

  const Stencil& stencil_;
  Draft draft_;
  const Reach reach_;
  const int size_;
  int repeats_ = 0;
  Side x_, y_, z_;  // along a row, across the rows of a plane, and across planes
  Expr pitch_, plane_size_;
  ArrayRef rings_;

  Span core_x_, core_y_, core_z_;
  Span copied_, computed_;  // of a row, at every level
  Expr ring_origin_;
};

}  // namespace

std::optional<Variant> time_tiles(const Domain& domain) {
  const std::optional<Stencil> stencil = find_stencil(domain);
  constexpr std::size_t most_taps = 17;  // with more, loads from the cache take longer than memory does
  if (!stencil || stencil->taps.size() > most_taps) return std::nullopt;
  return Wavefront(domain, *stencil).run();
}

}  // namespace loft::schedule::cpu
