// The state of a loop's reductions, scans and last values: where it starts, how parts of it combine, where it ends up.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/patterns.hpp"
#include "ir/nest.hpp"

namespace loft::schedule {

using analysis::State;

/// Several patterns as one.
struct Fold {
  /// `before` gives the value that a variable has before its loop.
  Fold(std::vector<analysis::Pattern> parts, const std::function<ir::Expr(const ir::Var&)>& before);

  /// Sets `target` to the combination of `earlier` and `later`, either of which may be `target` itself.
  void combine(ir::Block& block, const std::vector<ir::Var>& target, State earlier, State later) const;
  /// Declares another set of variables like `state`.
  std::vector<ir::Var> declare(ir::Block& block, const std::string& suffix, const State& values) const;
  /// Declares `state` itself, at `start`.
  ir::Block declare_state() const;

  std::vector<analysis::Pattern> patterns;
  std::vector<ir::Var> state;
  State start;     // changes nothing
  State entering;  // what came before the loop
};

State values_of(const std::vector<ir::Var>& vars);
void assign(ir::Block& block, const std::vector<ir::Var>& vars, const State& values);

/// One array for each variable of a state.
struct StateArrays {
  State load(const ir::Expr& index) const;
  void store(ir::Block& block, const ir::Expr& index, const State& values) const;
  std::vector<ir::ArrayRef> arrays;
  std::vector<ir::Scalar> types;
};

/// The value that a carried variable has before the loop.
ir::Expr initial_value(const ir::Nest& nest, const ir::Var& var);
/// Appends the stores of those of `vars` that the nest carries.
void store_results(ir::Block& block, const ir::Nest& nest, const std::vector<ir::Var>& vars, const State& values);
/// The carried variables that the body uses or should set but never assigns.
std::vector<ir::Var> unassigned_results(const ir::Nest& nest);

}  // namespace loft::schedule
