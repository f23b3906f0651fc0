#include "ahead_of_time.hpp"

#include <cstdlib>
#include <set>

#include <llvm/Support/WithColor.h>

#include "device/host_compiler.hpp"
#include "device/nvrtc.hpp"
#include "ir/error.hpp"

namespace loft {
namespace {

constexpr int newest_cuda = 13000;  // there is no driver to ask which NVRTC suits it

bool is_usable(const std::string& missing) {
  static std::set<std::string> shown;
  const std::string cause = missing.substr(0, missing.find(';'));
  if (!missing.empty() && shown.insert(cause).second) {
    llvm::WithColor::warning(llvm::errs(), "loft") << cause << ", so that target is not built ahead of time\n";
  }
  return missing.empty();
}

}  // namespace

std::string compile_ahead_of_time(plan::Target target, const std::string& source, const Options& options) try {
  if (options.verbose) setenv("LOFT_VERBOSE", "1", 1);
  if (target == plan::Target::OpenCl) return "";
  if (target == plan::Target::Cuda) {
    if (!is_usable(device::nvrtc::missing(newest_cuda))) return "";
    return device::nvrtc::compile(source, {}, options.gpu_model, newest_cuda);
  }
  const device::HostCompiler compiler(target);
  return is_usable(compiler.missing()) ? compiler.build(source, {}, options.cpu_model) : "";
} catch (const error& failure) {
  throw ir::UserError({}, failure.what());
}

}  // namespace loft
