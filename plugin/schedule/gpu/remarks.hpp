// Tells the user how a loop runs on a GPU, and why an inner loop stays serial.
#pragma once

#include <vector>

#include "ir/error.hpp"
#include "schedule/domain.hpp"

namespace loft::schedule::gpu {

/// `domain` is the deepest that the variants were made from.
std::vector<ir::Message> make_remarks(const Domain& domain, const std::vector<ir::Variant>& variants);
/// `variants` have `repeats`, and the same two buffers.
ir::Message remark_on_repeats(const ir::Nest& nest, const std::vector<ir::Variant>& variants);

}  // namespace loft::schedule::gpu
