// Shares the work of one point among a team of threads.
//
// The long loops are dealt out, and their reductions combined. All members run the scalar code between the loops,
// and the first makes its stores. Barriers must be reached by the whole group, so a condition around a loop becomes a
// flag that guards each stretch between barriers.
#pragma once

#include <optional>

#include "schedule/gpu/fold.hpp"

namespace loft::schedule::gpu {

/// `body` begins by declaring the counters, and runs where `active` holds. Nothing if members would need a value
/// that only the first has.
std::optional<ir::Block> distribute(Draft& draft, const Team& team, const ir::Block& body, const ir::Expr& active);

}  // namespace loft::schedule::gpu
