#include "schedule/cpu/round_trips.hpp"

#include <algorithm>
#include <utility>

#include "analysis/facts.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::cpu {
using namespace ir;
namespace {

using FunctionRef = std::shared_ptr<const Function>;

bool converts(const Expr& node, bool (*from)(Scalar), bool (*to)(Scalar)) {
  return node->op == Op::Cast && from(node->operands[0]->type.scalar) && to(node->type.scalar);
}

/// The variables and arrays that may hold what was a floating-point value.
class Origins {
 public:
  Origins(const Block& block, std::span<const Var> given) {
    for (const Var& var : given) held_.insert(var.get());
    for (std::size_t known = -1; known != held_.size();) {
      known = held_.size();
      for_each_stmt(block, [this](const Stmt& stmt) { note(stmt); });
    }
  }

  bool is_from_float(const Expr& expr) const {
    if (!plan::is_integer(expr->type.scalar)) return false;
    if (expr->op == Op::Call || converts(expr, plan::is_float, plan::is_integer)) return true;
    if (expr->op == Op::Load) return held_.contains(analysis::storage_of(expr->array));
    return held_.contains(expr->var.get()) ||
           std::ranges::any_of(expr->operands, [this](const Expr& operand) { return is_from_float(operand); });
  }

 private:
  void note(const Stmt& stmt) {
    const auto hold = [this](const void* place, const Expr& value) {
      if (value && is_from_float(value)) held_.insert(place);
    };
    if (const auto* declare = stmt.as<Declare>()) hold(declare->var.get(), declare->value);
    if (const auto* assign = stmt.as<Assign>()) hold(assign->var.get(), assign->value);
    if (const auto* store = stmt.as<Store>()) hold(analysis::storage_of(store->array), store->value);
  }

  std::unordered_set<const void*> held_;
};

Expr without_minus_zero(const Expr& value) {
  const Expr zero = integer(value->type.scalar, 0);
  if (value->type.lanes == 1) return select(equals(value, zero), zero, value);
  std::vector<Expr> lanes;
  lanes.reserve(value->type.lanes);
  for (int k = 0; k < value->type.lanes; ++k) lanes.push_back(without_minus_zero(lane(value, k)));
  return pack(std::move(lanes));
}

class Guard {
 public:
  /// `result` is that of a function, or null.
  void run(Block& block, std::span<const Var> parameters, Expr* result) {
    const Origins origins(block, parameters);
    const auto guard = [&](const Expr& node) -> Expr {
      if (node->op == Op::Call) {
        Node call = *node;
        call.function = guarded(node->function);
        return std::make_shared<const Node>(std::move(call));
      }
      const bool returns = converts(node, plan::is_integer, plan::is_float) && origins.is_from_float(node->operands[0]);
      return returns ? without_minus_zero(node) : node;
    };
    rewrite(block, guard);
    if (result) *result = rewrite(*result, guard);
  }

 private:
  FunctionRef guarded(const FunctionRef& function) {
    if (const auto known = functions_.find(function); known != functions_.end()) return known->second;
    Function copy = *function;
    run(copy.body, copy.parameters, &copy.result);
    return functions_[function] = std::make_shared<const Function>(std::move(copy));
  }

  std::unordered_map<FunctionRef, FunctionRef> functions_;
};

}  // namespace

void guard_round_trips(std::span<Variant> variants) {
  Guard guard;
  for (Variant& variant : variants) guard.run(variant.kernels[0].body, {}, nullptr);
}

}  // namespace loft::schedule::cpu
