// Decides how a parallel loop runs: which loops go to threads, how results are combined, what is staged.
//
// Sizes, strides and overlap are known only at launch, so the answer is a list of variants, each with a condition
// that the runtime evaluates.
#pragma once

#include <span>
#include <vector>

#include "ir/error.hpp"
#include "ir/nest.hpp"

namespace loft::schedule {

struct Scheduled {
  /// Best first. For each target, the last that is not `checking` has no condition. A variant that runs on Fortran
  /// has no other target. Variants and kernels have unique names.
  std::vector<ir::Variant> variants;
  /// What was mapped and reduced, and why an inner loop stayed serial.
  std::vector<ir::Message> remarks;
};

/// The nest has been through `analysis::prepare`. It gains the failures that the `checking` variants report.
Scheduled schedule(ir::Nest& nest, std::span<const plan::Target> targets);

}  // namespace loft::schedule
