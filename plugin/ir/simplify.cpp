#include "ir/simplify.hpp"

#include "ir/simplify/passes.hpp"
#include "ir/walk.hpp"

namespace loft::ir {

Census take_census(const Block& block) {
  Census census;
  for_each_node(block, [&](const Expr& node) {
    if (node->op == Op::Variable) ++census[node->var.get()].reads;
  });
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (const Var var = assigned_by(stmt)) ++census[var.get()].assignments;
  });
  return census;
}

void simplify(Block& block) {
  constexpr int most_rounds = 24;  // each round is right by itself, so stopping early only leaves longer code
  for (int round = 0; round < most_rounds; ++round) {
    bool changed = split_arrays(block);
    changed |= narrow_scopes(block);
    changed |= propagate_copies(block);
    changed |= remove_dead_code(block);
    // Inlining hides loads from reuse, so it waits until no branch is left that could become a select of them.
    if (convert_branches(block)) continue;
    if (inline_temporaries(block)) {
      remove_dead_code(block);
    } else if (!changed) {
      break;
    }
  }
}

}  // namespace loft::ir
