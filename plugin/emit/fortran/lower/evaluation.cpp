// Fortran may evaluate both sides of `.and.` and of `merge`, rejects a constant expression such as `log(0.0)`, and
// limits a statement to 255 continuation lines. Temporaries and `if` statements answer all three.
#include <algorithm>

#include "emit/fortran/forms.hpp"
#include "emit/fortran/lower/passes.hpp"
#include "emit/text.hpp"
#include "ir/walk.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

constexpr int node_limit = 60;  // of one operand

int size_of(const Expr& expr) {
  int nodes = 0;
  for_each_node(expr, [&](const Expr&) { ++nodes; });
  return nodes;
}

bool is_known_when_compiling(const Expr& expr) {
  return !any_node(expr, [](const Expr& node) {
    return node->op == Op::Variable || node->op == Op::Call ||
           (node->op == Op::Load && node->array->space != Space::Table);
  });
}

bool is_lazy(Op op) { return op == Op::And || op == Op::Or || op == Op::Select; }
bool is_integer_division(const Node& node) {
  return (node.op == Op::Div || node.op == Op::Rem) && !is_float(node.type.scalar);
}

/// Whether evaluating this node needlessly could fault or take long.
bool is_risky(const Expr& node) {
  if (is_integer_division(*node)) return as_integer(node->operands[1]).value_or(0) <= 0;
  if (node->op == Op::Math) return !is_among(node->name, "abs sign subscripts loft_fmin loft_fmax");
  return node->op == Op::Load || node->op == Op::Call;
}

bool always_evaluates(const Expr& expr, const Expr& part) {
  if (same(expr, part)) return true;
  if (is_lazy(expr->op)) return always_evaluates(expr->operands[0], part);
  return std::ranges::any_of(expr->operands, [&](const Expr& operand) { return always_evaluates(operand, part); });
}

bool must_wait(const Expr& operand, const Expr& condition) {
  return size_of(operand) > node_limit ||
         any_node(operand, [&](const Expr& node) { return is_risky(node) && !always_evaluates(condition, node); });
}

/// An operand that must be a variable for the compiler to accept this operation, or -1.
int operand_to_hide(const Node& node) {
  const std::vector<Expr>& operands = node.operands;
  if (is_integer_division(node) && is_known_when_compiling(operands[1])) {
    if (operands[1]->op != Op::Literal || operands[1]->bits == 0) return 1;
  }
  const bool computes = plan::is_arithmetic(node.op) || (node.op == Op::Math && node.name != "subscripts");
  if (!computes || operands.empty() || !std::ranges::all_of(operands, is_known_when_compiling)) return -1;
  return 0;
}

Expr ordered(const Expr& expr, Block& out);

void assign(const Var& var, const Expr& value, Block& out);

void assign_by_branches(const Var& var, const Node& node, Block& out) {
  const std::vector<Expr>& operands = node.operands;
  If branch{ordered(operands[0], out)};
  if (node.op == Op::Select) {
    assign(var, operands[1], branch.then);
    assign(var, operands[2], branch.otherwise);
  } else {
    out.emplace_back(Assign{var, branch.condition});
    branch.condition = node.op == Op::And ? ref(var) : negation(ref(var));
    assign(var, operands[1], branch.then);
  }
  out.emplace_back(std::move(branch));
}

bool needs_branches(const Expr& expr) {
  return is_lazy(expr->op) && std::any_of(expr->operands.begin() + 1, expr->operands.end(),
                                          [&](const Expr& operand) { return must_wait(operand, expr->operands[0]); });
}

void assign(const Var& var, const Expr& value, Block& out) {
  if (needs_branches(value) && (value->op == Op::Select || !uses(value, var)))
    return assign_by_branches(var, *value, out);
  const Expr result = ordered(value, out);
  if (result->op != Op::Variable || result->var != var) out.emplace_back(Assign{var, result});
}

/// An expression that is safe to print after the statements that this adds to `out`.
Expr ordered(const Expr& expr, Block& out) {
  if (needs_branches(expr)) {
    const Var result = temporary(expr->type, expr->type == Scalar::Bool ? "holds" : "chosen");
    out.emplace_back(Declare{result});
    assign_by_branches(result, *expr, out);
    return ref(result);
  }
  std::vector<Expr> operands = expr->operands;
  if (const int hidden = operand_to_hide(*expr); hidden >= 0)
    operands[hidden] = hold(out, ordered(operands[hidden], out));
  for (Expr& operand : operands) {
    operand = ordered(operand, out);
    const int limit = operands.size() > 3 ? node_limit / 4 : node_limit;
    if (!is_subscripts(operand) && size_of(operand) > limit) operand = hold(out, operand);
  }
  return with_operands(expr, std::move(operands));
}

/// `if (a && b) x` needs no temporary as `if (a) if (b) x`.
void branch_on(const Expr& condition, If branch, Block& out) {
  if (condition->op == Op::And && branch.otherwise.empty() && needs_branches(condition)) {
    If outer;
    branch_on(condition->operands[1], std::move(branch), outer.then);
    return branch_on(condition->operands[0], std::move(outer), out);
  }
  branch.condition = ordered(condition, out);
  out.emplace_back(std::move(branch));
}

/// gfortran tries a loop's literal bounds in each subscript, and warns of any division that then has a remainder.
void hold_quotients_in_subscripts(Block& body) {
  VarSet tried;
  for_each_stmt(body, [&](const Stmt& stmt) {
    const For* loop = stmt.as<For>();
    if (loop && (as_integer(loop->begin).value_or(0) != 0 || as_integer(loop->end))) tried.insert(loop->counter);
  });
  const auto is_tried = [&](const Expr& node) { return tried.contains(node->var); };
  expand_each(body, [&](Stmt& stmt, Block& out) {
    const auto in_subscript = [&](const Expr& node) {
      const bool divides = node->op == Op::Div && is_integer_division(*node) && !any_node(node, is_risky);
      return divides && any_node(node, is_tried) ? hold(out, node, "quotient") : node;
    };
    if (auto* store = stmt.as<Store>()) store->index = transform(store->index, in_subscript);
    if (auto* atomic = stmt.as<Atomic>()) atomic->index = transform(atomic->index, in_subscript);
    for (Expr* expr : expressions_of(stmt)) {
      *expr = transform(*expr, [&](const Expr& node) {
        return node->op == Op::Load ? with_operands(node, {transform(node->operands[0], in_subscript)}) : node;
      });
    }
    out.push_back(std::move(stmt));
  });
}

}  // namespace

void order_evaluation(Block& body) {
  hold_quotients_in_subscripts(body);
  expand_each(body, [](Stmt& stmt, Block& out) {
    if (const auto* assignment = stmt.as<Assign>()) return assign(assignment->var, assignment->value, out);
    if (const auto* declare = stmt.as<Declare>(); declare && declare->value) {
      out.emplace_back(Declare{declare->var});
      return assign(declare->var, declare->value, out);
    }
    if (auto* branch = stmt.as<If>()) {
      const Expr condition = branch->condition;
      return branch_on(condition, std::move(*branch), out);
    }
    for (Expr* expr : expressions_of(stmt)) *expr = ordered(*expr, out);
    out.push_back(std::move(stmt));
  });
}

}  // namespace loft::emit::fortran
