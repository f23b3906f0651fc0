#include "schedule/contract.hpp"

#include "analysis/patterns.hpp"
#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
namespace {

Expr fused(const Expr& node) {
  if ((node->op != Op::Add && node->op != Op::Sub) || !plan::is_float(node->type.scalar) || node->type.lanes > 1) {
    return node;
  }
  const auto signed_as_right = [&](const Expr& value) { return node->op == Op::Sub ? unary(Op::Neg, value) : value; };
  const Expr &left = node->operands[0], &right = node->operands[1];
  const Scalar type = node->type.scalar;
  if (right->op == Op::Mul) return math("fma", type, {signed_as_right(right->operands[0]), right->operands[1], left});
  if (left->op == Op::Mul) return math("fma", type, {left->operands[0], left->operands[1], signed_as_right(right)});
  return node;
}

/// Fuses only the additions that `sum` takes part in.
Expr fused_into(const Expr& value, const Var& sum) {
  return rewrite(value, [&](const Expr& node) { return uses(node, sum) ? fused(node) : node; });
}

void add_sums(const For& loop, VarSet& sums) {
  bool candidate = false;
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    candidate = candidate || (assign && fused_into(assign->value, assign->var) != assign->value);
  });
  if (!candidate) return;
  for (const analysis::Pattern& pattern : analysis::find_patterns(loop).list) {
    if (pattern.op == Op::Add && !pattern.scan) sums.insert(pattern.state[0]);
  }
}

/// `sums` holds the variables that some loop around the block reduces.
void contract_sums(Block& block, const VarSet& sums) {
  for (Stmt& stmt : block) {
    if (auto* assign = stmt.as<Assign>(); assign && sums.contains(assign->var)) {
      assign->value = fused_into(assign->value, assign->var);
    }
    if (blocks_of(stmt).empty()) continue;
    VarSet inner = sums;
    if (const auto* loop = stmt.as<For>()) add_sums(*loop, inner);
    for (Block* child : blocks_of(stmt)) contract_sums(*child, inner);
  }
}

}  // namespace

void contract(Block& block, bool everywhere) { everywhere ? rewrite(block, fused) : contract_sums(block, {}); }

}  // namespace loft::schedule
