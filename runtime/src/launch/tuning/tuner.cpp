#include "launch/tuning/tuner.hpp"

#include <chrono>
#include <cmath>
#include <utility>

#include "device/environment.hpp"
#include "launch/profile/timeline.hpp"
#include "launch/verify/snapshot.hpp"
#include "memory/residency.hpp"

namespace loft::launch {
namespace {

using Clock = std::chrono::steady_clock;
using plan::Id;

/// The values that each tunable may take, its default first.
using Space = std::map<std::string, std::vector<std::int64_t>>;

constexpr double unusable = std::numeric_limits<double>::infinity();

Space space_of(const plan::Plan& plan, const plan::Variant& variant) {
  std::vector<bool> used(plan.values.size());
  for (const Id id : deciding_values(variant)) used[id] = true;
  Space space;
  for (std::size_t id = used.size(); id-- > 0;) {
    const plan::Value& value = plan.values[id];
    if (!used[id]) continue;
    for (const Id operand : value.operands) {
      used[operand] = true;
      if (value.op != plan::Op::Tunable || plan.values[operand].op != plan::Op::Literal) continue;
      const auto candidate = std::int64_t(plan.values[operand].bits);
      if (std::ranges::count(space[value.name], candidate) == 0) space[value.name].push_back(candidate);
    }
  }
  return space;
}

/// Different settings may come to the same kernels with the same grids and arguments.
using Key = std::pair<const Build*, std::vector<std::uint64_t>>;

Key key_of(const Launch& launch) {
  std::vector<std::uint64_t> numbers;
  for (const Call& call : launch.dispatch.calls) {
    for (const auto& counts : {call.grid.groups, call.grid.threads})
      numbers.insert(numbers.end(), counts.begin(), counts.end());
    for (const device::Argument& argument : call.arguments) numbers.push_back(argument.bits);
  }
  return {launch.dispatch.build, numbers};
}

std::string describe(const Choice& choice) {
  std::string text = choice.variant.empty() ? "the default" : choice.variant;
  for (const auto& [name, value] : choice.settings) text += " " + name + "=" + std::to_string(value);
  return text;
}

std::string in_microseconds(double seconds) { return std::to_string(std::llround(seconds * 1e6)) + " us"; }

/// Whether nothing that the loop stores can steer its accesses or make it fail, so that it can be timed again and
/// again.
bool may_run_on_own_results(const Launch& launch) {
  const plan::Plan& plan = launch.site.plan;
  if (plan.failures.empty() && std::ranges::count(plan.values, plan::Op::Unknown, &plan::Value::op) == 0) return true;
  const auto is_output_only = [&](const plan::Access& access) {
    return access.mode != plan::Mode::Read || !(*launch.placement.shape)[access.buffer].writes;
  };
  return !plan.unordered && launch.placement.aliases().empty() && std::ranges::all_of(plan.accesses, is_output_only);
}

/// Keeps a launch's arrays on the device, and at its end forgets what has become of them there.
class ScratchRegion {
 public:
  explicit ScratchRegion(const Launch& launch) : placement_(launch.placement) { ++memory::region_depth; }
  ScratchRegion(const ScratchRegion&) = delete;
  ~ScratchRegion() {
    for (std::size_t use = 0; use < placement_.uses.size(); ++use) memory::discard(placement_.hull_of(use));
    --memory::region_depth;
  }

 private:
  const Placement& placement_;
};

class Tuner {
 public:
  Tuner(Preparer& preparer, Launch& usual) : preparer_(preparer), usual_(usual), before_(usual) {}

  void run() {
    const Choice untuned;
    const double untuned_seconds = measure(usual_, untuned);
    if (untuned_seconds != unusable) search();
    // A winner must stand out from the noise, both now and when the two are timed again.
    constexpr double margin = 0.97;
    bool wins =
        best_launch_ != nullptr && key_of(*best_launch_) != key_of(usual_) && best_seconds_ < margin * untuned_seconds;
    wins = wins && measure(*best_launch_, best_) < margin * measure(usual_, untuned);
    const Choice& winner = wins ? best_ : untuned;
    store_choice(usual_.site, usual_.library, usual_.work, winner);
    report("keeping " + describe(winner));
  }

 private:
  struct Start {
    Choice choice;
    Space space;
    double seconds;
  };

