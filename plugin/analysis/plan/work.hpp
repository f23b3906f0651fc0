// Estimates how many operations a nest performs, so that the runtime can leave small loops to the host.
#pragma once

#include "ir/nest.hpp"

namespace loft::analysis {

/// A host expression of type i64, never negative.
ir::Expr trips_of(const ir::For& loop);

/// A host expression of type f64.
ir::Expr estimate_work(const ir::For& loop);

}  // namespace loft::analysis
