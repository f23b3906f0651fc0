#include "schedule/state.hpp"

#include <algorithm>
#include <utility>

#include "schedule/host.hpp"
#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;

Fold::Fold(std::vector<analysis::Pattern> parts, const std::function<Expr(const Var&)>& before)
    : patterns(std::move(parts)) {
  for (const analysis::Pattern& pattern : patterns) {
    State values;
    for (std::size_t k = 0; k < pattern.variables(); ++k) values.push_back(before(pattern.state[k]));
    std::ranges::copy(pattern.state, std::back_inserter(state));
    std::ranges::copy(pattern.start(values), std::back_inserter(start));
    std::ranges::copy(pattern.entering(values), std::back_inserter(entering));
  }
}

void Fold::combine(Block& block, const std::vector<Var>& target, State earlier, State later) const {
  for (std::size_t k = 0; k < state.size(); ++k) {
    for (State* side : {&earlier, &later}) (*side)[k] = hold(block, (*side)[k], state[k]->name + "_part");
  }
  std::size_t first = 0;
  for (const analysis::Pattern& pattern : patterns) {
    const auto own = [&](const State& all) { return State(&all[first], &all[first] + pattern.state.size()); };
    State combined = pattern.combine(own(earlier), own(later));
    const Expr choice = combined[0]->op == Op::Select ? combined[0]->operands[0] : nullptr;
    if (choice && combined.size() > 1) {
      const Expr takes = hold(block, choice, "takes");
      for (Expr& value : combined)
        value = rewrite(value, [&](const Expr& node) { return same(node, choice) ? takes : node; });
    }
    // All are computed before any is assigned, so that the operands need not be copied.
    for (std::size_t k = 0; k < combined.size(); ++k) combined[k] = hold(block, combined[k], state[first + k]->name);
    for (const Expr& value : combined) block.push_back(Assign{target[first++], value, {}});
  }
}

std::vector<Var> Fold::declare(Block& block, const std::string& suffix, const State& values) const {
  std::vector<Var> vars;
  for (std::size_t k = 0; k < state.size(); ++k) {
    vars.push_back(variable(state[k]->name + suffix, state[k]->type));
    block.push_back(Declare{vars.back(), values[k]});
  }
  return vars;
}

Block Fold::declare_state() const {
  Block block;
  for (std::size_t k = 0; k < state.size(); ++k) block.push_back(Declare{state[k], start[k]});
  return block;
}

State values_of(const std::vector<Var>& vars) {
  State values;
  for (const Var& var : vars) values.push_back(ref(var));
  return values;
}

void assign(Block& block, const std::vector<Var>& vars, const State& values) {
  for (std::size_t k = 0; k < vars.size(); ++k) block.push_back(Assign{vars[k], values[k], {}});
}

State StateArrays::load(const Expr& index) const {
  State values;
  for (std::size_t k = 0; k < arrays.size(); ++k) values.push_back(cast(types[k], ir::load(arrays[k], index)));
  return values;
}

void StateArrays::store(Block& block, const Expr& index, const State& values) const {
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    block.push_back(Store{arrays[k], index, cast(arrays[k]->element, values[k]), {}});
  }
}

Expr initial_value(const Nest& nest, const Var& var) {
  const Expr& initial = std::ranges::find(nest.carried, var, &Carried::var)->initial;
  const Scalar type = var->type.scalar;
  return cast(type, parameter(var->name + "_before", cast(type == Scalar::F16 ? Scalar::F32 : type, initial)));
}

void store_results(Block& block, const Nest& nest, const std::vector<Var>& vars, const State& values) {
  for (std::size_t k = 0; k < vars.size(); ++k) {
    const auto slot = std::ranges::find(nest.carried, vars[k], &Carried::var);
    if (slot == nest.carried.end()) continue;
    if (slot->rerun_if_nan >= 0) append_if(block, binary(Op::Ne, values[k], values[k]), {Fail{slot->rerun_if_nan}});
    const Scalar type = vars[k]->type.scalar;
    const auto view =
        std::make_shared<Array>(Array{.name = vars[k]->name + "_result", .element = type, .space = Space::Results});
    block.push_back(Store{view, number((slot - nest.carried.begin()) * 8 / plan::size_of(type)), values[k], {}});
  }
}

std::vector<Var> unassigned_results(const Nest& nest) {
  const VarSet assigned = assigned_in(nest.loop.body);
  std::vector<Var> vars;
  for (const Carried& carried : nest.carried) {
    if (!carried.final && !assigned.contains(carried.var)) vars.push_back(carried.var);
  }
  return vars;
}

}  // namespace loft::schedule
