#include "launch/tuning/tuner.hpp"

#include <chrono>
#include <cmath>
#include <utility>

#include "device/environment.hpp"
#include "launch/profile/timeline.hpp"
#include "launch/verify/snapshot.hpp"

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
std::vector<std::uint64_t> numbers_of(const Dispatch& dispatch) {
  std::vector<std::uint64_t> numbers;
  for (const Call& call : dispatch.calls) {
    for (const auto& counts : {call.grid.groups, call.grid.threads})
      numbers.insert(numbers.end(), counts.begin(), counts.end());
    for (const device::Argument& argument : call.arguments) numbers.push_back(argument.bits);
  }
  return numbers;
}

std::string describe(const Choice& choice) {
  std::string text = choice.variant;
  for (const auto& [name, value] : choice.settings) text += " " + name + "=" + std::to_string(value);
  return text;
}

std::string in_microseconds(double seconds) { return std::to_string(std::llround(seconds * 1e6)) + " us"; }

class Tuner {
 public:
  Tuner(Preparer& preparer, Launch& usual) : preparer_(preparer), usual_(usual), before_(usual) {}

  void run() {
    const Choice untuned{usual_.dispatch.variant->name};
    const double untuned_seconds = measure(usual_, untuned);
    if (untuned_seconds != unusable) search();
    // A winner must stand out from the noise, both now and when the two are timed again.
    constexpr double margin = 0.97;
    bool wins = best_launch_ != nullptr && best_seconds_ < margin * untuned_seconds;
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
    const auto [known, is_new] = tried_.try_emplace({launch->dispatch.build, numbers_of(launch->dispatch)}, unusable);
    if (!is_new) return known->second;
    known->second = measure(*launch, choice);
    if (known->second < best_seconds_)
      std::tie(best_, best_launch_, best_seconds_) = std::tie(choice, launch, known->second);
    return known->second;
  }

  /// The shortest of a few runs. The first run of all gives the results that later ones must match.
  double measure(Launch& launch, const Choice& choice) {
    constexpr int runs = 5;
    constexpr double hopeless = 3;
    double seconds = unusable;
    std::string fault;
    for (int run = 0; run < runs && fault.empty() && (run < 2 || seconds < hopeless * best_seconds_); ++run) {
      const Stopwatch stopwatch;
      fault = run_once(launch, run == 0);
      seconds = std::min(seconds, stopwatch.seconds);
    }
    report(describe(choice) + ": " + (fault.empty() ? in_microseconds(seconds) : "rejected: " + fault));
    return fault.empty() ? seconds : unusable;
  }

  std::string run_once(Launch& launch, bool check) {
    std::string fault;
    try {
      if (launch.run() == Launch::Outcome::Rerun) {
        fault = "it needs the original loop";
      } else if (!reference_) {
        reference_.emplace(usual_);
      } else if (const auto difference = check ? reference_->compare(Snapshot(usual_)) : std::nullopt) {
        fault = difference->where + " is " + difference->actual + ", not " + difference->expected;
      }
    } catch (const error& failure) {
      fault = failure.what();
    }
    before_.restore();
    return fault;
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
  std::map<std::pair<const Build*, std::vector<std::uint64_t>>, double> tried_;
  Choice best_;
  std::shared_ptr<Launch> best_launch_;
  double best_seconds_ = unusable;
};

}  // namespace

void tune(Preparer& preparer, Launch& usual) { Tuner(preparer, usual).run(); }

}  // namespace loft::launch
