// What each value of a plan depends on and is used for, worked out once for a loop.
#pragma once

#include <vector>

#include "plan/plan.hpp"

namespace loft::launch {

struct Role {
  bool has_counter = false;
  bool has_unknown = false;
  bool decides = false;      // something other than a kernel's argument or a result depends on it
  bool has_passive = false;  // it depends on a read that decides nothing
  int users = 0;

  /// The host can compute it.
  bool is_invariant() const { return !has_counter && !has_unknown; }
};

/// The values that say whether a variant runs, how it is compiled, and on what grids.
std::vector<plan::Id> deciding_values(const plan::Variant& variant);

/// One for each value.
std::vector<Role> find_roles(const plan::Plan& plan);

/// For each value, whether it is equal in two iterations that agree on the counters and unknowns in `same`.
std::vector<bool> determined_by(const plan::Plan& plan, const std::vector<plan::Id>& same);

}  // namespace loft::launch
