// LOFT_VERIFY: runs a loop's kernels, puts the data back, lets the original loop run, and compares.
//
// The checking variant runs first. It takes the iterations out of order and tests subscripts against extents, so a
// false attribute shows even on a device that happens to work in order.
#pragma once

#include <memory>
#include <vector>

#include "launch/preparer.hpp"
#include "launch/verify/snapshot.hpp"

namespace loft::launch {

class Verification {
 public:
  /// Runs the kernels, and leaves the host's data as it was.
  Verification(Preparer& preparer, std::shared_ptr<Launch> launch);
  /// Call it after the original loop. At a difference it ends the process.
  void conclude() const;

 private:
  struct Run {
    std::string how;
    Snapshot results;
  };
  void run(Launch& launch, const std::string& how, const Snapshot& before);

  std::shared_ptr<Launch> launch_;
  std::vector<Run> runs_;
};

/// Prints the message, and ends the process with a status that no `catch` can change.
[[noreturn]] void fail_verification(const Site& site, const std::string& message);

}  // namespace loft::launch
