// Combines the partial results of the threads of a group, through shared memory.
//
// The order is fixed and runs from left to right, so results repeat bit for bit and the operation need not commute.
// Every thread of the group must reach the code that these functions append.
#pragma once

#include <functional>
#include <vector>

#include "analysis/patterns.hpp"
#include "schedule/gpu/draft.hpp"

namespace loft::schedule::gpu {

using analysis::State;

/// Several patterns as one.
struct Fold {
  /// `before` gives the value that a variable has before its loop.
  Fold(std::vector<analysis::Pattern> parts, const std::function<ir::Expr(const ir::Var&)>& before);

  /// Sets `target` to the combination of `earlier` and `later`, either of which may be `target` itself.
  void combine(ir::Block& block, const std::vector<ir::Var>& target, State earlier, State later) const;
  /// Declares another set of variables like `state`.
  std::vector<ir::Var> declare(ir::Block& block, const std::string& suffix, const State& values) const;
  /// Declares `state` itself, at `start`.
  ir::Block declare_state() const;

  std::vector<analysis::Pattern> patterns;
  std::vector<ir::Var> state;
  State start;     // changes nothing
  State entering;  // what came before the loop
};

State values_of(const std::vector<ir::Var>& vars);
void assign(ir::Block& block, const std::vector<ir::Var>& vars, const State& values);
/// The bytes that one thread's state takes.
int bytes_of(const std::vector<analysis::Pattern>& patterns);
/// The largest group, up to `wanted`, that has room for so many bytes a thread.
int threads_with_room(int wanted, int bytes);

/// One array for each variable of a state.
struct StateArrays {
  State load(const ir::Expr& index) const;
  void store(ir::Block& block, const ir::Expr& index, const State& values) const;
  std::vector<ir::ArrayRef> arrays;
  std::vector<ir::Scalar> types;
};
StateArrays scratch_state(Draft& draft, const Fold& fold, const std::string& suffix, const ir::Expr& count);

/// `size` threads that lie `spacing` apart. Both are powers of two and constants.
struct Team {
  ir::Expr size, spacing;
  ir::Expr member() const;
};

/// Leaves in every thread's state the combination of its team's.
void reduce_team(ir::Block& block, Draft& draft, const Fold& fold, const Team& team);
void reduce_group(ir::Block& block, Draft& draft, const Fold& fold);
/// Leaves in every thread's state the combination of the first `count` of `parts`.
void reduce_parts(ir::Block& block, Draft& draft, const Fold& fold, const StateArrays& parts, const ir::Expr& count);
/// Leaves in each thread's state the combination of those of the threads before it, and gives that of all.
State scan_group(ir::Block& block, Draft& draft, const Fold& fold);

}  // namespace loft::schedule::gpu
