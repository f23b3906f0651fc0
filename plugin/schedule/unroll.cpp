#include "schedule/unroll.hpp"

#include <algorithm>
#include <utility>

#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
namespace {

/// Whether the target's compiler knows the value.
bool is_fixed(const Expr& expr) {
  if (expr->op == Op::Variable) return is_constant(expr->var);
  return (expr->op == Op::Literal || plan::is_arithmetic(expr->op)) && std::ranges::all_of(expr->operands, is_fixed);
}

/// Marks loops from the inside out, and gives the weight of the block once they are unrolled.
std::int64_t mark(Block& block) {
  constexpr std::int64_t most_trips = 32, most_weight = 8000, most_asked = 64;
  std::int64_t weight = 0;
  for (Stmt& stmt : block) {
    std::int64_t inner = 0;
    for (Block* child : blocks_of(stmt)) inner += mark(*child);
    for (const Expr* expr : expressions_of(stmt)) for_each_node(*expr, [&](const Expr&) { ++weight; });
    if (auto* loop = stmt.as<For>(); loop && loop->run == For::Run::Serial) {
      std::int64_t& asked = loop->hints.unroll;
      asked = std::min(asked, most_asked);
      // A loop between macros is part of a schedule, and short.
      const bool fixed = is_fixed(loop->begin) && is_fixed(loop->end) && is_fixed(loop->step);
      const std::int64_t trips = literal_trips(*loop).value_or(fixed ? 1 : most_asked + 1);
      const bool worthwhile = trips <= most_trips && trips * inner <= most_weight && !breaks(loop->body);
      if (asked > 0 ? trips <= asked : worthwhile) {
        loop->run = For::Run::Unrolled;
        inner *= trips;
      }
    }
    weight += inner;
  }
  return weight;
}

Var copy_of(const Var& var) {
  Var copy = variable(var->name, var->type);
  copy->temporary = var->temporary;
  return copy;
}

class Jammer {
 public:
  Jammer(const Block& body, std::vector<Substitution> copies)
      : copies_(std::move(copies)), assigned_(assigned_in(body)), outer_(assigned_outside(body)) {}

  Block run(const Block& block) {
    const auto touches_outer = [this](const Stmt& stmt) {
      return std::ranges::any_of(outer_, [&](const Var& var) { return mentions({stmt}, var); });
    };
    const auto first = std::ranges::find_if(block, touches_outer);
    auto last = block.end();
    while (last != first && !touches_outer(last[-1])) --last;

    Block result;
    std::for_each(block.begin(), first, [&](const Stmt& stmt) { interleave(stmt, result); });
    for (Substitution& copy : copies_) {
      std::for_each(first, last, [&](const Stmt& stmt) { add_copy(stmt, copy, result); });
    }
    std::for_each(last, block.end(), [&](const Stmt& stmt) { interleave(stmt, result); });
    return result;
  }

 private:
  /// The expression, if all copies agree on it.
  Expr common(const Expr& expr) const {
    const Expr first = substitute(expr, copies_[0]);
    const auto agrees = [&](const Substitution& copy) { return same(substitute(expr, copy), first); };
    return std::ranges::all_of(copies_, agrees) ? first : nullptr;
  }

  Var share(const Var& var) {
    Var shared = copy_of(var);
    for (Substitution& copy : copies_) copy[var] = ref(shared);
    return shared;
  }

  void interleave(const Stmt& stmt, Block& result) {
    if (const auto* declare = stmt.as<Declare>(); declare && declare->value && !assigned_.contains(declare->var)) {
      if (const Expr value = common(declare->value)) return result.push_back(Declare{share(declare->var), value});
    }
    if (const auto* store = stmt.as<Store>()) return interleave(*store, result);
    if (const auto* branch = stmt.as<If>()) {
      if (const Expr condition = common(branch->condition)) {
        return result.push_back(If{condition, run(branch->then), run(branch->otherwise)});
      }
      if (any_node(branch->condition, is_global_load)) return interleave(*branch, result);
    }
    if (const auto* loop = stmt.as<For>(); loop && !breaks(loop->body)) {
      const Expr begin = common(loop->begin), end = common(loop->end), step = common(loop->step);
      if (begin && end && step) {
        const Var counter = share(loop->counter);
        return result.push_back(For{counter, begin, end, step, run(loop->body), loop->run, loop->hints, loop->at});
      }
    }
    for (Substitution& copy : copies_) add_copy(stmt, copy, result);
  }

  /// All copies load before any stores: a compiler could not know that they may.
  void interleave(const Store& store, Block& result) {
    Block stores;
    for (const Substitution& copy : copies_) {
      const Expr value = hold(result, substitute(store.value, copy), store.array->name + "_new");
      stores.push_back(Store{store.array, substitute(store.index, copy), value, store.at});
    }
    append(result, std::move(stores));
  }

  /// Likewise, all copies decide before any acts.
  void interleave(const If& branch, Block& result) {
    Block branches;
    for (const Substitution& copy : copies_) {
      const Expr taken = hold(result, substitute(branch.condition, copy), "taken");
      branches.push_back(If{taken, clone(branch.then, copy), clone(branch.otherwise, copy)});
    }
    append(result, std::move(branches));
  }

  static void add_copy(const Stmt& stmt, Substitution& copy, Block& result) {
    append(result, clone({stmt}, copy));
    if (const auto* declare = stmt.as<Declare>()) copy[declare->var] = ref(result.back().as<Declare>()->var);
  }

  std::vector<Substitution> copies_;
  VarSet assigned_, outer_;
};

}  // namespace

void mark_unrolled(Block& block) { mark(block); }

void expand_loops(Block& block, const std::function<bool(const For&)>& wanted) {
  Block result;
  for (Stmt& stmt : block) {
    const auto* loop = stmt.as<For>();
    const bool expands = loop && !has_long_loop(stmt) && !breaks(loop->body) && wanted(*loop);
    for (Block* inner : blocks_of(stmt)) expand_loops(*inner, wanted);
    if (!expands) {
      result.push_back(std::move(stmt));
      continue;
    }
    for (const Substitution& copy : successive(loop->counter, loop->begin, int(*literal_trips(*loop)), loop->step)) {
      append(result, clone(loop->body, copy));
    }
  }
  block = std::move(result);
}

Block jam(const Block& body, std::vector<Substitution> copies) {
  if (copies.size() == 1) return clone(body, copies[0]);
  return Jammer(body, std::move(copies)).run(body);
}

std::vector<Substitution> successive(const Var& counter, const Expr& first, int count, const Expr& step) {
  std::vector<Substitution> copies;
  copies.reserve(count);
  for (int k = 0; k < count; ++k) copies.push_back({{counter, first + cast(counter->type.scalar, step * k)}});
  return copies;
}

}  // namespace loft::schedule
