#include "schedule/gpu/batch.hpp"

#include <algorithm>
#include <utility>

#include "ir/simplify.hpp"
#include "schedule/gpu/draft.hpp"
#include "schedule/interior.hpp"
#include "schedule/support.hpp"
#include "schedule/unroll.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

constexpr std::int64_t most_weight = 800;
constexpr std::int64_t most_copies = 16;

std::int64_t asked_for(const Domain& domain) {
  std::int64_t asked = 0;
  for (const Axis& axis : domain.axes) asked = std::max({asked, axis.hints.unroll, axis.hints.vectorize});
  return std::min(asked, most_copies);
}

/// Whether every point runs the same long loops, and only reads in them.
bool has_even_loops(const Block& body) {
  const analysis::Facts facts(once(body));
  bool even = !contains<While>(body);
  for_each_stmt(body, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<For>();
    if (!loop || !has_long_loop(stmt)) return;
    even = even && !breaks(loop->body) && !writes_memory(loop->body) && is_host(facts.expand(loop->begin)) &&
           is_host(facts.expand(loop->end));
  });
  return even;
}

/// Whether each point goes through memory of its own in a long loop. More of that at once would overflow the cache.
bool walks_own_rows(const Domain& domain) {
  if (!has_long_loop(domain.body)) return false;
  const Survey survey(domain);
  const Var& fastest = domain.axes[survey.fastest_first().front()].counter;
  return std::ranges::any_of(survey.accesses, [&](const analysis::Access& access) {
    return access.loops.size() > domain.axes.size() && survey.distance(access, fastest) > near_distance;
  });
}

/// Takes out what only the points at the edges need, and gives the condition that the point is none of them.
Expr assume_interior(const Domain& domain, Block& body) {
  Expr inside = boolean(true);
  for (const Axis& axis : domain.axes) {
    std::optional<Interior> interior = find_interior(body, axis.counter);
    if (!interior) continue;
    inside = both(inside, interior->holds(axis.counter));
    body = std::move(interior->body);
    simplify(body);
  }
  return inside;
}

/// Replaces a branch on the counters by its heavier arm, and gives the condition for that arm.
Expr assume_usual_arm(const Domain& domain, Block& body) {
  const analysis::Facts facts(once(body));
  for (auto stmt = body.begin(); stmt != body.end(); ++stmt) {
    auto* branch = stmt->as<If>();
    const Expr condition = branch ? facts.expand(branch->condition) : nullptr;
    // A condition that stood under no other is safe to evaluate early.
    if (!condition || is_host(condition) || !depends_only_on(condition, domain.counters())) continue;
    const bool then = weight_of(branch->then) >= weight_of(branch->otherwise);
    Block arm = then ? branch->then : branch->otherwise;
    if ((condition->op == Op::Eq && then) || 2 * weight_of(arm) < weight_of(body) - weight_of({If{condition}}))
      continue;
    body.insert(body.erase(stmt), arm.begin(), arm.end());
    return then ? condition : negation(condition);
  }
  return boolean(true);
}

}  // namespace

bool is_batch_asked_for(const Domain& domain) { return asked_for(domain) > 0; }

int batch_size(const Domain& domain, const Block& body, int wanted) {
  if (contains<DeclareArray>(body)) return 1;
  if (is_batch_asked_for(domain)) return int(asked_for(domain));
  if (!has_even_loops(body) || walks_own_rows(domain)) return 1;
  Block inner = body;
  assume_interior(domain, inner);
  const std::int64_t weight = weight_of(inner);
  while (wanted > 1 && wanted * weight > most_weight) wanted /= 2;
  return wanted;
}

Batch make_batch(const Domain& domain, Block body, const Axis& axis, int count, const Expr& step) {
  Expr guard = boolean(true);
  if (count > 1) {
    guard = assume_interior(domain, body);
    guard = both(guard, assume_usual_arm(domain, body));
  }
  const std::vector<Substitution> copies = successive(axis.counter, ref(axis.counter), count, step);
  Expr usual = boolean(true);
  for (const Substitution& copy : copies) usual = both(usual, substitute(guard, copy));
  return {jam(body, copies), usual};
}

Expr batch_constant(const Domain& domain, const Axis& axis, int count) {
  if (count == 1 || is_batch_asked_for(domain)) return number(count);
  const Expr enough =
      both(at_most(device_threads() * count / 2, domain.points()), at_most(wide(4 * count), axis.trips));
  const Expr wanted = both(equals(tunable("batch", {1, 0}), wide(1)), enough);
  return macro("LOFT_BATCH", select(wanted, wide(count), wide(1)), count);
}

}  // namespace loft::schedule::gpu
