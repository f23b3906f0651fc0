#include "schedule/gpu/flatten.hpp"

#include <algorithm>
#include <utility>

#include "ir/simplify.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

bool has_hints(const Axis& axis) { return !axis.hints.tile.empty() || axis.hints.unroll || axis.hints.vectorize; }

/// The trips of an axis as the user's own loop states them, so that they compare with strides.
std::optional<analysis::Polynomial> stated_trips(const Domain& domain, const Axis& axis, const analysis::Facts& facts) {
  for (const For* loop : analysis::loops_in(domain.nest->loop)) {
    if (loop->counter != axis.counter || !is_host(loop->begin) || !is_host(loop->end)) continue;
    return facts.polynomial(loop->end) - facts.polynomial(loop->begin);
  }
  return std::nullopt;
}

void rewrite_subscripts(Block& block, const std::function<Expr(const Expr&)>& replace) {
  rewrite(block,
          [&](const Expr& node) { return is_global_load(node) ? rebuild(node, {replace(node->operands[0])}) : node; });
  edit_each_stmt(block, [&](Stmt& stmt) {
    if (auto* store = stmt.as<Store>()) store->index = replace(store->index);
    if (auto* atomic = stmt.as<Atomic>()) atomic->index = replace(atomic->index);
  });
}

/// The domain with its two fastest axes joined.
std::optional<Domain> join_fastest(Domain domain) {
  const Survey survey(domain);
  const std::vector<std::size_t> order = survey.fastest_first();
  const Axis fast = domain.axes[order[0]], slow = domain.axes[order[1]];
  const bool keeps_order = order[0] == order[1] + 1;
  const auto has_position = [](const analysis::Pattern& pattern) {
    return pattern.kind != analysis::Pattern::Kind::Fold;
  };
  if (!keeps_order && (domain.is_ordered() || std::ranges::any_of(domain.patterns, has_position))) return std::nullopt;
  const auto width = stated_trips(domain, fast, survey.facts);
  if (!width) return std::nullopt;

  // The joined axis takes the place of the slow one.
  const Var flat = variable(slow.counter->name + "_" + fast.counter->name, Scalar::Index);
  rewrite_subscripts(domain.body, [&](const Expr& index) {
    const auto step = survey.facts.literal_stride(index, fast.counter);
    if (!step || *step == 0 || survey.facts.stride(index, slow.counter) != *width * *step) return index;
    const Expr first = substitute(survey.facts.expand(index), {{fast.counter, fast.begin}, {slow.counter, slow.begin}});
    return ref(flat) * *step + as_index(first);
  });
  simplify(domain.body);
  if (uses(domain.body, fast.counter) || uses(domain.body, slow.counter)) return std::nullopt;
  domain.axes[order[1]] = {flat, number(0), ref(host_variable(flat->name + "_trips", slow.trips * fast.trips))};
  domain.axes.erase(domain.axes.begin() + order[0]);
  return domain;
}

}  // namespace

Domain flatten(Domain domain) {
  if (std::ranges::any_of(domain.axes, has_hints)) return domain;
  while (domain.axes.size() > 1) {
    auto joined = join_fastest(domain);
    if (!joined) break;
    domain = std::move(*joined);
  }
  return domain;
}

}  // namespace loft::schedule::gpu
