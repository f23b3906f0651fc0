// Compiles kernels at translation, for machines that have no compiler. It uses the runtime's own compiler commands,
// so the results are the same.
#pragma once

#include <string>

#include "options.hpp"

namespace loft {

/// A shared library or a cubin. Empty for OpenCL, whose driver is its compiler, and, after a warning, for a target
/// whose compiler is not installed. Throws `ir::UserError` if the build fails.
std::string compile_ahead_of_time(plan::Target target, const std::string& source, const Options& options);

}  // namespace loft
