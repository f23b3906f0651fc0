// How a kernel tells the runtime that an assertion failed or that a subscript left its extent.
#pragma once

#include "ir/nest.hpp"

namespace loft::schedule {

/// Turns each `Fail` into a store to the status. Unless the variant is `checking`, the stores and their conditions
/// are compiled out when the launch shows that no assertion can fail.
void report_failures(ir::Variant& variant);

/// A copy of the nest that checks each subscript that depends on data against its buffer's size, and leaves out the
/// accesses that fail. Both nests get the new failures.
ir::Nest with_bounds_checks(ir::Nest& nest);

}  // namespace loft::schedule
