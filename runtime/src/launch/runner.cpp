#include "launch/runner.hpp"

#include "launch/backends.hpp"
#include "launch/slices.hpp"
#include "launch/tuning/tuner.hpp"
#include "memory/residency.hpp"

namespace loft::launch {
namespace {

// Under `auto`, in the plan's rough operations, of which a core does a few in a nanosecond.
constexpr double least_work = 0x1p16;        // pays for a launch
constexpr double least_moved_work = 0x1p18;  // pays for a launch that must also fetch its results
constexpr double large_work = 0x1p21;        // is launched at first sight
constexpr double start_up_work = 0x1p26;     // in all, pays for a driver and a cached kernel

}  // namespace

Runner::Runner(Site& site, ThreadContext& context)
    : site_(site),
      context_(context),
      settings_(settings()),
      preparer_(site),
      is_abandoned_(is_fusion() && (settings_.serial || settings_.verify)) {}

bool Runner::run(Roots roots) {
  if (is_abandoned_) return false;
  if (settings_.serial) return count_serial_run();
  if (tiny_ && !memory::holding && tiny_->compare(roots) == Inputs::Match::Same) return count_serial_run();
  if (const std::shared_ptr<Launch>* known = recall(roots)) {
    try {
      return carry_out(*known);
    } catch (const device::OutOfMemory&) {
      launches_.clear();
    }
  }
  try {
    return run_anew(roots);
  } catch (const Unfit&) {
    if (!is_fusion()) throw;
    is_abandoned_ = true;
    return false;
  }
}

std::shared_ptr<Launch>* Runner::recall(Roots roots) {
  for (auto known = launches_.begin(); known != launches_.end(); ++known) {
    Launch& launch = **known;
    if (!launch.library.device.alive()) return nullptr;
    const Inputs::Match match = launch.inputs.compare(roots);
    if (match == Inputs::Match::Different) continue;
    const bool lacks_kernels =
        launch.is_small && launch.dispatch.build == nullptr && !launch.refusal && launch.is_resident();
    const bool has_grown = launch.is_small && launch.work >= least_work && !launch.is_resident();
    if (lacks_kernels || has_grown || preparer_.stability.total_work >= launch.expires) {
      launches_.erase(known);
      return nullptr;
    }
    if (match == Inputs::Match::PassiveChanged) {
      context_.deferral.forget();
      preparer_.values.start(roots);
      launch.refresh(preparer_.values);
    }
    std::rotate(launches_.begin(), known, known + 1);
    return &launches_.front();
  }
  return nullptr;
}

bool Runner::is_small(double work) {
  if (work >= large_work) return false;
  if (work < (memory::region_depth > 0 ? least_work : least_moved_work)) return true;
  forgone_work_ += work;
  return forgone_work_ < start_up_work;
}

bool Runner::run_anew(Roots roots) {
  if (settings_.target && library_ == nullptr) library_ = next_library(site_);
  Evaluator& values = preparer_.values;
  values.start(roots);
  if (values.number(site_.plan.trips) <= 0) {
    if (settings_.is_reported()) ++site_.tally.empty_launches;
    return false;
  }
  const bool may_decline = settings_.is_automatic() && !settings_.verify;
  const double work = may_decline ? census_.take(values, preparer_.work()) : preparer_.work();
  const bool small = may_decline && is_small(work);
  if (small && !memory::holding) {
    if (work < least_work) tiny_ = values.inputs;
    return count_serial_run();
  }
  if (library_ == nullptr && census_.is_repaid(true)) library_ = next_library(site_);
  for (Library* library = library_; library != nullptr; library = next_library(site_, library)) {
    if (!library->device.alive() || !census_.is_repaid(library->device.properties().in_place)) break;
    try {
      return attempt(*library, roots, small);
    } catch (const Unfit& failure) {
      if (settings_.target || is_fusion()) throw;
      site_.warn("passing over the " + std::string(backend_name(library->device.properties().target)) +
                 " backend: " + failure.what());
      values.start(roots);
    }
  }
  if (!is_fusion()) memory::synchronise();
  return count_serial_run();
}

bool Runner::attempt(Library& library, Roots roots, bool small) {
  const Request request{small ? Request::Purpose::RunIfResident : Request::Purpose::Run};
  std::shared_ptr<Launch> launch = preparer_.prepare(library, request);
  if (settings_.tune && !small && !launch->refusal && stored_choice(library, launch->work) == nullptr) {
    context_.deferral.forget();
    tune(preparer_, *launch);
    preparer_.values.start(roots);
    launch = preparer_.prepare(library, request);
  }
  try {
    if (settings_.verify && !launch->refusal) {
      context_.verification = std::make_unique<Verification>(preparer_, launch);
      count_launch(library);
      return false;
    }
    const bool launched = carry_out(launch);
    constexpr std::size_t capacity = 8;
    if (launches_.size() == capacity) launches_.pop_back();
    launches_.insert(launches_.begin(), std::move(launch));
    return launched;
  } catch (const device::OutOfMemory& failure) {
    return carry_out_in_slices(*launch, roots, failure);
  }
}

bool Runner::carry_out(const std::shared_ptr<Launch>& launch) {
  if (launch->refusal || (launch->is_small && !launch->is_resident())) return decline(*launch);
  return conclude(*launch, context_.deferral.run(launch));
}

bool Runner::carry_out_in_slices(Launch& launch, Roots roots, const device::OutOfMemory& failure) {
  if (const std::optional<Launch::Outcome> outcome = run_in_slices(preparer_, roots, launch)) {
    if (settings_.verify) site_.warn("LOFT_VERIFY does not check a loop that runs in slices");
    return conclude(launch, *outcome);
  }
  const auto is_guess = [](const memory::Use& use) { return use.footprint->may_fault(); };
  if (std::ranges::none_of(launch.placement.uses, is_guess)) {
    throw Unfit("its arrays, " + std::to_string(bytes_needed(launch)) +
                " bytes, do not fit the device, even in slices (" + failure.what() +
                "); use a smaller problem or another backend");
  }
  launch.refusal.reason = "the memory that it might reach does not fit the device";
  return decline(launch);
}

bool Runner::conclude(Launch& launch, Launch::Outcome outcome) {
  if (outcome == Launch::Outcome::Rerun) {
    launch.yield_to_host();
    return count_serial_run();
  }
  preparer_.stability.total_work += launch.work;
  count_launch(launch.library);
  return true;
}

bool Runner::decline(Launch& launch) {
  if (is_fusion()) return false;
  if (settings_.verify && launch.refusal.users_fault) fail_verification(site_, launch.refusal.reason);
  if (settings_.target) site_.warn("running the original loop, because " + launch.refusal.reason);
  launch.yield_to_host();
  return count_serial_run();
}

void Runner::count_launch(const Library& library) {
  if (settings_.is_reported()) ++site_.tally.launches.at(std::size_t(library.device.properties().target));
}

bool Runner::count_serial_run() {
  if (settings_.is_reported()) ++site_.tally.serial_runs;
  return false;
}

}  // namespace loft::launch
