// Shares the work of one point among a team of threads.
//
// The long loops are dealt out, and their reductions combined. All members run the scalar code between the loops,
// and the first makes its stores. Barriers must be reached by the whole group, so a condition around a loop becomes a
// flag that guards each stretch between barriers.
#pragma once

#include <optional>
#include <vector>

#include "schedule/gpu/fold.hpp"

namespace loft::schedule::gpu {

/// The long loops that a team would share, as they stand in `body`. Empty if one of them must stay serial.
struct SharedLoops {
  ir::Block body;  // with loops interchanged where that puts an independent one outside
  std::vector<ir::For> loops;
  ir::Expr condition;  // host: they are independent
  int bytes = 0;       // of the state of all their reductions
};
SharedLoops find_shared_loops(const Domain& domain);

/// `body` begins by declaring the counters, and runs where `active` holds. Nothing if members would need a value
/// that only the first has.
std::optional<ir::Block> distribute(Draft& draft, const Team& team, const ir::Block& body, const ir::Expr& active);

}  // namespace loft::schedule::gpu
