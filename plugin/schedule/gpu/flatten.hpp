// Makes one axis of two that walk through memory without a gap, as `a[i * n + j]` does when j runs to n. Rows then
// need no alignment of their own, so any width gets vector accesses.
#pragma once

#include "schedule/domain.hpp"

namespace loft::schedule::gpu {

/// Joins axes for as long as nothing but such subscripts uses their counters.
Domain flatten(Domain domain);

}  // namespace loft::schedule::gpu
