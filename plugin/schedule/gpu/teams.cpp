// Where the inner loops walk through memory, as along the rows of a matrix, a team is neighbouring threads. Where the
// points do, as across its columns, neighbouring threads take neighbouring points, and teams serve only to fill the
// device. The size of a team is chosen at launch.
#include <algorithm>
#include <utility>

#include "schedule/gpu/distribute.hpp"
#include "schedule/gpu/schedules.hpp"
#include "schedule/gpu/shared_loops.hpp"
#include "schedule/gpu/sweep.hpp"
#include "schedule/promote.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

constexpr int warp = 32;

/// A guess at the trips of a loop, as a host i64.
Expr typical_trips(const For& loop, const Domain& domain, const Survey& survey) {
  Substitution middle;
  for (const Axis& axis : domain.axes) middle[axis.counter] = axis.counter_at(as_index(axis.trips / 2));
  Expr span = substitute(as_wide(survey.facts.expand(loop.end)) - as_wide(survey.facts.expand(loop.begin)), middle);
  if (is_host(span)) return span;
  // Rows whose bounds come from memory usually share out an array between them.
  for (const analysis::Access& access : survey.accesses) {
    const bool walks = access.is_inside(loop.counter) && survey.facts.literal_stride(access.index, loop.counter) == 1;
    if (walks && !access.array->buffer->parent) return reachable_elements(access.array) / domain.points();
  }
  return wide(2 * warp);
}

/// Whether fewer accesses are scattered when neighbouring threads share a loop than when they take a point each.
bool prefers_rows(const std::vector<For>& loops, const Survey& survey, const Var& fastest) {
  int balance = 0;
  for (const analysis::Access& access : survey.accesses) {
    for (const For& loop : loops) {
      if (!access.is_inside(loop.counter)) continue;
      const auto scattered = [&](const Var& counter) { return survey.distance(access, counter) > near_distance; };
      const bool moves_with_point =
          survey.facts.varies(loop.begin, fastest) && survey.facts.depends_on_data(loop.begin);
      balance += int(scattered(fastest) || moves_with_point) - int(scattered(loop.counter));
    }
  }
  return balance > 0;
}

bool is_heavy(const For& loop) {
  constexpr std::int64_t light = 60;
  return weight_of(loop.body) > light;
}

Expr team_size(const Expr& trips, const Expr& points, const Expr& threads, bool rows, bool heavy) {
  Expr to_fill = minimum(device_threads() / points, trips / (rows ? 2 : 8));
  // Where arithmetic is the limit, several waves of groups even out the multiprocessors' work.
  if (heavy) to_fill = maximum(to_fill, minimum(device_threads() * 4 / points, trips / 128));
  // Along a row, members should have a few elements each, and many before a team outgrows a warp.
  const Expr wanted = rows ? maximum(to_fill, maximum(minimum(trips / 4, wide(warp)), trips / warp)) : to_fill;
  // Across columns, enough points must stay side by side to fill memory sectors.
  const Expr most = rows ? threads : threads / minimum(points, wide(warp / 2));
  return power_of_two_below(minimum(wanted * tunable("team_quarters", {4, 1, 2, 8, 16}) / 4, most), 1024);
}

}  // namespace

std::optional<Variant> teams(const Domain& whole) {
  SharedLoops shared = find_shared_loops(whole);
  const auto is_brief = [](const For& loop) { return literal_trips(loop).value_or(warp) < warp; };
  if (std::ranges::all_of(shared.loops, is_brief)) return std::nullopt;
  Domain domain = whole;
  domain.body = std::move(shared.body);
  domain.condition = both(domain.condition, shared.condition);
  for (Stmt& stmt : domain.body) {
    // An interchange may have left an element to be promoted.
    if (auto* loop = stmt.as<For>(); loop && promote_elements(loop->body))
      domain.condition = both(domain.condition, disjoint());
  }

  const Survey survey(domain);
  const std::vector<std::size_t> order = survey.fastest_first();
  const bool rows = prefers_rows(shared.loops, survey, domain.axes[order[0]].counter);
  Expr trips = wide(0);
  std::string names;
  for (const For& loop : shared.loops) {
    trips = maximum(trips, typical_trips(loop, domain, survey));
    if (const std::string name = "'" + loop.counter->name + "'"; !names.ends_with(name))
      names += (names.empty() ? "" : ", ") + name;
  }

  // A few points need the largest groups, since a team lies within one.
  const Expr few = less(domain.points(), operation(Op::Units, Scalar::I64) * 2);
  Draft draft(domain, "teams", threads_with_room(1024, 2 * shared.bytes + bytes_of(domain.patterns)),
              select(few, wide(1024), wide(rows ? 256 : 512)));
  const Expr size = parameter("team", team_size(parameter("trips", trips), domain.points(), as_wide(draft.threads()),
                                                rows, std::ranges::any_of(shared.loops, is_heavy)));
  draft.require(less(wide(1), size));
  const Expr members = macro("LOFT_TEAM", size, 16), teams = draft.threads() / members;
  const Team team{members, rows ? number(1) : teams};

  Sweep sweep(draft, domain, order == serial_order(domain));
  const std::vector<Digit> digits = digits_of(domain, order);
  const Expr items = count_items(digits);
  Block work;
  const Var tile = variable("tile", Scalar::Index);
  const Expr item = let(work, "item", ref(tile) + (rows ? thread_index() / members : thread_index() % teams));
  const auto shares = distribute(draft, team, at_point(domain, unravel(domain, digits, item), sweep.body()),
                                 less(item, as_index(items)));
  if (!shares) return std::nullopt;
  append(work, *shares);
  sweep.by_groups(items, teams, [&](const Expr& first) { return clone(work, {{tile, first}}); });
  return draft.finish("a team of threads for each '" + domain.axes.back().counter->name + "', which shares " + names);
}

}  // namespace loft::schedule::gpu
