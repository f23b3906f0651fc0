// Passes the inputs and outputs of a scan through shared memory.
//
// Each thread of a scan takes consecutive points, but memory is fast only when consecutive threads take consecutive
// elements. So the group first loads the tile's inputs in that order, and afterwards stores its outputs likewise.
// The survivors of a compaction are gathered in the same way.
#pragma once

#include <vector>

#include "schedule/gpu/draft.hpp"

namespace loft::schedule::gpu {

/// One access that goes through shared memory.
struct StagedItem {
  ir::ArrayRef array, shared;
  ir::Expr index;  // in terms of the domain's counters, or of `cursor`
  ir::Var cursor;  // of a compaction
};

struct StagedItems {
  std::vector<StagedItem> inputs, outputs;
  ir::Expr condition;  // host
  int bytes = 0;       // of a point

  /// Stand for the point's place in its tile, and for each cursor's value at the start of the tile.
  ir::Var slot;
  ir::Substitution tile_cursors;
};

/// Rewrites `body`, the work of one point. The caller sizes and declares the shared arrays.
StagedItems stage_inputs(const Domain& domain, ir::Block& body);
void stage_outputs(const Domain& domain, ir::Block& body, StagedItems& staged);

}  // namespace loft::schedule::gpu
