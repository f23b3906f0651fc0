#include <algorithm>
#include <utility>

#include "ir/build.hpp"
#include "ir/simplify/passes.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

/// Calls `visit` for each variable that a statement reads or assigns, at any depth.
void for_each_mention(const Stmt& stmt, const std::function<void(const Var&)>& visit) {
  for (const Expr* expr : expressions_of(stmt)) {
    for_each_node(*expr, [&](const Expr& node) {
      if (node->op == Op::Variable) visit(node->var);
    });
  }
  if (const Var var = assigned_by(stmt)) visit(var);
  for (const Block* block : blocks_of(stmt)) {
    for (const Stmt& inner : *block) for_each_mention(inner, visit);
  }
}

bool mentions(const Stmt& stmt, const Var& var) {
  bool found = false;
  for_each_mention(stmt, [&](const Var& other) { found = found || other == var; });
  return found;
}

bool mentions(const Block& block, const Var& var) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) { return mentions(stmt, var); });
}

bool header_reads(const Stmt& stmt, const Var& var) {
  return std::ranges::any_of(expressions_of(stmt), [&](const Expr* expr) { return uses(*expr, var); });
}

/// Whether the block certainly does not read the value that `var` has on entry.
bool ignores_entry_value(const Block& block, const Var& var) {
  for (const Stmt& stmt : block) {
    if (header_reads(stmt, var)) return false;
    if (assigned_by(stmt) == var) return true;
    for (const Block* inner : blocks_of(stmt)) {
      if (!ignores_entry_value(*inner, var)) return false;
    }
    const auto* branch = stmt.as<If>();
    const auto sets = [&](const Stmt& inner) { return assigned_by(inner) == var; };
    if (branch && std::ranges::any_of(branch->then, sets) && std::ranges::any_of(branch->otherwise, sets)) return true;
  }
  return true;
}

/// Turns `x = e`, in the block that declares `x`, into the declaration of a new `x`.
class Renamer {
 public:
  bool changed = false;

  void run(Block& block) {
    VarSet declared;
    for (Stmt& stmt : block) {
      for (Expr* expr : expressions_of(stmt)) {
        if (!renamed_.empty()) *expr = substitute(*expr, renamed_);
      }
      auto* assign = stmt.as<Assign>();
      if (assign && declared.contains(assign->var)) {
        const Var fresh = variable(assign->var->name, assign->var->type);
        fresh->temporary = assign->var->temporary;
        renamed_[assign->var] = ref(fresh);
        stmt = Declare{fresh, Expr(assign->value)};
        changed = true;
        continue;
      }
      if (assign) assign->var = current(assign->var);
      if (auto* atomic = stmt.as<Atomic>()) atomic->previous = current(atomic->previous);
      if (const auto* declare = stmt.as<Declare>()) declared.insert(declare->var);
      for (Block* inner : blocks_of(stmt)) run(*inner);
    }
  }

 private:
  Var current(const Var& var) const {
    const auto found = renamed_.find(var);
    return found == renamed_.end() ? var : found->second->var;
  }

  Substitution renamed_;
};

/// Moves the declaration of `var` into the one statement that mentions it, if no value has to get in or survive
/// from one iteration to the next.
bool sink_into(Stmt& stmt, const Var& var) {
  if (header_reads(stmt, var)) return false;
  std::vector<Block*> users = blocks_of(stmt);
  std::erase_if(users, [&](const Block* block) { return !mentions(*block, var); });
  if (users.size() != 1 || !ignores_entry_value(*users[0], var)) return false;
  users[0]->insert(users[0]->begin(), Declare{var, nullptr});
  return true;
}

bool sink_declarations(Block& block, const Census& census) {
  struct Span {
    std::size_t first, last;
  };
  std::unordered_map<const Variable*, Span> spans;
  for (std::size_t k = 0; k < block.size(); ++k) {
    if (const auto* declare = block[k].as<Declare>(); declare && census.contains(declare->var.get())) {
      if (census.at(declare->var.get()).assignments > 0) spans[declare->var.get()] = {block.size(), 0};
    }
    if (spans.empty()) continue;
    for_each_mention(block[k], [&](const Var& var) {
      if (const auto span = spans.find(var.get()); span != spans.end()) {
        span->second = {std::min(span->second.first, k), k};
      }
    });
  }

  bool changed = false;
  Block result;
  std::vector<Block> postponed(block.size());
  for (std::size_t k = 0; k < block.size(); ++k) {
    append(result, std::move(postponed[k]));
    const auto* declare = block[k].as<Declare>();
    const auto span = declare ? spans.find(declare->var.get()) : spans.end();
    if (span != spans.end() && span->second.first < block.size()) {
      const auto [first, last] = span->second;
      if (first == last && sink_into(block[first], declare->var)) {
        changed = true;
        continue;
      }
      if (!declare->value) {
        postponed[first].push_back(std::move(block[k]));
        continue;
      }
    }
    result.push_back(std::move(block[k]));
  }
  block = std::move(result);
  for (Stmt& stmt : block) {
    for (Block* inner : blocks_of(stmt)) changed |= sink_declarations(*inner, census);
  }
  return changed;
}

}  // namespace

bool narrow_scopes(Block& block) {
  const bool sunk = sink_declarations(block, take_census(block));
  Renamer renamer;
  renamer.run(block);
  return sunk || renamer.changed;
}

}  // namespace loft::ir
