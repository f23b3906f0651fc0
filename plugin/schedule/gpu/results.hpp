// The scalars that a parallel loop leaves behind: reductions and last values.
//
// Each thread reduces its own points, each group its threads, and a second kernel the groups. Scans are not here.
#pragma once

#include <vector>

#include "schedule/gpu/fold.hpp"

namespace loft::schedule::gpu {

class Results {
 public:
  Results(Draft& draft, const Domain& domain);

  /// The domain's body, with what its results need. `in_order` says that each thread takes its points in serial order.
  ir::Block track(bool in_order) const;
  bool reduces() const { return !fold_.state.empty(); }
  /// Adds the kernel that runs `work`, and the one that combines its groups.
  void add_kernels(ir::Block work, const ir::Expr& groups);

 private:
  void store_last_values(ir::Block& body) const;

  Draft& draft_;
  const Domain& domain_;
  Fold fold_;
};

}  // namespace loft::schedule::gpu
