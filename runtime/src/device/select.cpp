// Chooses and opens one device for each target.
#include <pthread.h>
#include <strings.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "device/backends.hpp"
#include "device/environment.hpp"

namespace loft::device {
namespace {

std::atomic<bool> forked, exiting;

/// The devices of a target, or why there are none.
struct Offer {
  std::vector<Candidate> candidates;
  std::string failure;
  Device* opened = nullptr;
};

struct Registry {
  std::mutex mutex;
  std::array<std::unique_ptr<Offer>, 4> offers;
};

/// Never destroyed, because loops may run during exit.
Registry& registry() {
  static auto& instance = *new Registry;
  return instance;
}

std::vector<Candidate> list(Target target) {
  switch (target) {
    case Target::Cuda: return cuda_devices();
    case Target::OpenCl: return opencl_devices();
    default: return {native_device(target)};
  }
}

Offer& offer(Target target) {
  std::unique_ptr<Offer>& slot = registry().offers[std::size_t(target)];
  if (slot) return *slot;
  slot = std::make_unique<Offer>();
  try {
    slot->candidates = list(target);
  } catch (const error& failure) {
    slot->failure = failure.what();
  }
  return *slot;
}

int local_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                           "PALS_LOCAL_RANKID", "SLURM_LOCALID"})
    if (const auto rank = environment::leading_number(name)) return *rank;
  return 0;
}

/// Null if LOFT_DEVICE matches none.
const Candidate* choose(const std::vector<Candidate>& candidates) {
  if (candidates.empty()) return nullptr;
  if (candidates.front().properties.in_place) return &candidates.front();
  const std::string wanted = environment::text("LOFT_DEVICE");
  const bool is_number = wanted.find_first_not_of("0123456789") == std::string::npos;
  std::vector<const Candidate*> matches;
  for (const Candidate& candidate : candidates) {
    const bool matched = wanted.empty() ? candidate.properties.is_gpu == candidates.front().properties.is_gpu
                         : is_number && wanted.size() <= 2
                             ? std::stoi(wanted) == &candidate - candidates.data()
                             : strcasestr(candidate.properties.name.c_str(), wanted.c_str()) != nullptr;
    if (matched) matches.push_back(&candidate);
  }
  return matches.empty() ? nullptr : matches[local_rank() % matches.size()];
}

[[noreturn]] void fail_choice(const Offer& offer) {
  if (offer.candidates.empty()) throw error(offer.failure);
  std::string names;
  for (std::size_t index = 0; index < offer.candidates.size(); ++index)
    names += (index ? ", " : "") + std::to_string(index) + " (" + offer.candidates[index].properties.name + ")";
  throw error("LOFT_DEVICE is '" + environment::text("LOFT_DEVICE") +
              "', which matches no device; set it to the index or part of the name of one of: " + names);
}

Device& open_chosen(Offer& offer, const Candidate& chosen) {
  if (offer.opened) return *offer.opened;
  Properties properties = chosen.properties;
  if (const auto limit = environment::bytes("LOFT_DEVICE_MEMORY"); limit && !properties.in_place) {
    properties.memory_bytes = std::min(properties.memory_bytes, *limit);
    properties.max_allocation = std::min(properties.max_allocation, *limit);
  }
  offer.opened = chosen.open(properties).release();
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  // Handlers run in reverse order, so this one runs before those of the driver that has just been loaded.
  if (!properties.in_place) std::atexit([] { exiting = true; });
  return *offer.opened;
}

std::string describe(const Candidate& candidate) {
  const Properties& device = candidate.properties;
  std::string text = device.name + "\n     " + std::to_string(device.units);
  if (device.in_place) {
    text += " threads, in place on host memory\n";
  } else {
    text += std::string(" units, ") + (device.is_gpu ? "GPU, " : "") + std::to_string(device.memory_bytes >> 20) +
            " MiB, groups of " + std::to_string(device.max_threads) + " threads and " +
            std::to_string(device.shared_bytes >> 10) + " KiB" + (device.has_double ? "" : ", no fp64") + "\n";
  }
  for (const std::string& line : candidate.details) text += "     " + line + "\n";
  return text;
}

}  // namespace

bool Device::alive() const {
  return !forked.load(std::memory_order_relaxed) && (properties_.in_place || !exiting.load(std::memory_order_relaxed));
}

Device& open(Target target) {
  const std::lock_guard lock(registry().mutex);
  Offer& offered = offer(target);
  if (offered.opened) return *offered.opened;
  const Candidate* chosen = choose(offered.candidates);
  if (!chosen) fail_choice(offered);
  if (!chosen->properties.exact_floats)
    environment::warn(chosen->properties.name +
                      " lacks denormals or correctly rounded division, so float results may differ from serial ones");
  return open_chosen(offered, *chosen);
}

Device* find(Target target) {
  const std::lock_guard lock(registry().mutex);
  Offer& offered = offer(target);
  if (offered.candidates.empty()) return nullptr;
  const Candidate* chosen = choose(offered.candidates);
  if (!chosen && target == Target::Cuda && choose(offer(Target::OpenCl).candidates)) return nullptr;
  if (!chosen) fail_choice(offered);
  if (!chosen->properties.exact_floats) return nullptr;
  try {
    return &open_chosen(offered, *chosen);
  } catch (const OutOfMemory&) {
    return nullptr;  // other processes have filled the device
  }
}

std::string describe_devices() {
  const std::lock_guard lock(registry().mutex);
  std::string text;
  for (const auto& [target, name] :
       {std::pair{Target::Cuda, "cuda"}, {Target::OpenCl, "opencl"}, {Target::Fortran, "fortran"}, {Target::C, "c"}}) {
    const Offer& offered = offer(target);
    text += std::string(name) + "\n";
    if (offered.candidates.empty()) text += "     " + offered.failure + "\n";
    for (const Candidate& candidate : offered.candidates)
      text += (&candidate == choose(offered.candidates) ? "* " : "  ") +
              std::to_string(&candidate - offered.candidates.data()) + ": " + describe(candidate);
  }
  return text;
}

}  // namespace loft::device
