// Combines the partial results of the threads of a group, through shared memory.
//
// The order is fixed and runs from left to right, so results repeat bit for bit and the operation need not commute.
// Every thread of the group must reach the code that these functions append.
#pragma once

#include <vector>

#include "analysis/patterns.hpp"
#include "schedule/gpu/draft.hpp"
#include "schedule/state.hpp"

namespace loft::schedule::gpu {

/// The bytes that one thread's state takes.
int bytes_of(const std::vector<analysis::Pattern>& patterns);
/// The largest group, up to `wanted`, that has room for so many bytes a thread.
int threads_with_room(int wanted, int bytes);

StateArrays scratch_state(Draft& draft, const Fold& fold, const std::string& suffix, const ir::Expr& count);

/// `size` threads that lie `spacing` apart. Both are powers of two and constants.
struct Team {
  ir::Expr size, spacing;
  ir::Expr member() const;
};
Team whole_group(const Draft& draft);

/// Leaves in every thread's state the combination of its team's.
void reduce_team(ir::Block& block, Draft& draft, const Fold& fold, const Team& team);
/// Leaves in every thread's state the combination of the first `count` of `parts`.
void reduce_parts(ir::Block& block, Draft& draft, const Fold& fold, const StateArrays& parts, const ir::Expr& count);
/// Leaves in each thread's state the combination of those of the members before it, and gives that of all.
State scan_team(ir::Block& block, Draft& draft, const Fold& fold, const Team& team);

}  // namespace loft::schedule::gpu
