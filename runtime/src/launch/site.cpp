#include "launch/site.hpp"

#include "device/environment.hpp"

namespace loft::launch {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<const Site*> sites;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

plan::Plan read_plan(const glue::Loop& loop) {
  try {
    return plan::from_json(loop.plan);
  } catch (const std::exception& failure) {
    throw error(failure.what());
  }
}

}  // namespace

Site::Site(const glue::Loop& loop, std::size_t own_number)
    : plan(read_plan(loop)), roles(find_roles(plan)), number(own_number), loop_(loop) {}

Site& Site::create(glue::Loop& loop) {
  auto& [mutex, sites] = registry();
  const std::scoped_lock lock(mutex);
  const std::atomic_ref state(loop.state);
  if (state.load() == nullptr) {
    auto* const site = new Site(loop, sites.size());
    sites.push_back(site);
    state.store(site);
  }
  return *static_cast<Site*>(state.load());
}

std::vector<const Site*> Site::all() {
  const std::scoped_lock lock(registry().mutex);
  return registry().sites;
}

std::string Site::place() const { return plan.file + ":" + std::to_string(plan.line); }

void Site::warn(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (warnings_.insert(text).second) environment::warn(place() + ": warning: " + text);
}

Library& Site::library(device::Device& device) {
  const std::scoped_lock lock(mutex_);
  return libraries_.try_emplace(&device, plan, loop_, device).first->second;
}

Scratchpad& Site::scratchpad(memory::Workspace& space) {
  const std::scoped_lock lock(mutex_);
  return scratchpads_.try_emplace(&space, space).first->second;
}

}  // namespace loft::launch
