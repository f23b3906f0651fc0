// The orders in which a thread can go through its part of a domain.
#pragma once

#include <optional>
#include <vector>

#include "schedule/cpu/parts.hpp"

namespace loft::schedule::cpu {

/// The user's own order, for a domain of one axis. With a draft, it is vectorised.
Walk in_order(Draft* draft, const Domain& domain);

/// Tile after tile. `sizes` are host values, one for each axis. If all but the last are 1, the order is the user's.
Walk in_tiles(Draft& draft, const Domain& domain, const std::vector<ir::Expr>& sizes);

/// The sizes that the user's `tile` asks for, or else those for a domain whose accesses run along different axes.
std::optional<std::vector<ir::Expr>> tile_sizes(const Domain& domain);

}  // namespace loft::schedule::cpu
