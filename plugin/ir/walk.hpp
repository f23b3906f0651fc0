// Traversal, comparison and substitution. None of it looks into a host variable's definition or a function's body.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/ir.hpp"

namespace loft::ir {

/// For look-up only: iterating over these would make the output depend on addresses.
using VarSet = std::unordered_set<Var>;
using Substitution = std::unordered_map<Var, Expr>;

/// The expressions that a statement itself holds, none of them null.
std::vector<Expr*> expressions_of(Stmt& stmt);
std::vector<const Expr*> expressions_of(const Stmt& stmt);
std::vector<Block*> blocks_of(Stmt& stmt);
std::vector<const Block*> blocks_of(const Stmt& stmt);

/// Visits every node, parents first.
void for_each_node(const Expr& expr, const std::function<void(const Expr&)>& visit);
void for_each_node(const Block& block, const std::function<void(const Expr&)>& visit);
bool any_node(const Expr& expr, const std::function<bool(const Expr&)>& test);
/// Visits every statement at any depth, parents first.
void for_each_stmt(const Block& block, const std::function<void(const Stmt&)>& visit);
void edit_each_stmt(Block& block, const std::function<void(Stmt&)>& edit);

template <class Kind>
bool contains(const Block& block) {
  bool found = false;
  for_each_stmt(block, [&](const Stmt& stmt) { found = found || stmt.as<Kind>(); });
  return found;
}
/// Whether a loop with this body has a `Break` of its own.
bool breaks(const Block& body);

/// Rewrites children first, folding again. `replace` returns its argument to keep it.
Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& replace);
void rewrite(Block& block, const std::function<Expr(const Expr&)>& replace);
Expr substitute(const Expr& expr, const Substitution& values);
/// A copy in which all that the block declares is fresh. A variable that it assigns may be mapped to another.
Block clone(const Block& block, Substitution values = {});
void append(Block& block, Block more);

bool same(const Expr& left, const Expr& right);
bool uses(const Expr& expr, const Var& var);
bool uses(const Block& block, const Var& var);
/// Whether the runtime can compute it: literals and host variables, under arithmetic and host-only operations.
bool is_host(const Expr& expr);
/// The variable that an `Assign` or `Atomic` sets, or null.
Var assigned_by(const Stmt& stmt);
VarSet assigned_in(const Block& block);
/// Counters included.
VarSet declared_in(const Block& block);

}  // namespace loft::ir
