// Computes a plan's host values on demand, and each at most once for a launch.
#pragma once

#include <cstdint>
#include <vector>

#include "launch/footprint/linear.hpp"
#include "launch/values/inputs.hpp"
#include "launch/values/roles.hpp"

namespace loft::launch {

/// Answers the operations that ask about the device, the schedule or the loop's footprints.
class Oracle {
 public:
  virtual std::uint64_t answer(const plan::Value& question) = 0;

 protected:
  ~Oracle() = default;
};

/// The number that an integer's bits stand for.
inline Wide number(plan::Scalar type, std::uint64_t bits) {
  return plan::is_signed(type) ? Wide(std::int64_t(bits)) : Wide(bits);
}

class Evaluator {
 public:
  Evaluator(const plan::Plan& plan, const std::vector<Role>& roles);

  /// Begins a launch.
  void start(Roots roots);
  /// Forgets the values so far, because the oracle's answers have changed.
  void forget() { ++epoch_; }

  std::uint64_t bits(plan::Id id) { return slots_[id].epoch >= epoch_ ? slots_[id].bits : compute(id); }
  std::int64_t integer(plan::Id id) { return std::int64_t(bits(id)); }
  Wide number(plan::Id id) { return launch::number(plan.values[id].type, bits(id)); }
  /// True for `none`.
  bool holds(plan::Id condition) { return condition == plan::none || bits(condition) != 0; }

  /// See `determined_by`.
  const std::vector<bool>& same_in(int separation);

  const plan::Plan& plan;
  const std::vector<Role>& roles;
  Inputs inputs;             // all that was read since `start`
  Oracle* oracle = nullptr;  // without one, a question's answer is its first operand, or zero

 private:
  struct Slot {
    std::uint64_t bits = 0;
    std::uint64_t epoch = 0;  // the last in which `bits` is good
  };
  std::uint64_t compute(plan::Id id);
  std::uint64_t evaluate(plan::Id id);

  std::vector<Slot> slots_;
  std::vector<std::vector<bool>> same_;  // by separation, once asked for
  std::uint64_t epoch_ = 1;
  Roots roots_ = nullptr;
};

/// The host values that an analysis used. It is good for any launch in which they are the same.
class Premises {
 public:
  /// The value, now on record.
  std::uint64_t use(Evaluator& values, plan::Id id);
  /// Asks in the order of first use, so it computes nothing that the analysis would not.
  bool hold(Evaluator& values) const;

 private:
  struct Premise {
    plan::Id id;
    std::uint64_t bits;
  };
  std::vector<Premise> list_;
};

}  // namespace loft::launch
