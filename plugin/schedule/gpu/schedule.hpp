// Chooses the GPU schedules that a loop is offered. One variant usually serves both CUDA and OpenCL.
#pragma once

#include "schedule/schedule.hpp"

namespace loft::schedule::gpu {

/// `checked` is the nest with bounds checks, for the `checking` variant. Variants may name targets that nobody
/// asked for.
Scheduled schedule(const ir::Nest& nest, const ir::Nest& checked);

}  // namespace loft::schedule::gpu
