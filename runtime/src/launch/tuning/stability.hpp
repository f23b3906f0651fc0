// Decides which integer parameters are worth compiling into a kernel.
//
// A compilation takes a tenth of a second and gains a fraction of the kernel's time, so a value must have stayed the
// same through much work, be part of one very large launch, or make an inner loop short.
#pragma once

#include <cstdint>
#include <limits>
#include <map>

#include "device/device.hpp"

namespace loft::launch {

class Stability {
 public:
  static constexpr double never = std::numeric_limits<double>::infinity();

  /// Notes the value that a parameter has in a launch of this much work. Gives the total of work from which on it
  /// should be fixed, if it stays.
  double observe(const plan::Parameter& parameter, std::uint64_t bits, double work, const device::Properties& device);

  double total_work = 0;  // of the loop's launches so far

 private:
  struct History {
    std::uint64_t bits = 0;
    double since = 0;
    int changes = 0;
  };
  std::map<plan::Id, History> histories_;
};

}  // namespace loft::launch
