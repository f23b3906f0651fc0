// Decides how many points a thread takes at once, and interleaves them.
//
// One point a thread leaves too few loads in flight to fill the memory bus, and shares nothing between neighbours.
#pragma once

#include "schedule/domain.hpp"

namespace loft::schedule::gpu {

/// `wanted` halved until the text is of a moderate length; what the user's hints ask for instead; or 1 if the
/// copies could not be interleaved.
int batch_size(const Domain& domain, const ir::Block& body, int wanted);
/// Whether the hints fix the batch size.
bool is_batch_asked_for(const Domain& domain);

struct Batch {
  ir::Block body;
  ir::Expr usual;  // the condition under which `body` does the work of all the points; it may use the counters
};

/// The work of `count` points, `step` apart along the axis, beginning where the counters are. A guard around the
/// work, as at the edge of a stencil, moves into `usual`.
Batch make_batch(const Domain& domain, ir::Block body, const Axis& axis, int count, const ir::Expr& step);

/// The constant that is `count` if the device has work enough even then, and otherwise 1.
ir::Expr batch_constant(const Domain& domain, const Axis& axis, int count);

}  // namespace loft::schedule::gpu
