// One thread's executions of one loop: decides between the original loop and a backend, and remembers its launches.
#pragma once

#include <memory>
#include <vector>

#include "launch/deferral.hpp"
#include "launch/preparer.hpp"
#include "launch/row_census.hpp"
#include "launch/settings.hpp"
#include "launch/verify/verify.hpp"

namespace loft::launch {

/// What a thread's runners share.
struct ThreadContext {
  Deferral deferral;
  std::unique_ptr<Verification> verification;  // awaits the original loop
};

class Runner {
 public:
  Runner(Site& site, ThreadContext& context);

  /// As `glue::launch`.
  bool run(Roots roots);

 private:
  /// Whether the plan stands for several loops, which run by their own plans unless it is launched.
  bool is_fusion() const { return !site_.plan.fused_lines.empty(); }
  bool run_anew(Roots roots);
  bool is_small(double work);
  std::shared_ptr<Launch>* recall(Roots roots);
  bool attempt(Library& library, Roots roots, bool small);
  bool carry_out(const std::shared_ptr<Launch>& launch);
  bool carry_out_in_slices(Launch& launch, Roots roots, const device::OutOfMemory& failure);
  bool conclude(Launch& launch, Launch::Outcome outcome);
  bool decline(Launch& launch);
  void count_launch(const Library& library);
  /// Always false.
  bool count_serial_run();

  Site& site_;
  ThreadContext& context_;
  const Settings& settings_;
  Preparer preparer_;
  RowCensus census_;
  bool is_abandoned_;                              // a fusion that is never to be launched
  Library* library_ = nullptr;                     // of the first device that can run the loop
  std::vector<std::shared_ptr<Launch>> launches_;  // the latest first
  std::optional<Inputs> tiny_;                     // those of the last run that was far too small to launch
  double forgone_work_ = 0;                        // done by the original loop because no one run was worth a driver
};

}  // namespace loft::launch
