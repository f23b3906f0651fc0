#include "launch/verify/verify.hpp"

#include <cstdio>
#include <cstdlib>

#include "device/environment.hpp"
#include "launch/settings.hpp"

namespace loft::launch {

void fail_verification(const Site& site, const std::string& message) {
  environment::warn(site.place() + ": error: LOFT_VERIFY: " + message);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

Verification::Verification(Preparer& preparer, std::shared_ptr<Launch> launch) : launch_(std::move(launch)) {
  const Snapshot before(*launch_);
  preparer.values.forget();
  const std::shared_ptr<Launch> checking = preparer.prepare(launch_->library, {.purpose = Request::Purpose::Check});
  const std::string how = "on " + std::string(backend_name(launch_->library.device.properties().target));
  if (!checking->refusal) run(*checking, how + " with the iterations out of order", before);
  run(*launch_, how, before);
}

void Verification::run(Launch& launch, const std::string& how, const Snapshot& before) {
  try {
    if (launch.run() == Launch::Outcome::Done) runs_.push_back({how, Snapshot(*launch_)});
  } catch (const FailedCheck& failure) {
    fail_verification(launch.site, failure.what());
  }
  before.restore();
}

void Verification::conclude() const {
  const Snapshot serial(*launch_);
  for (const auto& [how, results] : runs_) {
    if (const auto difference = serial.compare(results)) {
      fail_verification(launch_->site, difference->where + " is " + difference->expected +
                                           " after the original loop, but " + difference->actual + " " + how);
    }
  }
}

}  // namespace loft::launch
