#include "launch/values/roles.hpp"

#include <algorithm>

namespace loft::launch {
namespace {

using plan::Id;
using plan::Op;

/// The values that choose a variant, a grid or a range of memory.
std::vector<Id> all_deciding_values(const plan::Plan& plan) {
  std::vector<Id> ids{plan.trips, plan.work};
  const auto add = [&](const std::vector<Id>& more) { ids.insert(ids.end(), more.begin(), more.end()); };
  for (const plan::Buffer& buffer : plan.buffers) add({buffer.address, buffer.size});
  for (const plan::Access& access : plan.accesses) add({access.offset, access.guard, access.slot});
  for (const plan::Check& check : plan.checks) add({check.guard});
  for (const plan::Result& result : plan.results) add({result.address});
  for (const plan::Variant& variant : plan.variants) add(deciding_values(variant));
  std::erase(ids, plan::none);
  return ids;
}

/// The values that depend on a question for the oracle, which is not there when passive values are computed again.
std::vector<Id> oracle_users(const plan::Plan& plan) {
  std::vector<Id> ids;
  for (Id id = 0; id < Id(plan.values.size()); ++id) {
    const plan::Value& value = plan.values[id];
    const auto is_listed = [&](Id operand) { return std::ranges::binary_search(ids, operand); };
    if (value.op >= Op::Constant || std::ranges::any_of(value.operands, is_listed)) ids.push_back(id);
  }
  return ids;
}

/// How many of a value's first operands settle what memory it reads.
std::size_t steering_operands(const plan::Value& value) {
  if (value.op == Op::And || value.op == Op::Or || value.op == Op::Select) return 1;
  return plan::is_arithmetic(value.op) ? 0 : value.operands.size();
}

}  // namespace

std::vector<Id> deciding_values(const plan::Variant& variant) {
  std::vector<Id> ids = variant.constants;
  ids.push_back(variant.condition);
  for (const plan::Scratch& scratch : variant.scratch) ids.push_back(scratch.bytes);
  for (const plan::Step& step : variant.steps) {
    ids.insert(ids.end(), step.groups.begin(), step.groups.end());
    ids.insert(ids.end(), step.threads.begin(), step.threads.end());
    for (const plan::Parameter& parameter : step.parameters) {
      if (!parameter.fixed.empty()) ids.push_back(parameter.index);
    }
  }
  std::erase(ids, plan::none);
  return ids;
}

std::vector<Role> find_roles(const plan::Plan& plan) {
  std::vector<Role> roles(plan.values.size());
  for (std::size_t id = 0; id < roles.size(); ++id) {
    const plan::Value& value = plan.values[id];
    Role& role = roles[id];
    role.has_counter = value.op == Op::Counter;
    role.has_unknown = value.op == Op::Unknown;
    for (const Id operand : value.operands) {
      role.has_counter |= roles[operand].has_counter;
      role.has_unknown |= roles[operand].has_unknown;
      ++roles[operand].users;
    }
  }
  for (const Id id : all_deciding_values(plan)) roles[id].decides = true;
  for (const Id id : oracle_users(plan)) roles[id].decides = true;
  for (std::size_t id = roles.size(); id-- > 0;) {
    const plan::Value& value = plan.values[id];
    const std::size_t count = roles[id].decides ? value.operands.size() : steering_operands(value);
    for (std::size_t k = 0; k < count; ++k) roles[value.operands[k]].decides = true;
  }
  for (std::size_t id = 0; id < roles.size(); ++id) {
    const plan::Value& value = plan.values[id];
    roles[id].has_passive = !roles[id].decides && (value.op == Op::Read || value.op == Op::Probe);
    for (const Id operand : value.operands) roles[id].has_passive |= roles[operand].has_passive;
  }
  return roles;
}

std::vector<bool> determined_by(const plan::Plan& plan, const std::vector<Id>& same) {
  std::vector<bool> equal(plan.values.size());
  for (const Id id : same) equal[id] = true;
  for (std::size_t id = 0; id < equal.size(); ++id) {
    const plan::Value& value = plan.values[id];
    if (value.op == Op::Counter || value.op == Op::Unknown) continue;
    equal[id] = std::ranges::all_of(value.operands, [&](Id operand) { return bool(equal[operand]); });
  }
  return equal;
}

}  // namespace loft::launch
