// The compiled kernels of one loop on one device, which all threads share.
//
// Constants and fixed parameters make many programs of one variant. Their number is bounded, so that a loop whose
// sizes keep changing settles on the program that has every constant at its default.
#pragma once

#include <compare>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "loft/error.hpp"
#include "loft/glue.hpp"

namespace loft::launch {

/// The loop cannot run on this device, and nothing has been changed, so another may try.
struct Unfit : error {
  using error::error;
};

/// A variant and the macros that it is compiled with.
struct Specialisation {
  using Setting = std::pair<plan::Id, std::uint64_t>;
  int variant = 0;
  std::vector<Setting> constants;  // those that differ from their defaults
  std::vector<Setting> fixed;      // parameters

  auto operator<=>(const Specialisation&) const = default;
};

struct Build {
  std::unique_ptr<device::Program> program;
  std::vector<device::Kernel*> kernels;  // one for each step
  std::string failure;                   // if there is no program
};

class Library {
 public:
  Library(const plan::Plan& plan, const glue::Loop& loop, device::Device& device);

  /// Why the loop cannot run on this device, or empty.
  const std::string& obstacle() const { return obstacle_; }
  /// Whether the variant is for this device, and the program holds its source.
  bool offers(int variant) const { return sources_[variant] != nullptr; }
  /// Identifies the kernels' text.
  const std::string& digest() const { return digest_; }

  /// Null if it is not built and the loop has used up its programs, unless `forced`. Never null for the defaults.
  const Build* get(const Specialisation& wanted, bool forced = false);

  device::Device& device;

 private:
  std::string find_obstacle(bool lacks_double) const;
  Build build(const Specialisation& wanted) const;

  const plan::Plan& plan_;
  std::vector<const glue::Source*> sources_;  // by variant
  std::string obstacle_, digest_;
  bool prebuilt_ = false;  // there is no compiler, so only the defaults, built ahead of time, can run
  std::mutex mutex_;
  std::map<Specialisation, Build> builds_;
  int specialised_left_ = 16;
  int fixed_left_ = 6;
};

}  // namespace loft::launch