  void search() {
    const plan::Plan& plan = usual_.site.plan;
    std::vector<Start> starts;
    double size = 0;
    for (int index = 0; index < int(plan.variants.size()); ++index) {
      const plan::Variant& variant = plan.variants[index];
      if (!usual_.library.offers(index) || variant.checking || variant.repeats > 1) continue;
      starts.push_back({{variant.name}, space_of(plan, variant), attempt({variant.name})});
      double points = 1;
      for (const auto& [name, candidates] : starts.back().space) points *= double(candidates.size());
      size += points;
    }
    std::ranges::sort(starts, {}, &Start::seconds);
    constexpr double small_space = 48;
    for (Start& start : starts) {
      if (size <= small_space) {
        try_all(start.choice, start.space, start.space.begin());
      } else if (start.seconds != unusable) {
        descend(start);
      }
    }
  }

  void try_all(Choice choice, const Space& space, Space::const_iterator axis) {
    if (axis == space.end()) return void(attempt(choice));
    for (const std::int64_t candidate : axis->second) {
      choice.settings[axis->first] = candidate;
      try_all(choice, space, std::next(axis));
    }
  }

  void descend(Start& at) {
    for (bool improved = true; std::exchange(improved, false);) {
      for (const auto& [name, candidates] : at.space) {
        for (const std::int64_t candidate : candidates) {
          Choice next = at.choice;
          next.settings[name] = candidate;
          const double seconds = attempt(next);
          if (seconds >= at.seconds) continue;
          at.choice = next;
          at.seconds = seconds;
          improved = true;
        }
      }
    }
  }

  double attempt(const Choice& choice) {
    if (std::chrono::duration<double>(Clock::now() - started_).count() > settings().tune_seconds) return unusable;
    preparer_.values.forget();
    const std::shared_ptr<Launch> launch = preparer_.prepare(usual_.library, {Request::Purpose::Trial, &choice});
    if (launch->refusal) return unusable;
    const auto [known, is_new] = tried_.try_emplace(key_of(*launch), unusable);
    if (!is_new) return known->second;
    known->second = measure(*launch, choice);
    if (known->second < best_seconds_)
      std::tie(best_, best_launch_, best_seconds_) = std::tie(choice, launch, known->second);
    return known->second;
  }

  /// The shortest of a few runs.
  double measure(Launch& launch, const Choice& choice) {
    double seconds = unusable;
    std::string fault;
    try {
      fault = check(launch);
      if (fault.empty()) seconds = time(launch);
    } catch (const error& failure) {
      fault = failure.what();
    }
    before_.restore();
    report(describe(choice) + ": " + (fault.empty() ? in_microseconds(seconds) : "rejected: " + fault));
    return seconds;
  }

  /// What is wrong with the results, if anything. The first run of all gives those that later ones must match.
  std::string check(Launch& launch) {
    const Stopwatch keeps_it_out_of_the_profile;
    if (launch.run() == Launch::Outcome::Rerun) return "it needs the original loop";
    Snapshot results(usual_);
    const auto difference = reference_ ? reference_->compare(results) : std::nullopt;
    if (!reference_) reference_.emplace(std::move(results));
    return difference ? difference->where + " is " + difference->actual + ", not " + difference->expected : "";
  }

  double time(Launch& launch) {
    constexpr int runs = 5;
    constexpr double hopeless = 3;
    const ScratchRegion region(launch);
    const bool restores = !may_run_on_own_results(launch);
    double seconds = unusable;
    for (int run = 0; run < runs && (run == 0 || seconds < hopeless * best_seconds_); ++run) {
      if (restores) before_.restore();
      const Stopwatch stopwatch;
      launch.run();
      seconds = std::min(seconds, stopwatch.seconds);
    }
    return seconds;
  }

  void report(const std::string& text) const {
    const std::string line =
        usual_.site.place() + ": tuning on " + usual_.library.device.properties().name + ": " + text;
    environment::warn(line);
    log_trial(line);
  }

  Preparer& preparer_;
  Launch& usual_;
  const Clock::time_point started_ = Clock::now();
  const Snapshot before_;
  std::optional<Snapshot> reference_;
  std::map<Key, double> tried_;
  Choice best_;
  std::shared_ptr<Launch> best_launch_;
  double best_seconds_ = unusable;
};

}  // namespace

void tune(Preparer& preparer, Launch& usual) { Tuner(preparer, usual).run(); }

}  // namespace loft::launch
