// Several steps of a stencil in one pass over memory.
#pragma once

#include <optional>

#include "schedule/domain.hpp"

namespace loft::schedule::cpu {

/// A variant that stands for several launches, if the domain is a stencil.
std::optional<ir::Variant> time_tiles(const Domain& domain);

}  // namespace loft::schedule::cpu
