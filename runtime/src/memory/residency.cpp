// Gives each thread its workspaces, and passes host code's requests to the one in use.
#include "memory/residency.hpp"

#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "memory/device_workspace.hpp"

namespace loft::memory {

__thread bool holding = false;
__thread int region_depth = 0;

namespace {

// Plain data, because the main thread may run loops after its thread-local objects have been destroyed.
__thread DeviceWorkspace* current = nullptr;
__thread DeviceWorkspace* owned[4] = {};

/// The workspaces of threads that have ended.
struct Vacant {
  Vacant() { pthread_key_create(&thread_end, vacate); }

  static Vacant& get() {
    static auto& instance = *new Vacant;
    return instance;
  }

  static void vacate(void*) {
    // Translated code synchronises before it returns, so anything left here is of a thread that was cancelled.
    if (current) current->defer(nullptr, nullptr);
    if (holding) discard(everything);
    holding = false;
    current = nullptr;
    const std::lock_guard lock(get().mutex);
    for (DeviceWorkspace*& space : owned)
      if (space) get().workspaces.push_back(std::exchange(space, nullptr));
  }

  DeviceWorkspace* take(device::Device& device) {
    pthread_setspecific(thread_end, this);
    const std::lock_guard lock(mutex);
    const auto found = std::ranges::find_if(workspaces, [&](Workspace* space) { return &space->device() == &device; });
    if (found == workspaces.end()) return new DeviceWorkspace(device);
    DeviceWorkspace* space = *found;
    workspaces.erase(found);
    return space;
  }

  pthread_key_t thread_end = {};
  std::mutex mutex;
  std::vector<DeviceWorkspace*> workspaces;
};

}  // namespace

DeviceWorkspace* current_workspace() { return current; }

Workspace& workspace(device::Device& device) {
  if (current && &current->device() == &device) return *current;
  synchronise();
  DeviceWorkspace*& space = owned[std::size_t(device.properties().target)];
  if (!space) space = Vacant::get().take(device);
  current = space;
  return *space;
}

void acquire(Range range, Intent intent) {
  if (holding && !range.empty()) current->acquire_with_read_ahead(range, intent);
}

void acquire(const ByteSet& bytes, Intent intent) {
  if (holding) current->acquire(bytes, intent);
}

bool on_device(Range range) { return holding && current->affects(range, Intent::Write); }

void discard(Range range) noexcept {
  if (holding) current->discard(range);
}

void synchronise() {
  if (holding) current->synchronise();
}

void acquire_all_for_reading() { acquire(ByteSet(everything), Intent::Read); }

void acquire_scalars() {
  if (holding) current->acquire_scalars();
}

void wait() {
  if (holding) current->wait();
}

}  // namespace loft::memory
