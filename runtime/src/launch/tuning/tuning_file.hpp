// The winners of earlier tuning, kept in `tuning.json` in the cache folder by loop, device and size class.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "launch/site.hpp"

namespace loft::launch {

/// A variant, and values for some of its tunables. With no variant, it is whatever the plan would take.
struct Choice {
  std::string variant;
  std::map<std::string, std::int64_t> settings;

  auto operator<=>(const Choice&) const = default;
};

/// Null if the loop has not been tuned for this device and about this much work.
const Choice* stored_choice(const Library& library, double work);

/// Makes the choice stand for this process, and merges it into the file.
void store_choice(const Site& site, const Library& library, double work, const Choice& choice);

/// Appends a line to `tuning.log` in the cache folder.
void log_trial(const std::string& line);

}  // namespace loft::launch
