// Chooses, in each nest of a kernel, the loop that fills the vector registers.
//
// It is the one along which memory is walked most evenly, which may be an outer loop. Reductions get a partial result
// for each lane.
#pragma once

#include "schedule/cpu/draft.hpp"

namespace loft::schedule::cpu {

/// What stands for `loop`, which is an axis of the domain or a loop of its body. The draft gains the conditions under
/// which the loops chosen are independent.
ir::Block vectorise(Draft& draft, const Domain& domain, ir::For loop);

}  // namespace loft::schedule::cpu
