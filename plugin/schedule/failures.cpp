#include "schedule/failures.hpp"

#include <utility>

#include "analysis/facts.hpp"
#include "analysis/patterns.hpp"
#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
namespace {

class BoundsChecker {
 public:
  explicit BoundsChecker(Nest& nest) : nest_(nest), facts_(nest.loop) {}

  Block run(Block block) {
    Block result;
    for (Stmt& stmt : block) {
      const Stmt original = blocks_of(stmt).empty() ? stmt : Stmt(Break{});
      for (Expr* expr : expressions_of(stmt)) *expr = checked(*expr, boolean(true), result);
      for (Block* inner : blocks_of(stmt)) *inner = run(std::move(*inner));
      Expr allowed = boolean(true);
      if (const auto* store = original.as<Store>(); store && needs_check(store->array, store->index)) {
        allowed = check(store->array, stmt.as<Store>()->index, allowed, store->at, result);
      }
      if (const auto* atomic = original.as<Atomic>(); atomic && needs_check(atomic->array, atomic->index)) {
        allowed = check(atomic->array, stmt.as<Atomic>()->index, allowed, atomic->at, result);
      }
      append_if(result, allowed, {std::move(stmt)});
    }
    return result;
  }

 private:
  bool needs_check(const ArrayRef& array, const Expr& index) const {
    return array->space == Space::Global && array->buffer->size && !array->buffer->parent &&
           facts_.depends_on_data(index);
  }

  /// `reached` says whether the program evaluates `expr`.
  Expr checked(const Expr& expr, const Expr& reached, Block& before) {
    if (!any_node(expr, is_global_load)) return expr;
    const bool lazy = expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
    std::vector<Expr> operands = expr->operands;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const bool on_false = k == 2 || expr->op == Op::Or;
      const Expr taken = !lazy || k == 0 ? boolean(true) : on_false ? negation(operands[0]) : operands[0];
      operands[k] = checked(operands[k], both(reached, taken), before);
    }
    if (operands == expr->operands && expr->op != Op::Load) return expr;
    Expr result = rebuild(expr, operands);
    if (expr->op != Op::Load || !needs_check(expr->array, expr->operands[0])) return result;
    return select(check(expr->array, operands[0], reached, expr->at, before), result, integer(expr->type.scalar, 0));
  }

  /// Reports a subscript that is out of bounds, and gives the condition under which it is not.
  Expr check(const ArrayRef& array, const Expr& index, const Expr& reached, Location at, Block& before) {
    Var& count = counts_[array];
    if (!count) {
      const Expr bytes = cast(Scalar::U64, array->buffer->size);
      count = host_variable(array->name + "_count", bytes / plan::size_of(array->element));
    }
    const Expr outside = hold(before, both(reached, at_most(ref(count), cast(Scalar::U64, index))), "outside");
    append_if(before, outside, {Fail{int(nest_.failures.size())}});
    nest_.failures.push_back({nest_.file + ":" + std::to_string(at.line ? at.line : nest_.loop.at.line) +
                              ": a subscript of '" + array->buffer->name + "' is outside its extent"});
    return negation(outside);
  }

  Nest& nest_;
  analysis::Facts facts_;
  std::unordered_map<ArrayRef, Var> counts_;
};

}  // namespace

void report_failures(Variant& variant) {
  const auto status = std::make_shared<Array>(Array{.name = "status", .element = Scalar::I32, .space = Space::Status});
  const Var may_fail = constant("LOFT_MAY_FAIL", negation(operation(Op::NeverFails, Scalar::Bool)), 1);
  for (Kernel& kernel : variant.kernels) {
    edit_each_stmt(kernel.body, [&](Stmt& stmt) {
      const auto* fail = stmt.as<Fail>();
      if (!fail) return;
      const Stmt report = Store{status, number(0), integer(Scalar::I32, fail->failure + 1), {}};
      stmt = variant.checking ? report : If{ref(may_fail), {report}, {}};
    });
  }
}

Nest with_bounds_checks(Nest& nest) {
  Block body = BoundsChecker(nest).run(nest.loop.body);
  Nest checked = nest;
  checked.loop.body = std::move(body);
  // A check on `a[best]` hides that `best` is an arg-max.
  return analysis::find_patterns(checked).obstacle ? nest : checked;
}

}  // namespace loft::schedule
