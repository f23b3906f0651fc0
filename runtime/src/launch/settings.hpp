// The LOFT_ variables that steer launches.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "plan/plan.hpp"

namespace loft::launch {

struct Settings {
  std::optional<plan::Target> target;  // the backend, if one is named
  bool serial = false;
  bool verify = false;
  bool tune = false;
  double tune_seconds = 30;
  bool profile_table = false;
  std::string profile_path, trace_path;  // absolute, with the MPI rank in them
  std::string rank;                      // empty outside MPI

  bool is_automatic() const { return !target && !serial; }
  bool is_reported() const { return profile_table || !profile_path.empty() || !trace_path.empty(); }
};

/// Reads the environment. A bad value is a `loft::error`.
Settings read_settings();
/// The process's settings, read at first use.
const Settings& settings();

std::string_view backend_name(plan::Target target);

}  // namespace loft::launch
