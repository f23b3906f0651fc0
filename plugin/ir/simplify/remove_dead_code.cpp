#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/build.hpp"
#include "ir/simplify/passes.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

/// The variable or private array that a statement does nothing but define, or null.
const void* defined_by(const Stmt& stmt) {
  if (const auto* s = stmt.as<Declare>()) return s->var.get();
  if (const auto* s = stmt.as<Assign>()) return s->var.get();
  if (const auto* s = stmt.as<DeclareArray>(); s && s->array->space == Space::Private) return s->array.get();
  if (const auto* s = stmt.as<Store>(); s && s->array->space == Space::Private) return s->array.get();
  return nullptr;
}

/// Finds what the block declares but never needs, even if it feeds itself.
class Liveness {
 public:
  explicit Liveness(const Block& block) {
    add(block, nullptr);
    while (!pending_.empty()) {
      const void* live = pending_.back();
      pending_.pop_back();
      if (dead_.erase(live) > 0) std::ranges::copy(inputs_[live], std::back_inserter(pending_));
    }
  }

  bool is_dead(const Stmt& stmt) const { return dead_.contains(defined_by(stmt)); }
  bool is_dead(const Var& var) const { return dead_.contains(var.get()); }

 private:
  /// A branch or a plain loop is needed only by the statements in it; `around` is the nearest one.
  void add(const Block& block, const Stmt* around) {
    for (const Stmt& stmt : block) {
      const auto* loop = stmt.as<For>();
      const bool controls = stmt.as<If>() || (loop && !loop->hints.parallel);
      const void* defined = controls ? &stmt : defined_by(stmt);
      if (defined && (controls || stmt.as<Declare>() || stmt.as<DeclareArray>())) dead_.insert(defined);
      std::vector<const void*>& needs = dead_.contains(defined) ? inputs_[defined] : pending_;
      needs.push_back(around);
      for (const Expr* expr : expressions_of(stmt)) {
        for_each_node(*expr, [&](const Expr& node) {
          if (node->op == Op::Variable) needs.push_back(node->var.get());
          if (node->op == Op::Load) needs.push_back(node->array.get());
        });
      }
      if (const auto* atomic = stmt.as<Atomic>()) {
        needs.push_back(atomic->array.get());
        if (atomic->kind >= Atomic::Kind::Exchange) needs.push_back(atomic->previous.get());
      }
      for (const Block* inner : blocks_of(stmt)) add(*inner, controls ? &stmt : around);
    }
  }

  std::unordered_set<const void*> dead_;
  std::unordered_map<const void*, std::vector<const void*>> inputs_;
  std::vector<const void*> pending_;
};

bool does_nothing(const Stmt& stmt) {
  if (const auto* s = stmt.as<Assign>()) return s->value->var == s->var;
  if (const auto* s = stmt.as<Store>()) {
    return s->value->op == Op::Load && s->value->array == s->array && same(s->value->operands[0], s->index);
  }
  if (const auto* s = stmt.as<If>()) return s->then.empty() && s->otherwise.empty();
  if (const auto* s = stmt.as<For>()) {
    return !s->hints.parallel && (s->body.empty() || is_integer(less(s->begin, s->end), 0));
  }
  return false;
}

bool sweep(Block& block, const Liveness& liveness) {
  bool changed = false;
  for (Stmt& stmt : block) {
    for (Block* inner : blocks_of(stmt)) changed |= sweep(*inner, liveness);
    if (auto* atomic = stmt.as<Atomic>(); atomic && liveness.is_dead(atomic->previous)) atomic->previous = nullptr;
    if (auto* branch = stmt.as<If>(); branch && branch->then.empty()) {
      branch->condition = negation(branch->condition);
      std::swap(branch->then, branch->otherwise);
    }
  }
  return std::erase_if(block, [&](const Stmt& stmt) { return liveness.is_dead(stmt) || does_nothing(stmt); }) > 0 ||
         changed;
}

}  // namespace

bool remove_dead_code(Block& block) { return sweep(block, Liveness(block)); }

}  // namespace loft::ir
