#include <algorithm>

#include "ir/build.hpp"
#include "ir/normalise/normalise.hpp"
#include "ir/walk.hpp"

namespace loft::ir {

bool has_private_records(const For& loop, const BufferRef& buffer, Scalar element, std::int64_t words) {
  const VarSet assigned = assigned_in(loop.body);
  Substitution definitions;
  std::vector<Expr> indices;
  const auto note = [&](const ArrayRef& array, const Expr& index) {
    if (array->buffer == buffer && array->element == element) {
      indices.push_back(cast(Scalar::I64, substitute(index, definitions)));
    }
  };
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions_of(stmt)) {
      for_each_node(*expr, [&](const Expr& node) {
        if (node->op == Op::Load) note(node->array, node->operands[0]);
      });
    }
    if (const auto* store = stmt.as<Store>()) note(store->array, store->index);
    const auto* declare = stmt.as<Declare>();
    if (declare && declare->value && plan::is_integer(declare->var->type.scalar) && !assigned.contains(declare->var) &&
        !any_node(declare->value, [](const Expr& node) { return node->op == Op::Load || node->op == Op::BitXor; })) {
      definitions[declare->var] = substitute(declare->value, definitions);
    }
  });

  const VarSet counters = [&] {
    VarSet all{loop.counter};
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
      if (const auto* inner = stmt.as<For>()) all.insert(inner->counter);
    });
    return all;
  }();
  const auto is_nonlinear = [&](const Expr& node) {
    const bool is_linear = node->op == Op::Add || node->op == Op::Sub || node->op == Op::Mul || node->op == Op::Cast;
    return !is_linear && !is_host(node) && !counters.contains(node->var);
  };
  return std::ranges::all_of(indices, [&](const Expr& index) {
    const std::optional<std::int64_t> distance = as_integer(index - indices[0]);
    return distance && std::abs(*distance) < words && uses(index, loop.counter) && !any_node(index, is_nonlinear);
  });
}

}  // namespace loft::ir
