// Bounds on the integers that a loop carries, in terms of values from before that loop.
#pragma once

#include <optional>

#include "analysis/flow/flow.hpp"

namespace loft::analysis {

/// Inclusive, as i64 nodes.
struct Range {
  ir::Expr low, high;
};

/// Of a node that has an `Origin`, or of a load from a constant table.
std::optional<Range> range_of(Flow& flow, const ir::Expr& node);

}  // namespace loft::analysis
