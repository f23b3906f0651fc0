// A group takes a tile of consecutive points. A whole tile runs the interleaved batch; any other, and any tile of
// arrays that are not aligned, runs a plain loop.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "schedule/gpu/batch.hpp"
#include "schedule/gpu/schedules.hpp"
#include "schedule/gpu/stage_stores.hpp"
#include "schedule/gpu/sweep.hpp"
#include "schedule/merge.hpp"
#include "schedule/support.hpp"
#include "schedule/unroll.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

/// What a thread does in a whole tile.
struct Whole {
  Block body, flush;
  std::vector<ArrayRef> shared;
  Expr aligned = boolean(true);  // host
  Expr usual = boolean(true);    // see `Batch`
  int count = 1;
  bool adjacent = false;  // a thread's points are neighbours, and not a group's width apart
};

/// The fewest neighbouring points whose accesses fill 16 bytes, as long as the widest array keeps to a sector or two.
int points_per_vector(const Domain& domain) {
  const Survey survey(domain);
  std::int64_t points = 1, widest = 1;
  for (const analysis::Access& access : survey.accesses) {
    const std::int64_t stride = survey.facts.literal_stride(access.index, domain.axes[0].counter).value_or(0);
    const std::int64_t bytes = std::abs(stride) * plan::size_of(access.array->element);
    points = std::max(points, 16 / std::gcd(bytes, std::int64_t(16)));
    widest = std::max(widest, bytes);
  }
  const std::int64_t most_bytes = std::has_single_bit(std::uint64_t(widest)) ? 32 : 64;
  while (points > 1 && points * widest > most_bytes) points /= 2;
  return int(points);
}

/// Expands the short loops that step through an array, as over the lanes of a vector.
Block with_members_expanded(Block body) {
  constexpr std::int64_t most_weight = 600;
  expand_loops(body, [](const For& loop) {
    const analysis::Facts facts(loop);
    const auto steps = [&](const analysis::Access& access) {
      return access.array->space == Space::Global && facts.literal_stride(access.index, loop.counter) == 1;
    };
    return *literal_trips(loop) * weight_of(loop.body) <= most_weight &&
           std::ranges::any_of(analysis::accesses_in(loop), steps);
  });
  return body;
}

/// Whether scalar accesses are left that neighbouring threads should have made side by side.
bool leaves_gaps(const Block& body, const Axis& axis) {
  const For loop = axis.loop(body);
  const analysis::Facts facts(loop);
  int balance = 0;
  for (const analysis::Access& access : analysis::accesses_in(loop)) {
    if (access.array->space != Space::Global || facts.literal_stride(access.index, axis.counter).value_or(0) == 0)
      continue;
    if (access.lanes == 1 && (access.writes() || access.loops.size() > 1)) return true;
    balance += access.lanes == 1 ? -1 : access.lanes;
  }
  return balance < 0;
}

std::optional<Whole> adjacent_points(const Domain& domain, const Block& body, const Expr& first, const Expr& threads) {
  const Axis& axis = domain.axes[0];
  if (has_long_loop(body)) return std::nullopt;
  const Block expanded = with_members_expanded(body);
  Whole whole{.count = batch_size(domain, expanded, points_per_vector(domain)), .adjacent = true};
  if (!std::has_single_bit(unsigned(whole.count))) return std::nullopt;
  Merged merged = merge_accesses(jam(expanded, successive(axis.counter, ref(axis.counter), whole.count, number(1))),
                                 {axis.counter, whole.count});
  whole.body = std::move(merged.block);
  StagedStores staged =
      stage_stores(whole.body, axis.counter, axis.counter_at(first), whole.count, threads, whole.shared);
  whole.flush = std::move(staged.flush);
  whole.aligned = both(merged.condition, staged.condition);
  if (merged.vectors == 0 && whole.flush.empty()) return std::nullopt;
  if (whole.count > 1 && leaves_gaps(whole.body, axis)) return std::nullopt;
  return whole;
}

Whole spaced_points(const Domain& domain, const Block& body, const Expr& threads) {
  const int count = batch_size(domain, body, 4);
  Batch batch = make_batch(domain, body, domain.axes[0], count, threads);
  Merged merged = merge_accesses(std::move(batch.body));
  if (count == 1 && merged.vectors == 0) return {};
  return {.body = std::move(merged.block), .aligned = merged.condition, .usual = batch.usual, .count = count};
}

