#include "schedule/gpu/fold.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

/// A team combines in two rounds: a few threads take a run of this many each, then one thread takes the runs. That
/// needs fewer barriers than a binary tree, and keeps all but a warp or two out of the arithmetic.
constexpr int fan_in = 16;

StateArrays shared_state(Draft& draft, const Fold& fold, const std::string& suffix, const Expr& size) {
  StateArrays result;
  for (const Var& var : fold.state) {
    result.arrays.push_back(draft.shared(var->name + suffix, var->type.scalar, size));
    result.types.push_back(var->type.scalar);
  }
  return result;
}

/// `count` entries of shared memory, `spacing` apart.
struct Row {
  StateArrays arrays;
  Expr first, count, spacing;
};

/// Sets the state to the combination of a row. If `scans`, each entry becomes the combination of those before it.
Block fold_row(const Fold& fold, Row row, bool scans) {
  Block block;
  row.first = let(block, "first_part", row.first);
  assign(block, fold.state, scans ? fold.start : row.arrays.load(row.first));
  block.push_back(count_up("k", number(scans ? 0 : 1), row.count, number(1), [&](const Expr& k) {
    Block body;
    State next = row.arrays.load(row.first + k * row.spacing);
    if (scans) {
      next = values_of(fold.declare(body, "_next", next));
      row.arrays.store(body, row.first + k * row.spacing, values_of(fold.state));
    }
    fold.combine(body, fold.state, values_of(fold.state), next);
    return body;
  }));
  return block;
}

/// The shared memory of one combination. Each array is written only after a barrier that follows its last reading,
/// so a loop may repeat the combination.
struct Rounds {
  StateArrays parts, runs, teams;  // an entry for each thread, run and team
  Expr own_run, own_team;
};

Rounds combine_in_rounds(Block& block, Draft& draft, const Fold& fold, const Team& team, bool scans) {
  const bool whole = same(team.size, draft.threads());
  const Expr thread = thread_index(), spacing = team.spacing;
  const Expr run = whole ? number(fan_in) : team.size / ((team.size + (fan_in - 1)) / fan_in);
  const Expr runs = draft.threads() / run, teams = draft.threads() / team.size;
  // Members, runs and teams are all laid out alike: `spacing` unrelated ones side by side.
  const auto widened = [&](const Expr& index, const Expr& by) {
    return index / spacing * by * spacing + index % spacing;
  };
  const auto narrowed = [&](const Expr& by) { return thread / spacing / by * spacing + thread % spacing; };
  const Rounds rounds{shared_state(draft, fold, "_parts", draft.threads()), shared_state(draft, fold, "_runs", runs),
                      shared_state(draft, fold, "_all", teams), narrowed(run), whole ? number(0) : narrowed(team.size)};
  rounds.parts.store(block, thread, values_of(fold.state));
  block.push_back(Barrier{});

  Block first = fold_row(fold, {rounds.parts, widened(thread, run), run, spacing}, scans);
  rounds.runs.store(first, thread, values_of(fold.state));
  append_if(block, less(thread, runs), std::move(first));
  block.push_back(Barrier{});

  const Expr each = team.size / run, taker = whole ? number(0) : thread;
  Block second = fold_row(fold, {rounds.runs, widened(taker, each), each, spacing}, scans);
  rounds.teams.store(second, taker, values_of(fold.state));
  append_if(block, less(thread, teams), std::move(second));
  block.push_back(Barrier{});
  return rounds;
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
  constexpr unsigned budget = 12 << 10;  // of the 32 KiB that every device has; runs and schedules use the rest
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

Team whole_group(const Draft& draft) { return {draft.threads(), number(1)}; }

void reduce_team(Block& block, Draft& draft, const Fold& fold, const Team& team) {
  const Rounds rounds = combine_in_rounds(block, draft, fold, team, false);
  assign(block, fold.state, rounds.teams.load(rounds.own_team));
}

State scan_team(Block& block, Draft& draft, const Fold& fold, const Team& team) {
  const Rounds rounds = combine_in_rounds(block, draft, fold, team, true);
  fold.combine(block, fold.state, rounds.runs.load(rounds.own_run), rounds.parts.load(thread_index()));
  return values_of(fold.declare(block, "_total", rounds.teams.load(rounds.own_team)));
}

void reduce_parts(Block& block, Draft& draft, const Fold& fold, const StateArrays& parts, const Expr& count) {
  const Expr each = let(block, "each", ceil_div(count, draft.threads()));
  const Expr first = thread_index() * each;
  assign(block, fold.state, fold.start);
  For loop = count_up("k", first, minimum(first + each, count), number(1), [&](const Expr& k) {
    Block body;
    fold.combine(body, fold.state, values_of(fold.state), parts.load(k));
    return body;
  });
  loop.hints.unroll = 4;
  block.push_back(std::move(loop));
  reduce_team(block, draft, fold, whole_group(draft));
}

}  // namespace loft::schedule::gpu
