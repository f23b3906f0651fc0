// Points are numbered along the fastest axis first, so no thread idles whatever the shape of the box. Where a thread
// takes a batch, its points lie in successive rows or planes: a warp's accesses stay side by side at any row pitch,
// and a stencil loads each row once.
#include <algorithm>
#include <utility>

#include "schedule/gpu/batch.hpp"
#include "schedule/gpu/schedules.hpp"
#include "schedule/gpu/sweep.hpp"
#include "schedule/merge.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

using Order = std::vector<std::size_t>;

Draft start(const Domain& domain, const std::string& name) {
  return {domain, name, threads_with_room(256, bytes_of(domain.patterns))};
}

std::string describe(const Domain& domain, const Order& order) {
  std::string names;
  for (const Axis& axis : domain.axes) names += (names.empty() ? "'" : ", '") + axis.counter->name + "'";
  if (order.size() == 1) return "a thread for each " + names;
  return "threads over " + names + ", neighbours along '" + domain.axes[order[0]].counter->name + "'";
}

/// For each axis, the tile size that the user asked for, or 0.
std::vector<std::int64_t> asked_tiles(const Domain& domain) {
  constexpr std::int64_t largest = 1 << 20;
  std::vector<std::int64_t> sizes(domain.axes.size());
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    const std::vector<std::int64_t>& tile = domain.axes[k].hints.tile;
    for (std::size_t n = 0; n < tile.size() && k + n < sizes.size(); ++n) sizes[k + n] = std::min(tile[n], largest);
  }
  return sizes;
}

/// Consecutive threads fill one tile, then the next.
Variant tiled(const Domain& domain, const Order& order, const std::vector<std::int64_t>& sizes) {
  Draft draft = start(domain, "tiled");
  Sweep sweep(draft, domain, false);
  const auto extent = [&](std::size_t axis) { return number(std::max<std::int64_t>(sizes[axis], 1)); };
  std::vector<Digit> digits;
  for (const std::size_t k : order) {
    const Axis& axis = domain.axes[k];
    if (sizes[k] <= 1) continue;
    digits.push_back({k, parameter(axis.counter->name + "_tile", minimum(axis.trips, wide(sizes[k]))), number(1)});
  }
  std::ranges::copy(digits_of(domain, order, extent), std::back_inserter(digits));
  sweep.by_threads(count_items(digits), [&](const Expr& item) {
    Block block;
    std::vector<Expr> steps = unravel(domain, digits, item);
    Expr inside = boolean(true);
    for (std::size_t k = 0; k < steps.size(); ++k) {
      steps[k] = hold(block, steps[k], domain.axes[k].counter->name + "_step");
      if (sizes[k] > 1) inside = both(inside, less(steps[k], as_index(domain.axes[k].trips)));
    }
    append_if(block, inside, at_point(domain, steps, sweep.body()));
    return block;
  });
  return draft.finish(describe(domain, order) + ", in the tiles that were asked for");
}

int rows_wanted(const Survey& survey) {
  const auto narrow = [](const analysis::Access& access) { return plan::size_of(access.array->element) < 4; };
  return std::ranges::all_of(survey.accesses, narrow) ? 8 : 4;
}

Variant in_rows(const Domain& domain, const Order& order, int count) {
  Draft draft = start(domain, "grid");
  Sweep sweep(draft, domain, count == 1 && order == serial_order(domain));
  const std::size_t row = order[std::min<std::size_t>(order.size() - 1, 2)];
  const Axis& axis = domain.axes[row];
  Batch batch = make_batch(domain, sweep.body(), axis, count, number(1));
  const Merged merged = merge_accesses(std::move(batch.body));
  const Expr rows = batch_constant(domain, axis, count);
  const std::vector<Digit> digits =
      digits_of(domain, order, [&](std::size_t k) { return k == row ? rows : number(1); });

  sweep.by_threads(count_items(digits), [&](const Expr& item) {
    std::vector<Expr> steps = unravel(domain, digits, item);
    if (count == 1 && merged.vectors == 0) return at_point(domain, steps, sweep.body());
    Block block;
    const Expr first = steps[row] = let(block, "first", steps[row]), trips = as_index(axis.trips);
    Expr whole = macro("LOFT_ALIGNED", merged.condition, is_integer(merged.condition, 1));
    if (count > 1) whole = both(both(whole, equals(rows, number(count))), at_most(first + count, trips));
    const For rest = count_up("step", first, minimum(first + rows, trips), number(1), [&](const Expr& step) {
      Block one;
      append(one, clone(sweep.body(), {{axis.counter, let(one, axis.counter->name, axis.counter_at(step))}}));
      return one;
    });
    append(block,
           at_point(domain, steps,
                    {If{both(whole, batch.usual), merged.block, count > 1 ? Block{rest} : clone(sweep.body())}}));
    return block;
  });
  const std::string batches = ", up to " + std::to_string(count) + " values of '" + axis.counter->name + "' each";
  return draft.finish(describe(domain, order) + (count > 1 ? batches : ""));
}

}  // namespace

Variant grid(const Domain& domain) {
  const Survey survey(domain);
  const Order order = survey.fastest_first();
  const std::vector<std::int64_t> tiles = asked_tiles(domain);
  if (order.size() == 1) return stream(domain);
  if (std::ranges::max(tiles) > 0) return tiled(domain, order, tiles);
  return in_rows(domain, order, batch_size(domain, domain.body, rows_wanted(survey)));
}

Variant plain(const Domain& domain, bool checking) {
  Draft draft = start(domain, "plain");
  Sweep sweep(draft, domain, !checking, false);
  const std::vector<Digit> digits = digits_of(domain, serial_order(domain));
  const Expr items = count_items(digits);
  sweep.by_threads(items, [&](const Expr& item) {
    return at_point(domain, unravel(domain, digits, checking ? as_index(items) - 1 - item : item), sweep.body());
  });
  return draft.finish(describe(domain, serial_order(domain)) + (checking ? ", backwards" : ""));
}

}  // namespace loft::schedule::gpu
