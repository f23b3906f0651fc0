// Register and cache tiles for nests shaped like a matrix product, whatever they compute.
//
// A loop over k reads some values by row and others by column. The latter are copied, for a few columns, into a
// contiguous panel; then several rows at a time run against the panel with all their variables in vector registers.
// Each point keeps its own order of operations.
#pragma once

#include <optional>

#include "schedule/domain.hpp"

namespace loft::schedule::cpu {

std::optional<ir::Variant> product(const Domain& domain);

}  // namespace loft::schedule::cpu
