// Two ways to take several steps of a stencil in one pass over memory.
#pragma once

#include "schedule/gpu/time/section.hpp"

namespace loft::schedule::gpu {

/// The section has all the stencil's dimensions, and stays in registers from the first step to the last.
ir::Variant held_steps(const Domain& domain, const Stencil& stencil, const SectionShape& shape);

/// The section lacks the slowest dimension, and moves along it. Each step runs a little behind the one before.
ir::Variant streamed_steps(const Domain& domain, const Stencil& stencil, const SectionShape& shape);
/// Roughly how many values of the stencil a thread of `streamed_steps` keeps.
int streamed_values(const Stencil& stencil, const SectionShape& shape);

}  // namespace loft::schedule::gpu
