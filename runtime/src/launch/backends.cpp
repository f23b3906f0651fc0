#include "launch/backends.hpp"

#include "launch/settings.hpp"
#include "launch/site.hpp"

namespace loft::launch {
namespace {

using plan::Target;

/// In order of preference, which is that of `Target`.
constexpr std::array automatic_targets{Target::Cuda, Target::OpenCl, Target::C};

device::Device* automatic_device(Target target) {
  device::Device* const found = device::find(target);
  return found != nullptr && (target == Target::C || found->properties().is_gpu) ? found : nullptr;
}

}  // namespace

device::Device* preferred_device() {
  if (settings().serial) return nullptr;
  if (settings().target) return &device::open(*settings().target);
  for (const Target target : automatic_targets) {
    device::Device* const found = automatic_device(target);
    if (found != nullptr && found->missing_compiler().empty()) return found;
  }
  return nullptr;
}

Library* next_library(Site& site, const Library* previous) {
  if (!settings().is_automatic()) {
    if (settings().serial || previous != nullptr) return nullptr;
    Library& library = site.library(*preferred_device());
    if (!library.obstacle().empty()) throw Unfit(library.obstacle());
    return &library;
  }
  for (const Target target : automatic_targets) {
    if (previous != nullptr && target <= previous->device.properties().target) continue;
    device::Device* const found = automatic_device(target);
    if (found != nullptr && site.library(*found).obstacle().empty()) return &site.library(*found);
  }
  return nullptr;
}

}  // namespace loft::launch
