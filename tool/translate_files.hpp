// `loft app.cpp -o out -- flags`: writes each file's glue and kernels for any compiler to build.
#pragma once

#include <string>
#include <vector>

#include "options.hpp"

namespace loft::tool {

struct Request {
  std::vector<std::string> sources;
  std::string output = ".";
  std::string build_folder;        // has compile_commands.json; may be empty
  std::vector<std::string> flags;  // after those of the database
  Options options;
};

/// Returns the exit status. After any error, nothing is written.
int translate_files(const Request& request);

}  // namespace loft::tool
