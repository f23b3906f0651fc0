#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/build.hpp"
#include "ir/normalise/normalise.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

bool always_jumps(const Block& block) {
  if (block.empty()) return false;
  const auto* branch = block.back().as<If>();
  return branch ? always_jumps(branch->then) && always_jumps(branch->otherwise)
                : block.back().as<Leave>() || block.back().as<Break>();
}

/// Removes the jumps to one label.
class Remover {
 public:
  explicit Remover(int label) : label_(label) {}

  Block run(Block body) {
    straighten(body, false);
    if (left_) body.insert(body.begin(), Declare{left_, boolean(false)});
    return body;
  }

 private:
  bool leaves(const Stmt& stmt) const {
    if (const auto* leave = stmt.as<Leave>()) return leave->label == label_;
    return std::ranges::any_of(blocks_of(stmt), [this](const Block* block) {
      return std::ranges::any_of(*block, [this](const Stmt& inner) { return leaves(inner); });
    });
  }

  Var flag() { return left_ ? left_ : left_ = temporary(Scalar::Bool, "done"); }

  /// Outside any loop of the scope. `records` says that code after this block must know of the jump.
  void straighten(Block& block, bool records) {
    const auto jump = std::ranges::find_if(block, [this](const Stmt& stmt) { return leaves(stmt); });
    if (jump == block.end()) return;
    Block rest(std::make_move_iterator(jump + 1), std::make_move_iterator(block.end()));
    block.erase(jump + 1, block.end());

    if (block.back().as<Leave>()) {
      block.pop_back();
      if (records) block.emplace_back(Assign{flag(), boolean(true)});
      return;
    }
    if (auto* branch = block.back().as<If>()) {
      if (always_jumps(branch->then)) {
        append(branch->otherwise, std::exchange(rest, {}));
      } else if (always_jumps(branch->otherwise)) {
        append(branch->then, std::exchange(rest, {}));
      }
      straighten(branch->then, records || !rest.empty());
      straighten(branch->otherwise, records || !rest.empty());
    } else {
      break_out(*blocks_of(block.back())[0]);
    }
    if (rest.empty()) return;
    straighten(rest, records);
    block.emplace_back(If{negation(ref(flag())), std::move(rest), {}});
  }

  /// Inside a loop of the scope.
  void break_out(Block& block) {
    Block result;
    for (Stmt& stmt : block) {
      const bool jumps = leaves(stmt);
      if (jumps && stmt.as<Leave>()) {
        append(result, {Assign{flag(), boolean(true)}, Break{}});
        break;
      }
      if (jumps) {
        for (Block* inner : blocks_of(stmt)) break_out(*inner);
      }
      const bool left_inner_loop = jumps && !stmt.as<If>();
      result.push_back(std::move(stmt));
      if (left_inner_loop) result.emplace_back(If{ref(flag()), {Break{}}, {}});
    }
    block = std::move(result);
  }

  int label_;
  Var left_;
};

}  // namespace

void remove_jumps(Block& block) {
  Block result;
  for (Stmt& stmt : block) {
    for (Block* inner : blocks_of(stmt)) remove_jumps(*inner);
    if (auto* scope = stmt.as<Scope>()) {
      append(result, Remover(scope->label).run(std::move(scope->body)));
    } else {
      result.push_back(std::move(stmt));
    }
  }
  block = std::move(result);
}

}  // namespace loft::ir
