// Runs a loop whose arrays do not fit the device as several loops, each over a run of its iterations.
//
// Slices go in order, and each sees the results of those before, so reductions and scans need nothing more.
#pragma once

#include <optional>

#include "launch/preparer.hpp"

namespace loft::launch {

/// Nothing, with nothing changed, if the loop cannot be cut into slices that fit. `whole` is the launch that did not.
std::optional<Launch::Outcome> run_in_slices(Preparer& preparer, Roots roots, const Launch& whole);

/// The bytes that a launch needs on the device, roughly.
std::int64_t bytes_needed(const Launch& launch);

/// The values of the parallel loop's counter, unless the plan has no use for it.
std::optional<Interval> counter_range(Evaluator& values);

}  // namespace loft::launch
