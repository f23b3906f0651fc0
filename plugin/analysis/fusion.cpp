#include "analysis/fusion.hpp"

#include <algorithm>

#include "analysis/accesses.hpp"
#include "analysis/analysis.hpp"
#include "analysis/conflicts.hpp"
#include "analysis/facts.hpp"
#include "analysis/patterns.hpp"
#include "ir/build.hpp"
#include "ir/error.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
using namespace ir;
namespace {

/// Longer loops are limited by arithmetic, and have schedules of their own.
constexpr std::int64_t most_inner_trips = 16;

bool is_hinted(const For& loop) { return !loop.hints.tile.empty() || loop.hints.unroll || loop.hints.vectorize; }

bool has_only_short_loops(const Block& body) {
  bool only_short = !contains<While>(body);
  for_each_stmt(body, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<For>();
    if (loop && as_integer(loop->end - loop->begin).value_or(most_inner_trips + 1) > most_inner_trips)
      only_short = false;
  });
  return only_short;
}

/// The loop that ends a body, if only arithmetic comes before it.
For* inner_loop(Block& body) {
  const auto is_arithmetic = [](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    return declare && declare->value &&
           !any_node(declare->value, [](const Expr& node) { return node->op == Op::Load; });
  };
  return !body.empty() && std::all_of(body.begin(), body.end() - 1, is_arithmetic) ? body.back().as<For>() : nullptr;
}

/// Moves the work of `second` into `first`, and returns how many levels of loops now hold both, or 0 if it cannot.
/// `agree` gains the condition that their bounds are equal.
int join_loops(For& first, const For& second, Expr& agree) {
  if (first.counter->type != second.counter->type) return 0;
  for (const For* loop : {static_cast<const For*>(&first), &second}) {
    if (is_hinted(*loop) || breaks(loop->body) || !is_host(loop->begin) || !is_host(loop->end)) return 0;
  }
  for (const auto bound : {&For::begin, &For::end}) {
    if (!same(first.*bound, second.*bound)) agree = both(agree, equals(first.*bound, second.*bound));
  }
  Block body = clone(second.body, {{second.counter, ref(first.counter)}});
  if (has_only_short_loops(first.body) && has_only_short_loops(body)) {
    append(first.body, std::move(body));
    return 1;
  }
  For *own = inner_loop(first.body), *other = inner_loop(body);
  const int levels = own && other ? join_loops(*own, *other, agree) : 0;
  if (levels == 0) return 0;
  own->hints.parallel = false;
  first.body.insert(first.body.end() - 1, body.begin(), body.end() - 1);
  return levels + 1;
}

bool share_a_buffer(const For& first, const For& second) {
  const std::vector<Access> own = accesses_in(first);
  return std::ranges::any_of(accesses_in(second), [&](const Access& access) {
    const auto is_alike = [&](const Access& other) { return other.array->buffer == access.array->buffer; };
    return access.array->space == Space::Global && std::ranges::any_of(own, is_alike);
  });
}

/// Whether one loop assigns a host scalar that the other uses.
bool share_a_scalar(const Nest& first, const Nest& second) {
  return std::ranges::any_of(second.carried, [&](const Carried& carried) {
    return std::ranges::any_of(first.carried, [&](const Carried& other) { return same(other.stored, carried.stored); });
  });
}

/// Whether the launch can know which elements meet.
bool has_plain_accesses(const For& loop) {
  const Facts facts(loop);
  return std::ranges::none_of(accesses_in(loop), [&](const Access& access) {
    if (access.array->space == Space::RowOffsets || access.mode == plan::Mode::Update) return true;
    return access.array->space == Space::Global && facts.is_written(access.array) &&
           facts.depends_on_data(access.index);
  });
}

/// The claim that the outermost loops are independent, or null if one probably is not.
Expr separation(const Nest& nest, int levels) {
  const Flow flow(nest.loop);
  Expr condition = boolean(true);
  for (const FlowLoop& loop : flow.loops) {
    int depth = 0;
    for (const FlowLoop* outer = loop.parent; outer; outer = outer->parent) ++depth;
    if (depth >= levels) continue;
    const Pairs pairs = Pairs::of(loop);
    if (!find_conflicts(flow, pairs, pairs.global_accesses(flow), Evidence::Likely).empty()) return nullptr;
    condition = both(condition, operation(Op::Separate, Scalar::Bool, {}, pairs.encode(flow)));
  }
  return condition;
}

}  // namespace

std::optional<Fused> fuse(std::vector<Nest> nests) {
  if (std::ranges::any_of(nests, [](const Nest& nest) { return !nest.failures.empty(); })) return std::nullopt;
  Nest whole = std::move(nests.front());
  Expr agree = boolean(true);
  int levels = 0;
  for (auto next = nests.begin() + 1; next != nests.end(); ++next) {
    if (share_a_scalar(whole, *next) || !share_a_buffer(whole.loop, next->loop)) return std::nullopt;
    const int joined = join_loops(whole.loop, next->loop, agree);
    if (joined == 0 || (levels > 0 && joined != levels)) return std::nullopt;
    levels = joined;
    whole.carried.insert(whole.carried.end(), next->carried.begin(), next->carried.end());
  }
  if (is_integer(agree, 0)) return std::nullopt;
  if (For& loop = whole.loop; !is_integer(agree, 1)) {
    // Inner bounds may be read only if the loop has iterations.
    loop.end = ref(host_variable("end", select(both(less(loop.begin, loop.end), agree), loop.end, loop.begin)));
  }
  try {
    prepare(whole);
  } catch (const UserError&) {
    return std::nullopt;
  }
  if (!whole.failures.empty() || find_patterns(whole).has_scan() || !has_plain_accesses(whole.loop))
    return std::nullopt;
  const Expr condition = separation(whole, levels);
  if (!condition) return std::nullopt;
  return Fused{std::move(whole), condition};
}

}  // namespace loft::analysis
