// The translator's options. One table defines them for the tool (`--name=value`), the plugin
// (`-fplugin-arg-loft-name=value`) and CMake (`OPTIONS --name=value`).
#pragma once

#include <string>
#include <vector>

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include "emit/emit.hpp"
#include "plan/plan.hpp"

namespace loft {

struct Options {
  std::vector<plan::Target> targets = {plan::Target::Cuda, plan::Target::OpenCl, plan::Target::Fortran,
                                       plan::Target::C};
  emit::Style style;
  bool remarks = false;
  bool fold_tables = true;
  bool split_kernels = false;
  std::string keep_temps;  // a folder

  bool ahead_of_time = false;
  std::string cpu_model;
  int gpu_model = 90;  // compute capability

  bool verbose = false;
  bool dump_ir = false;
  bool dump_kernels = false;
};

/// `argument` is `name` or `name=value`, without dashes in front.
llvm::Error set_option(Options& options, llvm::StringRef argument);

/// One line for each option.
std::string options_help();

}  // namespace loft
