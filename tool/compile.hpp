// `loft --compile -- g++ -c app.cpp -o app.o`: stands in front of any compiler, as ccache does. CMake uses it where
// the plugin cannot be loaded, so that the translator sees exactly the flags that the compiler does.
#pragma once

#include <string>
#include <vector>

#include "options.hpp"

namespace loft::tool {

/// Runs `command` with the glue in place of its source file, and returns its exit status. The glue and the kernels
/// stay in `<output file>.loft/`. A command that compiles no C++ runs as it is.
int compile(const std::vector<std::string>& command, const Options& options);

}  // namespace loft::tool
