// Schedules a loop for the C and Fortran targets, which get the same kernels.
#pragma once

#include "schedule/schedule.hpp"

namespace loft::schedule::cpu {

/// `checked` is the nest with its bounds checks.
Scheduled schedule(const ir::Nest& nest, const ir::Nest& checked);

}  // namespace loft::schedule::cpu
