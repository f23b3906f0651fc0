// Finds the inner loops whose iterations a team of threads can share.
#pragma once

#include <vector>

#include "schedule/domain.hpp"

namespace loft::schedule::gpu {

/// The long loops that a team would share, as they stand in `body`. Empty if one of them must stay serial.
struct SharedLoops {
  ir::Block body;  // with loops interchanged where that puts an independent one outside
  std::vector<ir::For> loops;
  ir::Expr condition;  // host: they are independent
  int bytes = 0;       // of the state of all their reductions
};
SharedLoops find_shared_loops(const Domain& domain);

}  // namespace loft::schedule::gpu
