// Times kernels by the device's own events, for the profile and the trace, without waiting for them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "launch/settings.hpp"
#include "launch/site.hpp"

namespace loft::launch {

/// Something that took time. Seconds count from the first loop.
struct Episode {
  const Site* site;  // null for a transfer that host code asked for
  std::string what;  // a variant, or a direction
  bool is_transfer;
  int thread;
  double start, seconds;
  std::uint64_t bytes = 0;
};

/// Brackets the kernels of one launch. It does nothing unless a profile or trace is wanted.
class KernelTimer {
 public:
  KernelTimer(Site& site, device::Device& device, device::Queue& queue) : site_(site), device_(device), queue_(queue) {
    if (settings().is_reported() || settings().tune) start();
  }
  void stop(const plan::Variant& variant) {
    if (start_ != nullptr) record(variant);
  }

 private:
  void start();
  void record(const plan::Variant& variant);

  Site& site_;
  device::Device& device_;
  device::Queue& queue_;
  std::unique_ptr<device::Event> start_;
};

/// While it lives, this thread's launches are trials: they go into no profile, and their time is summed here.
class Stopwatch {
 public:
  Stopwatch();
  Stopwatch(const Stopwatch&) = delete;
  ~Stopwatch();

  double seconds = 0;
};

/// Names the loop that this thread's transfers are for, or none.
void attribute_transfers_to(const Site* site);

/// Waits for the kernels that are still being timed. The episodes are kept only for a trace.
std::vector<Episode> finish_timeline();

}  // namespace loft::launch
