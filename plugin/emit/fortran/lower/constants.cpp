#include "emit/fortran/lower/passes.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

class Settler {
 public:
  void settle(Expr& expr) {
    if (expr) expr = rewrite(expr, [this](const Expr& node) { return settled(node); });
  }

 private:
  Expr settled(const Expr& node) {
    if (node->op == Op::Constant) return integer(node->type.scalar, std::int64_t(node->bits));
    if (node->op != Op::Variable || !node->var->definition) return node;
    if (const auto known = values_.find(node->var); known != values_.end()) return known->second;
    Expr definition = node->var->definition;
    settle(definition);
    const bool unchanged = definition == node->var->definition;
    return values_[node->var] = unchanged                       ? node
                                : definition->op == Op::Literal ? definition
                                                                : ref(host_variable(node->var->name, definition));
  }

  Substitution values_;
};

}  // namespace

void settle_constants(Variant& variant) {
  Settler settler;
  variant.constants.clear();
  settler.settle(variant.condition);
  settler.settle(variant.disjoint);
  for (Scratch& scratch : variant.scratch) settler.settle(scratch.bytes);
  for (Kernel& kernel : variant.kernels) {
    edit_each_stmt(kernel.body, [&](Stmt& stmt) {
      if (auto* declare = stmt.as<DeclareArray>()) settler.settle(declare->array->size);
      for (Expr* expr : expressions_of(stmt)) settler.settle(*expr);
    });
  }
}

}  // namespace loft::emit::fortran
