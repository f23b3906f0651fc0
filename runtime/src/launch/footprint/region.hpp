// Turns a plan's guards and subscripts into linear systems and forms, now that sizes are numbers.
//
// Counters and unknowns become variables. So does whatever is not linear in them, with the best bounds at hand.
// Guards come first, so that in `if (i > 0) a[i - 1]` an unsigned `i - 1` is seen not to wrap.
#pragma once

#include <optional>
#include <vector>

#include "launch/footprint/linear.hpp"
#include "launch/values/evaluator.hpp"

namespace loft::launch {

/// What a variable stands for: a plan's value, or its quotient (`part` > 0) or remainder (`part` < 0) by `|part|`.
/// Part 1 is the value read as a signed number.
struct Origin {
  plan::Id id;
  std::int64_t part = 0;
  bool operator==(const Origin&) const = default;
};

/// Some iterations of a nest.
struct Region {
  System system;
  std::vector<Origin> origins;                    // one for each variable
  std::vector<std::pair<plan::Id, Form>> shared;  // forms of values that have several users

  std::optional<int> find(Origin origin) const;
};

class Lineariser {
 public:
  /// `slice` limits the parallel loop's counter.
  Lineariser(Evaluator& values, Premises& premises, Interval slice = {});

  /// The iterations of the loops with these counters in which the guard, if any, may hold.
  std::vector<Region> where(plan::Id guard, const std::vector<plan::Id>& counters);
  /// The value of an offset in bytes. Address arithmetic is taken not to wrap by way of data.
  Form offset(Region& region, plan::Id id);

 private:
  using Regions = std::vector<Region>;

  // Conditions, in guards.cpp. Each appends the parts of `region` in which the condition is `truth`.
  void assume(Region region, plan::Id condition, bool truth, Regions& out);
  void assume_both(Region region, plan::Id first, bool first_truth, plan::Id second, bool second_truth, Regions& out);
  void assume_comparison(Region region, const plan::Value& comparison, bool truth, Regions& out);
  bool may_split(plan::Id condition);
  bool keeps_value(const plan::Value& cast) const;
  std::optional<Region> split_at_wrap(Region& region, plan::Id id);
  Interval limit_range(Region& region, plan::Id limit);
  void require_within(Region& region, const Form& form, plan::Id limit, int sign);

  // Numbers, in region.cpp.
  Form value(Region& region, plan::Id id);
  /// Equal to the value modulo the size of its type.
  Form residue(Region& region, plan::Id id);
  Form convert(Region& region, plan::Id id);
  Form ring_operation(Region& region, plan::Id id);
  Form counter(Region& region, plan::Id id);
  Form division(Region& region, plan::Id id);
  Form extremum(Region& region, plan::Id id);
  Form selection(Region& region, plan::Id id);
  Form opaque(Region& region, plan::Id id, Interval range = {});
  Interval range(Region& region, plan::Id id) { return region.system.range(value(region, id)); }

  void renew_budget();
  const plan::Value& node(plan::Id id) const { return values_.plan.values[id]; }

  Evaluator& values_;
  Premises& premises_;
  Interval slice_;
  int steps_left_ = 0;
  int splits_left_ = 0;
};

/// The values that a type can hold.
Interval range_of(plan::Scalar type);

}  // namespace loft::launch
