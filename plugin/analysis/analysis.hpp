// What the pipeline asks of the analysis: `prepare` a nest before it is scheduled, and `make_plan` afterwards.
#pragma once

#include <span>
#include <vector>

#include "ir/error.hpp"
#include "ir/nest.hpp"
#include "plan/plan.hpp"

namespace loft::analysis {

/// Brings a nest into the form that schedules expect, and throws `ir::UserError` if its `parallel` is shown to be
/// false or a pointer lacks an extent. Afterwards:
/// - a variable that steps evenly (`k += 2`) is computed from the counter;
/// - every update of an element that iterations share (`h[k[i]]++`) is an `ir::Atomic`;
/// - `find_patterns(nest)` has no obstacle.
void prepare(ir::Nest& nest);

/// The reductions, scans and array updates of a prepared nest, in words, for remarks.
std::vector<ir::Message> describe_patterns(const ir::Nest& nest);

/// `nest` is the prepared nest that the variants were made from.
plan::Plan make_plan(const ir::Nest& nest, std::span<const ir::Variant> variants);

}  // namespace loft::analysis
