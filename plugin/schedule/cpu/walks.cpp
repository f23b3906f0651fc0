#include "schedule/cpu/walks.hpp"

#include <algorithm>
#include <utility>

#include "schedule/cpu/lanes.hpp"
#include "schedule/cpu/simd.hpp"
#include "schedule/host.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::cpu {
using namespace ir;
namespace {

For stretch_of(const Domain& domain, const Axis& axis, const Expr& first, const Expr& last, Block body, Block& before) {
  For loop = axis.loop(std::move(body));
  loop.begin = let(before, axis.counter->name + "_first", axis.counter_at(as_index(first)));
  loop.end = let(before, axis.counter->name + "_last", axis.counter_at(as_index(last)));
  loop.hints = axis.hints;
  if (axis.counter == domain.nest->loop.counter) loop.at = domain.nest->loop.at;
  return loop;
}

/// Whether the body is a test on data, then code that only runs if it passes and that cannot be vectorised.
bool is_filter(const For& loop) {
  const auto* branch = loop.body.empty() ? nullptr : loop.body.back().as<If>();
  if (!branch || !branch->otherwise.empty() || !writes_memory(branch->then)) return false;
  const Block test(loop.body.begin(), loop.body.end() - 1);
  constexpr std::int64_t light = 60;
  if (writes_memory(test) || contains<Fail>(test) || keeps_a_loop(test) || weight_of(test) > light) return false;
  const auto is_in_test = [&](const Var& var) { return mentions(test, var) || uses(branch->condition, var); };
  return std::ranges::none_of(assigned_outside(loop.body), is_in_test) && analysis::find_patterns(loop).has_scan() &&
         analysis::Facts(loop).depends_on_data(branch->condition);
}

/// Lists the iterations of a batch that pass the test, without a branch to mispredict, and then runs those.
Block filtered(const For& loop) {
  constexpr std::int64_t batch = 512;
  const Scalar type = loop.counter->type.scalar;
  const If& branch = *loop.body.back().as<If>();
  const Block test(loop.body.begin(), loop.body.end() - 1);
  const Expr trips = as_wide(loop.end) - as_wide(loop.begin);
  return {count_up("batch", wide(0), trips, wide(batch), [&](const Expr& done) {
    const ArrayRef passed = private_array("passed", type, wide(batch));
    const Var count = variable("passing", Scalar::I64);
    Block block{DeclareArray{passed}, Declare{count, wide(0)}};
    For listing = loop;
    listing.begin = let(block, "batch_first", cast(type, as_wide(loop.begin) + done));
    listing.end = let(block, "batch_last", cast(type, as_wide(loop.begin) + minimum(done + batch, trips)));
    listing.body = test;
    listing.body.push_back(Store{passed, ref(count), ref(loop.counter)});
    listing.body.push_back(Assign{count, ref(count) + as_wide(branch.condition)});
    append(block, clone({std::move(listing)}));
    block.push_back(count_up("entry", wide(0), ref(count), wide(1), [&](const Expr& entry) {
      Block body{Declare{loop.counter, load(passed, entry)}};
      append(body, test);
      append(body, branch.then);
      return body;
    }));
    return block;
  })};
}

std::optional<std::vector<Expr>> hinted_sizes(const Domain& domain) {
  constexpr std::int64_t largest = std::int64_t{1} << 40;
  std::vector<Expr> sizes(domain.axes.size(), wide(1));
  sizes.back() = wide(largest);
  bool hinted = false;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const std::vector<std::int64_t>& tile = domain.axes[axis].hints.tile;
    for (std::size_t k = 0; k < tile.size() && axis + k < sizes.size(); ++k)
      sizes[axis + k] = wide(std::min(tile[k], largest));
    hinted |= !tile.empty();
  }
  return hinted ? std::optional(sizes) : std::nullopt;
}

}  // namespace

Walk in_order(Draft* draft, const Domain& domain) {
  constexpr std::int64_t widest_vector = 64;
  const Axis& axis = domain.axes[0];
  return {axis.trips, widest_vector, [draft, &domain, &axis](const Block& body, const Expr& first, const Expr& last) {
            Block block;
            For loop = stretch_of(domain, axis, first, last, body, block);
            const bool filters = draft && is_filter(loop);
            if (filters) draft->describe("the test is made for a batch at a time");
            append(block, filters ? filtered(loop) : draft ? vectorise(*draft, domain, std::move(loop)) : Block{loop});
            return block;
          }};
}

Walk in_tiles(Draft& draft, const Domain& domain, const std::vector<Expr>& sizes) {
  std::vector<Expr> counts;
  Expr items = wide(1);
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    counts.push_back(parameter(domain.axes[k].counter->name + "_tiles", ceil_div(domain.axes[k].trips, sizes[k])));
    items = items * counts.back();
  }
  const auto run_tile = [&draft, &domain, sizes, counts](Block body, Expr tile) {
    Block block;
    for (std::size_t k = sizes.size(); k-- > 0;) {
      const Axis& axis = domain.axes[k];
      const Expr first = hold(block, (k > 0 ? tile % counts[k] : tile) * sizes[k], axis.counter->name + "_offset");
      tile = tile / counts[k];
      For loop = stretch_of(domain, axis, first, minimum(first + sizes[k], axis.trips), std::move(body), block);
      body = k + 1 == sizes.size() ? vectorise(draft, domain, std::move(loop)) : Block{std::move(loop)};
    }
    append(block, std::move(body));
    return block;
  };
  return {
      parameter("tiles", items), 1, [run_tile](const Block& body, const Expr& first, const Expr& last) {
        return Block{count_up("tile", first, last, wide(1), [&](const Expr& tile) { return run_tile(body, tile); })};
      }};
}

std::optional<std::vector<Expr>> tile_sizes(const Domain& domain) {
  const auto has_position = [](const analysis::Pattern& pattern) { return pattern.position != nullptr; };
  if (domain.is_ordered() || std::ranges::any_of(domain.patterns, has_position)) return std::nullopt;
  if (auto hinted = hinted_sizes(domain)) return hinted;
  if (keeps_a_loop(domain.body)) return std::nullopt;
  const Survey survey(domain);
  const auto runs_along = [&](const Var& near, const Var& far) {
    return std::ranges::any_of(survey.accesses, [&](const analysis::Access& access) {
      return survey.distance(access, near).value_or(near_distance + 1) <= near_distance &&
             survey.distance(access, far).value_or(0) > 2 * near_distance;
    });
  };
  const Var& last = domain.axes.back().counter;
  for (std::size_t k = 0; k + 1 < domain.axes.size(); ++k) {
    if (!runs_along(domain.axes[k].counter, last) || !runs_along(last, domain.axes[k].counter)) continue;
    std::vector<Expr> sizes(domain.axes.size(), wide(1));
    sizes[k] = macro("LOFT_TILE_ROWS", tunable("tile_rows", {64, 16, 32, 128, 256}), 64);
    sizes.back() = macro("LOFT_TILE_COLUMNS", tunable("tile_columns", {32, 8, 16, 64, 128}), 32);
    for (Expr& size : sizes) size = as_wide(size);
    return sizes;
  }
  return std::nullopt;
}

}  // namespace loft::schedule::cpu