class Streamer {
 public:
  explicit Streamer(const Domain& domain)
      : domain_(domain),
        axis_(domain.axes[0]),
        draft_(domain, "stream", threads_with_room(256, bytes_of(domain.patterns))),
        sweep_(draft_, domain, true) {}

  Variant run() {
    const Expr& threads = draft_.threads();
    auto adjacent = adjacent_points(domain_, sweep_.body(), ref(first_), threads);
    if (adjacent && !adjacent->shared.empty() && contains<Atomic>(domain_.body)) adjacent.reset();  // no room for both
    whole_ = adjacent ? std::move(*adjacent) : spaced_points(domain_, sweep_.body(), threads);
    if (whole_.body.empty()) return one_point_each();

    batch_ = whole_.adjacent ? number(whole_.count) : batch_constant(domain_, axis_, whole_.count);
    // Tiles begin where the counter is a multiple of the batch, so that aligned arrays give aligned vectors.
    const Expr remainder = binary(Op::BitAnd, as_wide(axis_.begin), wide(whole_.adjacent ? whole_.count - 1 : 0));
    skew_ = parameter("skew", remainder);
    sweep_.by_groups(parameter("span", axis_.trips + skew_), threads * batch_,
                     [this](const Expr& tile) { return run_tile(tile); });
    return draft_.finish(description());
  }

 private:
  Variant one_point_each() {
    sweep_.by_threads(axis_.trips, [this](const Expr& item) { return at_point(domain_, {item}, sweep_.body()); });
    return draft_.finish("a thread for each '" + axis_.counter->name + "'");
  }

  Block run_tile(const Expr& tile) {
    const Expr first = ref(first_), trips = as_index(axis_.trips), end = first + draft_.threads() * batch_;
    const Expr own = first + thread_index() * (whole_.adjacent ? whole_.count : 1);
    // Where each point is a vector itself, those at the ends of the range stay vectors.
    const auto single = whole_.adjacent && whole_.count > 1 ? as_whole_vectors(sweep_.body(), 4) : std::nullopt;
    const Expr wanted = single ? both(whole_.aligned, single->condition) : whole_.aligned;
    const Expr aligned = macro("LOFT_ALIGNED", wanted, is_integer(wanted, 1));
    const Block point = single ? Block{If{aligned, single->block, sweep_.body()}} : sweep_.body();
    Expr fits = both(aligned, equals(batch_, number(whole_.count)));
    if (!is_integer(skew_, 0)) fits = both(fits, at_most(number(0), first));

    const Expr begin = is_integer(skew_, 0) ? first : maximum(first, number(0));
    const For rest = count_up("step", begin + thread_index(), minimum(end, trips), draft_.threads(),
                              [&](const Expr& step) { return at_point(domain_, {step}, point); });
    Block block{Declare{first_, tile - as_index(skew_)}};
    const Expr counter = let(block, axis_.counter->name, axis_.counter_at(own));
    // Spaced points belong to the same thread either way, so each thread decides for itself.
    const Expr inside =
        whole_.adjacent ? at_most(end, trips) : less(own + draft_.threads() * (whole_.count - 1), trips);
    fits = both(both(fits, inside), substitute(whole_.usual, {{axis_.counter, counter}}));
    const Expr is_whole = hold(block, fits, "whole");
    block.push_back(If{is_whole, clone(whole_.body, {{axis_.counter, counter}}), {rest}});
    if (whole_.flush.empty()) return block;
    for (const ArrayRef& array : whole_.shared) draft_.declare(array);
    append(block, {Barrier{}, If{is_whole, whole_.flush, {}}, Barrier{}});
    return block;
  }

  std::string description() const {
    const std::string name = "'" + axis_.counter->name + "'";
    if (!whole_.adjacent) return "a thread for up to " + std::to_string(whole_.count) + " values of " + name;
    return (whole_.count == 1 ? "a thread for each "
                              : "a thread for " + std::to_string(whole_.count) + " neighbouring ") +
           name + (whole_.flush.empty() ? ", with vector accesses" : ", storing through shared memory");
  }

  const Domain& domain_;
  const Axis& axis_;
  Draft draft_;
  Sweep sweep_;
  Var first_ = variable("first", Scalar::Index);  // the steps to the tile's first point, which may be negative
  Whole whole_;
  Expr batch_, skew_;
};

}  // namespace

Variant stream(const Domain& domain) { return Streamer(domain).run(); }

}  // namespace loft::schedule::gpu
