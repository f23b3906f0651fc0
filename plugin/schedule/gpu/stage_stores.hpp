// Sends wide or gapped stores through shared memory.
//
// When each thread writes a struct, every store instruction of a warp touches a part of 32 memory sectors. If the
// threads leave their structs in shared memory and the group then writes them out in order, each sector is written
// once. Members that the loop does not assign are skipped.
#pragma once

#include "schedule/gpu/draft.hpp"

namespace loft::schedule::gpu {

struct StagedStores {
  ir::Block flush;     // for all threads, after a barrier; empty if nothing was staged
  ir::Expr condition;  // host
};

/// In `body`, thread t does the `batch` iterations from `counter = first + t * batch`. The arrays that it makes are
/// for the caller to declare, and are added to `shared`.
StagedStores stage_stores(ir::Block& body, const ir::Var& counter, const ir::Expr& first, int batch,
                          const ir::Expr& threads, std::vector<ir::ArrayRef>& shared);

}  // namespace loft::schedule::gpu
