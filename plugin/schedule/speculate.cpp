#include "schedule/speculate.hpp"

#include "schedule/host.hpp"
#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
namespace {

bool is_total(const Function& function) {
  bool total = !any_node(function.result, [](const Expr& node) { return !schedule::is_total(node); });
  for_each_node(function.body, [&](const Expr& node) { total = total && schedule::is_total(node); });
  return total && !has_long_loop(function.body);
}

}  // namespace

bool is_total(const Expr& node) {
  if (node->op == Op::Call) return is_total(*node->function);
  if (node->op == Op::Load) return false;
  const bool divides = (node->op == Op::Div || node->op == Op::Rem) && plan::is_integer(node->type.scalar);
  // The loop itself divides by a host value, so a GPU is not asked for more than it survives.
  return !divides || is_host(node->operands[1]);
}

bool has_known_reach(const ArrayRef& array) {
  return array->space == Space::Global && array->buffer->address && !array->buffer->parent;
}

Reach::Reach(const ArrayRef& view)
    : array(view),
      first(parameter(view->name + "_first", first_element(view))),
      end(parameter(view->name + "_end", first + reachable_elements(view))) {}

Expr Reach::holds(const Expr& index) const { return both(at_most(as_index(first), index), less(index, as_index(end))); }

Expr Reach::is_aligned(int lanes) const {
  return both(is_aligned_at(array, first, lanes), is_aligned_at(array, end, lanes));
}

Expr Reach::load(const Expr& index, int lanes) const {
  const Expr at = as_index(index), zero = integer(array->element, 0);
  return select(holds(at), ir::load(array, at, lanes), lanes == 1 ? zero : pack(std::vector(lanes, zero)));
}

Expr is_aligned_at(const ArrayRef& array, const Expr& element, int lanes) {
  const int size = plan::size_of(array->element);
  const Expr address = as_wide(array->buffer->address) + element * size;
  return equals(binary(Op::BitAnd, address, wide(lanes * size - 1)), wide(0));
}

}  // namespace loft::schedule
