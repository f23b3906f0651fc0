#include "device/backends.hpp"

#include <dlfcn.h>

#include <atomic>

#include "device/environment.hpp"

namespace loft::device {
namespace {

std::atomic<std::uint64_t> compiled;

}  // namespace

std::uint64_t compilations() { return compiled; }

void note_compilation(std::span<const std::string> command) {
  if (environment::flag("LOFT_VERBOSE")) environment::warn(join(command));
  ++compiled;
}

void fail_build(const std::string& compiler, const std::string& log) {
  throw error(compiler + " could not build a kernel; check that this compiler works, or choose another LOFT_BACKEND\n" +
              log);
}

std::vector<std::string> with_definitions(std::vector<std::string> options, std::span<const Macro> macros) {
  for (const Macro& macro : macros) options.push_back("-D" + macro.name + "=" + macro.value);
  return options;
}

std::string join(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + word;
  return text;
}

Library::Library(std::span<const std::string> names) {
  for (const std::string& name : names) {
    name_ = name;
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_) return;
    const char* reason = dlerror();
    if (failure_.empty() && reason) failure_ = reason;
  }
}

bool Library::has(const char* name) const { return handle_ && dlsym(handle_, name); }

void* Library::symbol(const std::string& name) const {
  void* address = dlsym(handle_, name.c_str());
  if (!address) throw error(name_ + " has no " + name + "; install a newer version");
  return address;
}

}  // namespace loft::device
