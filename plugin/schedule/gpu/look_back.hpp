// Lets the tiles of a scan pass their totals on within one kernel.
//
// A tile publishes its own total, and later the total of everything up to its end. With T threads in a group, tile t
// combines the second kind from tile t - T with the first kind from those between. The shape of that sum is fixed, so
// floating-point scans repeat bit for bit. Each word carries its own flag, so no fence is needed.
#pragma once

#include "schedule/gpu/fold.hpp"

namespace loft::schedule::gpu {

/// Gives the group a tile. Tiles are handed out in order, so none waits for one that has not started.
ir::Expr take_tile(ir::Block& block, Draft& draft);

/// Gives all threads the combination of all that precedes the tile. It overwrites the fold's state.
State look_back(ir::Block& block, Draft& draft, const Fold& fold, const ir::Expr& tile, const ir::Expr& tiles,
                const State& total);

}  // namespace loft::schedule::gpu
