// Makes a `Launch` from a loop's plan and its current values: finds the footprints, judges overlap, takes the first
// variant whose condition holds, and compiles it. It belongs to one thread.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "launch/launch.hpp"
#include "launch/tuning/stability.hpp"
#include "launch/tuning/tuning_file.hpp"

namespace loft::launch {

struct Request {
  enum class Purpose : std::uint8_t {
    Run,
    RunIfResident,  // compiles nothing unless some of the data is on the device
    Check,          // takes a checking variant
    Trial,          // takes the variant of `choice` or none
  };
  Purpose purpose = Purpose::Run;
  const Choice* choice = nullptr;  // what to try first; by default the stored result of tuning
  Interval slice;                  // of the parallel loop's counter
};

class Preparer {
 public:
  explicit Preparer(Site& own_site) : site(own_site), values(site.plan, site.roles) {}

  /// `values` must be started, and the loop have iterations. Throws `Unfit` if no kernel can be built.
  std::shared_ptr<Launch> prepare(Library& library, const Request& request = {});
  double work();

  Site& site;
  Evaluator values;
  Stability stability;

 private:
  std::shared_ptr<Shape> find_shape(Interval slice);

  std::vector<std::shared_ptr<Shape>> shapes_;  // the latest first
};

}  // namespace loft::launch
