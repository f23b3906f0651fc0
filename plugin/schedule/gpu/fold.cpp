#include "schedule/gpu/fold.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

/// A group combines in two rounds: one thread in this many takes its neighbours, then all take those threads.
/// That needs fewer barriers than a binary tree, and none in a loop.
constexpr int fan_in = 16;

StateArrays shared_state(Draft& draft, const Fold& fold, const std::string& suffix, const Expr& size) {
  StateArrays result;
  for (const Var& var : fold.state) {
    result.arrays.push_back(draft.shared(var->name + suffix, var->type.scalar, size));
    result.types.push_back(var->type.scalar);
  }
  return result;
}

/// Appends the loop that combines `parts[at(k)]` into the state.
void fold_range(Block& block, const Fold& fold, const StateArrays& parts, const Expr& begin, const Expr& end,
                const Expr& step, const std::function<Expr(const Expr&)>& at) {
  const auto step_at = [&](const Expr& k) {
    Block body;
    fold.combine(body, fold.state, values_of(fold.state), parts.load(at(k)));
    return body;
  };
  block.push_back(count_up("k", begin, end, step, step_at));
}

}  // namespace

int bytes_of(const std::vector<analysis::Pattern>& patterns) {
  int bytes = 0;
  for (const analysis::Pattern& pattern : patterns) {
    for (const Var& var : pattern.state) bytes += plan::size_of(var->type.scalar);
  }
  return bytes;
}

int threads_with_room(int wanted, int bytes) {
  constexpr unsigned budget = 12 << 10;  // of the 32 KiB that every device has; schedules use the rest
  return std::clamp(int(std::bit_floor(budget / std::max(bytes, 1))), fan_in, wanted);
}

StateArrays scratch_state(Draft& draft, const Fold& fold, const std::string& suffix, const Expr& count) {
  StateArrays result;
  for (const Var& var : fold.state) {
    const Scalar type = var->type.scalar;
    result.arrays.push_back(draft.scratch(var->name + suffix, type == Scalar::Index ? Scalar::I64 : type, count));
    result.types.push_back(type);
  }
  return result;
}

Expr Team::member() const {
  const Expr along = thread_index() / spacing;
  return along % size;
}

void reduce_team(Block& block, Draft& draft, const Fold& fold, const Team& team) {
  const StateArrays parts = shared_state(draft, fold, "_parts", draft.threads());
  const bool whole = same(team.size, draft.threads());
  const Expr thread = thread_index(), member = whole ? thread : team.member();
  const Expr run = whole ? number(fan_in) : minimum(team.size, number(fan_in));
  parts.store(block, thread, values_of(fold.state));
  block.push_back(Barrier{});

  Block leader;
  fold_range(leader, fold, parts, number(1), run, number(1), [&](const Expr& k) { return thread + k * team.spacing; });
  parts.store(leader, thread, values_of(fold.state));
  append_if(block, equals(member % run, number(0)), std::move(leader));
  block.push_back(Barrier{});

  const Expr first = let(block, "first_member", thread - member * team.spacing);
  assign(block, fold.state, parts.load(first));
  fold_range(block, fold, parts, run, team.size, run, [&](const Expr& k) { return first + k * team.spacing; });
  block.push_back(Barrier{});
}

void reduce_group(Block& block, Draft& draft, const Fold& fold) {
  reduce_team(block, draft, fold, {draft.threads(), number(1)});
}

void reduce_parts(Block& block, Draft& draft, const Fold& fold, const StateArrays& parts, const Expr& count) {
  const Expr each = let(block, "each", ceil_div(count, draft.threads()));
  const Expr first = thread_index() * each;
  assign(block, fold.state, fold.start);
  fold_range(block, fold, parts, first, minimum(first + each, count), number(1), [](const Expr& k) { return k; });
  reduce_group(block, draft, fold);
}

State scan_group(Block& block, Draft& draft, const Fold& fold) {
  const Expr thread = thread_index(), runs = draft.threads() / fan_in;
  const StateArrays parts = shared_state(draft, fold, "_parts", draft.threads());
  const StateArrays totals = shared_state(draft, fold, "_runs", runs);
  parts.store(block, thread, values_of(fold.state));
  block.push_back(Barrier{});

  Block leader;
  const std::vector<Var> sum = fold.declare(leader, "_run", fold.start);
  leader.push_back(count_up("k", number(0), number(fan_in), number(1), [&](const Expr& k) {
    Block body;
    const State next = values_of(fold.declare(body, "_next", parts.load(thread + k)));
    parts.store(body, thread + k, values_of(sum));
    fold.combine(body, sum, values_of(sum), next);
    return body;
  }));
  totals.store(leader, thread / fan_in, values_of(sum));
  append_if(block, equals(thread % fan_in, number(0)), std::move(leader));
  block.push_back(Barrier{});

  const std::vector<Var> total = fold.declare(block, "_total", fold.start);
  block.push_back(count_up("k", number(0), runs, number(1), [&](const Expr& k) {
    Block body, own;
    assign(own, fold.state, values_of(total));
    append_if(body, equals(k, thread / fan_in), std::move(own));
    fold.combine(body, total, values_of(total), totals.load(k));
    return body;
  }));
  fold.combine(block, fold.state, values_of(fold.state), parts.load(thread));
  return values_of(total);
}

}  // namespace loft::schedule::gpu
