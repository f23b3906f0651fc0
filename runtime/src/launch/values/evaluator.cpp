#include "launch/values/evaluator.hpp"

#include "plan/maths.hpp"

namespace loft::launch {

using plan::Id;
using plan::Op;

Evaluator::Evaluator(const plan::Plan& loop_plan, const std::vector<Role>& value_roles)
    : plan(loop_plan), roles(value_roles), slots_(loop_plan.values.size()), same_(loop_plan.separations.size()) {
  for (std::size_t id = 0; id < slots_.size(); ++id) {
    if (plan.values[id].op == Op::Literal) slots_[id] = {plan.values[id].bits, ~std::uint64_t(0)};
  }
}

void Evaluator::start(Roots roots) {
  roots_ = roots;
  oracle = nullptr;
  inputs.clear();
  forget();
}

const std::vector<bool>& Evaluator::same_in(int separation) {
  if (same_[separation].empty()) same_[separation] = determined_by(plan, plan.separations[separation].same);
  return same_[separation];
}

std::uint64_t Evaluator::compute(Id id) {
  const std::uint64_t result = evaluate(id);
  slots_[id] = {result, epoch_};
  return result;
}

std::uint64_t Evaluator::evaluate(Id id) {
  const plan::Value& value = plan.values[id];
  const std::vector<Id>& operands = value.operands;
  switch (value.op) {
    case Op::And: return bits(operands[0]) != 0 && bits(operands[1]) != 0;
    case Op::Or: return bits(operands[0]) != 0 || bits(operands[1]) != 0;
    case Op::Select: return bits(operands[bits(operands[0]) != 0 ? 1 : 2]);
    case Op::Root: return inputs.root(roots_, value.bits);
    case Op::TableAddress: return memory::address_of(plan.tables[value.bits].data());
    case Op::HostMath:
      return plan::apply_host_function(value.bits, value.type, bits(operands.front()), bits(operands.back()));
    case Op::Read:
    case Op::Probe: {
      const bool doubtful = value.op == Op::Probe;
      const Input input{.address = integer(operands[0]),
                        .id = id,
                        .size = std::uint8_t(plan::size_of(value.type)),
                        .doubtful = doubtful,
                        .passive = !roles[id].decides};
      return plan::from_storage(value.type, inputs.read(input));
    }
    default: break;
  }
  if (!plan::is_arithmetic(value.op) && oracle != nullptr) return oracle->answer(value);
  const std::uint64_t first = operands.empty() ? 0 : bits(operands[0]);
  if (!plan::is_arithmetic(value.op)) return first;
  const std::uint64_t second = operands.size() > 1 ? bits(operands[1]) : 0;
  return plan::apply(value.op, value.type, plan.values[operands[0]].type, first, second);
}

std::uint64_t Premises::use(Evaluator& values, Id id) {
  const std::uint64_t bits = values.bits(id);
  const auto is_this = [&](const Premise& premise) { return premise.id == id; };
  if (values.plan.values[id].op != Op::Literal && std::ranges::none_of(list_, is_this)) list_.push_back({id, bits});
  return bits;
}

bool Premises::hold(Evaluator& values) const {
  return std::ranges::all_of(list_, [&](const Premise& premise) { return values.bits(premise.id) == premise.bits; });
}

}  // namespace loft::launch
