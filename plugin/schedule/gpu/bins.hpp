// Gives each group its own copy of a small array that the loop only updates, such as a histogram.
//
// Atomics then go to shared memory, and each group adds its copy to the array once, at its end. A very small array
// gets several copies, so that the threads of a warp seldom meet. Whether an array is small shows at launch.
#pragma once

#include <vector>

#include "schedule/gpu/draft.hpp"

namespace loft::schedule::gpu {

struct Bins {
  ir::Block start, finish;  // for every thread of the kernel; empty if no array qualifies
};

/// Redirects the atomics of `body`, which is the work of one point of the domain.
Bins privatise_updates(Draft& draft, const Domain& domain, ir::Block& body);

}  // namespace loft::schedule::gpu
