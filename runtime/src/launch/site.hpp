// What all threads share of one loop. A site is never destroyed, so loops may run during static destruction.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "launch/library.hpp"
#include "launch/scratchpad.hpp"
#include "launch/values/roles.hpp"

namespace loft::launch {

constexpr std::size_t target_count = 4;

/// Kept only for a profile.
struct Tally {
  std::array<std::atomic<std::uint64_t>, target_count> launches{};
  std::array<std::atomic<double>, target_count> kernel_seconds{};
  std::atomic<std::uint64_t> empty_launches = 0;  // no iterations, and so under `auto` no backend
  std::atomic<std::uint64_t> serial_runs = 0;
};

class Site {
 public:
  /// Reads the loop's plan at first use.
  static Site& of(glue::Loop& loop) {
    void* const known = std::atomic_ref(loop.state).load(std::memory_order_acquire);
    return known != nullptr ? *static_cast<Site*>(known) : create(loop);
  }
  /// Those reached so far.
  static std::vector<const Site*> all();

  /// "file:line"
  std::string place() const;
  /// Prints each different warning once.
  void warn(const std::string& text);
  Library& library(device::Device& device);
  Scratchpad& scratchpad(memory::Workspace& space);

  const plan::Plan plan;
  const std::vector<Role> roles;
  const std::size_t number;  // sites count from zero
  Tally tally;

 private:
  Site(const glue::Loop& loop, std::size_t own_number);
  static Site& create(glue::Loop& loop);

  const glue::Loop& loop_;
  std::mutex mutex_;
  std::set<std::string> warnings_;
  std::map<device::Device*, Library> libraries_;
  std::map<memory::Workspace*, Scratchpad> scratchpads_;
};

}  // namespace loft::launch
