#include "device/nvrtc.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "cache/cache.hpp"
#include "device/backends.hpp"
#include "device/environment.hpp"

namespace loft::device::nvrtc {
namespace {

using Handle = struct OpaqueProgram*;

// Declared here so that Loft builds without the CUDA toolkit. Each returns zero for success.
#define LOFT_NVRTC_ENTRY_POINTS(X)                                                                 \
  X(Version, int*, int*)                                                                           \
  X(GetNumSupportedArchs, int*)                                                                    \
  X(GetSupportedArchs, int*)                                                                       \
  X(CreateProgram, Handle*, const char*, const char*, int, const char* const*, const char* const*) \
  X(DestroyProgram, Handle*)                                                                       \
  X(CompileProgram, Handle, int, const char* const*)                                               \
  X(GetProgramLogSize, Handle, std::size_t*)                                                       \
  X(GetProgramLog, Handle, char*)                                                                  \
  X(GetCUBINSize, Handle, std::size_t*)                                                            \
  X(GetCUBIN, Handle, char*)                                                                       \
  X(GetPTXSize, Handle, std::size_t*)                                                              \
  X(GetPTX, Handle, char*)

struct Api {
#define LOFT_DECLARE(name, ...) int (*name)(__VA_ARGS__) = nullptr;
  LOFT_NVRTC_ENTRY_POINTS(LOFT_DECLARE)
#undef LOFT_DECLARE
  std::string missing;
  std::string file, version;
  std::vector<int> capabilities;  // ascending
};

/// A driver loads the code of its own major version and of older ones.
std::vector<std::string> library_names(int driver) {
  if (const std::string chosen = environment::text("LOFT_NVRTC"); !chosen.empty()) return {chosen};
  std::vector<std::string> names;
  for (int major = driver / 1000; major >= 11; --major) {
    const std::string name = "libnvrtc.so." + (major == 11 ? "11.2" : std::to_string(major));
    names.push_back(name);
    for (const std::string& root :
         {environment::text("CUDA_HOME"), environment::text("CUDA_PATH"), std::string("/usr/local/cuda")})
      if (!root.empty()) names.push_back(root + "/lib64/" + name);
  }
  return names;
}

Api load_api(int driver) {
  Api api;
  const Library library(library_names(driver));
  if (!library) {
    api.missing = "NVRTC is not installed (" + library.failure() +
                  "); install the CUDA toolkit, set LOFT_NVRTC to the library, or build with AHEAD_OF_TIME";
    return api;
  }
#define LOFT_BIND(name, ...) library.bind(api.name, "nvrtc" #name);
  LOFT_NVRTC_ENTRY_POINTS(LOFT_BIND)
#undef LOFT_BIND
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(api.Version), &found);
  api.file = std::filesystem::canonical(found.dli_fname);
  int major = 0, minor = 0, count = 0;
  api.Version(&major, &minor);
  api.version = "NVRTC " + std::to_string(major) + "." + std::to_string(minor);
  api.GetNumSupportedArchs(&count);
  api.capabilities.resize(count);
  api.GetSupportedArchs(api.capabilities.data());
  return api;
}

const Api& loaded(int driver) {
  static const Api& api = *new Api(load_api(driver));
  return api;
}

/// The library's file, whose name has its version; empty if there is none. Loading it takes longer than loading a
/// program's cached kernels, so the answer is cached too.
const std::string& file_of_library(int driver) {
  static const std::string& file = *new std::string(cache::fetch(
      {"the file of NVRTC", join(library_names(driver)), environment::text("LD_LIBRARY_PATH")},
      [&] { return loaded(driver).file; },
      [](const std::string& stored) { return access(stored.c_str(), R_OK) == 0; }));
  return file;
}

std::string build(const Api& api, std::string_view source, std::vector<std::string> command, int capability) {
  if (!api.missing.empty()) throw error(api.missing);
  const auto newer = std::ranges::upper_bound(api.capabilities, capability);
  if (newer == api.capabilities.begin())
    throw error(api.version + " is too new for this GPU; set LOFT_NVRTC to the library of an older CUDA toolkit");
  const int nearest = *std::prev(newer);
  const bool cubin = nearest == capability;
  command.push_back((cubin ? "-arch=sm_" : "-arch=compute_") + std::to_string(nearest));
  note_compilation(command);
  std::vector<const char*> options;
  std::transform(command.begin() + 1, command.end(), std::back_inserter(options),
                 [](const std::string& option) { return option.c_str(); });
  Handle program = nullptr;
  if (api.CreateProgram(&program, std::string(source).c_str(), "kernel.cu", 0, nullptr, nullptr) != 0)
    fail_build(api.version, "it has run out of memory");
  const auto output = [&](auto get_size, auto get) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string text(size, '\0');
    get(program, text.data());
    api.DestroyProgram(&program);
    return text;
  };
  if (api.CompileProgram(program, int(options.size()), options.data()) != 0)
    fail_build(api.version, output(api.GetProgramLogSize, api.GetProgramLog));
  return cubin ? output(api.GetCUBINSize, api.GetCUBIN) : output(api.GetPTXSize, api.GetPTX);
}

}  // namespace

std::string missing(int driver) { return file_of_library(driver).empty() ? loaded(driver).missing : ""; }

std::string compile(std::string_view source, std::span<const Macro> macros, int capability, int driver) {
  const std::vector<std::string> command = with_definitions(
      {"nvrtc", "-std=c++17", "--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false", "-w"}, macros);
  return cache::fetch({file_of_library(driver), std::to_string(capability), join(command), source},
                      [&] { return build(loaded(driver), source, command, capability); });
}

}  // namespace loft::device::nvrtc
