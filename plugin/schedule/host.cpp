#include "schedule/host.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
namespace {

Expr reach(Op end, const ArrayRef& array) {
  return std::make_shared<const Node>(Node{.op = end, .type = Scalar::I64, .array = array});
}

}  // namespace

Expr parameter(std::string name, const Expr& value) {
  const bool atom = value->op == Op::Literal || (value->op == Op::Variable && !is_constant(value->var));
  return atom ? value : ref(host_variable(std::move(name), value));
}

Expr macro(std::string name, const Expr& wanted, std::int64_t fallback) {
  if (is_integer(wanted, fallback)) return wanted->type == Scalar::Bool ? wanted : as_index(wanted);
  return ref(constant(std::move(name), wanted->type == Scalar::Bool ? wanted : as_index(wanted), fallback));
}

Expr tunable(std::string name, const std::vector<std::int64_t>& choices) {
  Node node{.op = Op::Tunable, .type = Scalar::I64, .name = std::move(name)};
  for (auto choice = choices.begin(); choice != choices.end(); ++choice) {
    if (std::find(choices.begin(), choice, *choice) == choice) node.operands.push_back(wide(*choice));
  }
  return std::make_shared<const Node>(std::move(node));
}

Expr first_element(const ArrayRef& array) {
  return binary(Op::Shr, reach(Op::First, array), wide(std::countr_zero(unsigned(plan::size_of(array->element)))));
}

Expr reachable_elements(const ArrayRef& array) {
  const Expr size = wide(plan::size_of(array->element));
  return maximum(ceil_div(reach(Op::End, array) - first_element(array) * size, size), wide(0));
}

Expr disjoint() { return operation(Op::Disjoint, Scalar::Bool); }

}  // namespace loft::schedule
