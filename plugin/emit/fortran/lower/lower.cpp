// The order of the Fortran passes, and their application to the functions that kernels call.
#include "emit/emit.hpp"
#include "emit/fortran/lower/passes.hpp"
#include "ir/build.hpp"
#include "ir/simplify.hpp"
#include "ir/walk.hpp"

namespace loft::emit {
namespace {

using namespace ir;
using namespace fortran;

class Lowering {
 public:
  std::vector<Shape> lower(Block& body) {
    lower_calls(body);
    simplify(body);
    lower_lanes(body);
    std::vector<Shape> shapes = recover_ranks(body);  // needs the loops and the subscripts as they were scheduled
    lower_counters(body);
    lower_atomics(body);
    lower_maths(body);
    order_evaluation(body);
    // Last, because every other pass makes arithmetic and conversions.
    lower_unsigned(body);
    lower_conversions(body);
    return shapes;
  }

 private:
  struct Lowered {
    std::shared_ptr<const Function> function;
    std::vector<std::size_t> kept;  // the parameters that it uses; compilers warn of the others
  };

  void lower_calls(Block& body) {
    transform(body, [&](const Expr& expr) {
      if (expr->op != Op::Call) return expr;
      const Lowered& callee = lowered(expr->function);
      Node node{.op = Op::Call, .type = expr->type, .function = callee.function};
      for (const std::size_t k : callee.kept) node.operands.push_back(expr->operands[k]);
      return std::make_shared<const Node>(std::move(node));
    });
  }

  /// Its body now ends by assigning the variable that is its result.
  const Lowered& lowered(const std::shared_ptr<const Function>& original) {
    if (const auto known = functions_.find(original); known != functions_.end()) return known->second;
    const Var result = temporary(original->result->type, original->name);
    Function function{.name = original->name, .body = original->body, .result = ref(result)};
    function.body.emplace_back(Assign{result, original->result});
    function.body = clone(function.body);
    lower(function.body);
    std::vector<std::size_t> kept;
    const VarSet assigned = assigned_in(function.body);
    for (std::size_t k = 0; k < original->parameters.size(); ++k) {
      const Var& parameter = original->parameters[k];
      if (!uses(function.body, parameter) && !assigned.contains(parameter)) continue;
      kept.push_back(k);
      function.parameters.push_back(parameter);
    }
    return functions_[original] = {std::make_shared<const Function>(std::move(function)), std::move(kept)};
  }

  std::unordered_map<std::shared_ptr<const Function>, Lowered> functions_;
};

}  // namespace

void lower_for_fortran(Variant& variant) {
  for (Kernel& kernel : variant.kernels) kernel.body = clone(kernel.body);  // other variants share its private arrays
  settle_constants(variant);
  Lowering lowering;
  for (Kernel& kernel : variant.kernels) kernel.shapes = lowering.lower(kernel.body);
}

}  // namespace loft::emit
