#include "emit/fortran/lower/passes.hpp"

#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::emit::fortran {

using namespace ir;

Expr transform(const Expr& expr, const std::function<Expr(const Expr&)>& replace) {
  std::vector<Expr> operands = expr->operands;
  for (Expr& operand : operands) operand = transform(operand, replace);
  return replace(with_operands(expr, std::move(operands)));
}

void transform(Block& body, const std::function<Expr(const Expr&)>& replace) {
  edit_each_stmt(body, [&](Stmt& stmt) {
    for (Expr* expr : expressions_of(stmt)) *expr = transform(*expr, replace);
  });
}

Expr with_operands(const Expr& expr, std::vector<Expr> operands) {
  if (operands == expr->operands) return expr;
  Node node = *expr;
  node.operands = std::move(operands);
  return std::make_shared<const Node>(std::move(node));
}

void expand_each(Block& body, const std::function<void(Stmt&, Block&)>& expand) {
  Block out;
  for (Stmt& stmt : body) {
    for (Block* inner : blocks_of(stmt)) expand_each(*inner, expand);
    expand(stmt, out);
  }
  body = std::move(out);
}

Expr hold(Block& out, const Expr& value, const char* name) {
  const Var var = temporary(value->type, name);
  out.emplace_back(Declare{var, value});
  return ref(var);
}

}  // namespace loft::emit::fortran
