#include "launch/settings.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "device/environment.hpp"
#include "loft/error.hpp"

namespace loft::launch {
namespace {

constexpr auto backend_names = std::to_array<std::string_view>({"cuda", "opencl", "fortran", "c"});

[[noreturn]] void reject(const char* name, const std::string& wanted) {
  throw error(std::string(name) + " is '" + environment::text(name) + "'; set it to " + wanted);
}

void read_backend(Settings& result) {
  const std::string name = environment::text("LOFT_BACKEND");
  result.serial = name == "serial";
  for (std::size_t k = 0; k < backend_names.size(); ++k) {
    if (name == backend_names.at(k)) result.target = plan::Target(k);
  }
  if (result.is_automatic() && !name.empty() && name != "auto") {
    reject("LOFT_BACKEND", "auto, cuda, opencl, fortran, c or serial");
  }
}

double seconds(const char* name, double usual) {
  const std::string text = environment::text(name);
  if (text.empty()) return usual;
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(value > 0)) reject(name, "a positive number of seconds");
  return value;
}

std::string mpi_rank() {
  constexpr std::array<std::array<const char*, 2>, 3> launchers{{{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                                 {"PMI_RANK", "PMI_SIZE"},
                                                                 {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
  for (const auto& [rank, size] : launchers) {
    if (!environment::text(rank).empty() && !environment::text(size).empty())
      return environment::text(size) == "1" ? "" : environment::text(rank);
  }
  return "";
}

/// For rank 3, `out/profile.json` becomes `out/profile.3.json`. The program may change its folder before it ends.
std::string output_path(std::string path, const std::string& rank) {
  if (path.empty() || path == "0") return "";
  std::array<char, PATH_MAX> folder{};
  if (path.front() != '/' && getcwd(folder.data(), folder.size()) != nullptr)
    path = std::string(folder.data()) + "/" + path;
  if (rank.empty()) return path;
  const std::size_t dot = path.find_last_of("./");
  return path.insert(dot != std::string::npos && path[dot] == '.' ? dot : path.size(), std::string(".").append(rank));
}

}  // namespace

Settings read_settings() {
  Settings result;
  read_backend(result);
  result.verify = environment::flag("LOFT_VERIFY");
  result.tune = environment::flag("LOFT_TUNE");
  result.tune_seconds = seconds("LOFT_TUNE_SECONDS", result.tune_seconds);
  result.rank = mpi_rank();
  result.profile_table = environment::text("LOFT_PROFILE") == "1";
  if (!result.profile_table) result.profile_path = output_path(environment::text("LOFT_PROFILE"), result.rank);
  result.trace_path = output_path(environment::text("LOFT_TRACE"), result.rank);
  return result;
}

const Settings& settings() {
  static const auto* const instance = new Settings(read_settings());  // loops may run while statics are being destroyed
  return *instance;
}

std::string_view backend_name(plan::Target target) { return backend_names.at(std::size_t(target)); }

}  // namespace loft::launch
