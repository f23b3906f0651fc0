// Both passes walk forward and remember values. A clock tells whether anything that a value reads has been written
// since it was computed.
#include <algorithm>
#include <utility>

#include "ir/build.hpp"
#include "ir/simplify/passes.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

class Propagator {
 public:
  enum class Mode { Copies, Temporaries };
  bool changed = false;

  Propagator(Mode mode, const Block& block) : mode_(mode), census_(take_census(block)) {}

  void run(Block& block) {
    const std::size_t outer_facts = learnt_.size(), outer_loads = loads_.size();
    Block result;
    walk(block, result);
    block = std::move(result);
    for (; learnt_.size() > outer_facts; learnt_.pop_back()) facts_.erase(learnt_.back());
    loads_.resize(outer_loads);
  }

 private:
  struct Fact {
    Var var;
    Expr value;
    int time = 0, loop_depth = 0;
  };

  void walk(Block& block, Block& result) {
    for (Stmt& stmt : block) {
      if (!result.empty() && result.back().as<Break>()) break;
      for (Expr* expr : expressions_of(stmt)) {
        const auto* loop = stmt.as<For>();
        const Block* body = loop ? &loop->body : nullptr;
        *expr = rewrite(*expr, [&](const Expr& node) { return improved(node, body); });
      }
      auto* branch = stmt.as<If>();
      if (const auto decided = branch ? as_integer(branch->condition) : std::nullopt) {
        changed = true;
        walk(*decided ? branch->then : branch->otherwise, result);
        continue;
      }
      enter(stmt);
      result.push_back(std::move(stmt));
    }
  }

  void enter(Stmt& stmt) {
    if (auto* branch = stmt.as<If>()) {
      // What one branch writes does not concern the other, but concerns all that follows.
      const Writes before = written_;
      run(branch->then);
      written_ = before;
      run(branch->otherwise);
      note_writes(branch->then);
      return;
    }
    for (Block* body : blocks_of(stmt)) {
      note_writes(*body);
      ++loop_depth_;
      run(*body);
      --loop_depth_;
    }
    if (const auto* declare = stmt.as<Declare>(); declare && declare->value) learn(declare->var, declare->value);
    if (const auto* assign = stmt.as<Assign>()) {
      note_write(stmt);
      if (mode_ == Mode::Copies && is_atom(assign->value)) learn(assign->var, assign->value);
    } else {
      note_write(stmt);
    }
  }

  static bool is_atom(const Expr& value) { return value->op == Op::Literal || value->op == Op::Variable; }

  void learn(const Var& var, const Expr& value) {
    const Fact fact{var, value, ++clock_, loop_depth_};
    const Usage usage = census_[var.get()];
    if (mode_ == Mode::Copies && value->op == Op::Load && usage.assignments == 0) loads_.push_back(fact);
    const bool wanted =
        mode_ == Mode::Copies ? is_atom(value) : var->temporary && usage.reads == 1 && usage.assignments == 0;
    // A variable that the user goes on to assign keeps its name.
    const bool hides_name = !var->temporary && usage.assignments > 0 && value->var && value->var->temporary;
    if (!wanted || hides_name) return;
    facts_[var.get()] = fact;
    learnt_.push_back(var.get());
    if (value->op == Op::Variable && value->var->temporary && !var->temporary && usage.assignments == 0 &&
        !value->var->definition) {
      value->var->name = var->name;
      value->var->temporary = false;
    }
  }

  static bool changes(const Block& body, const Expr& value) {
    bool found = false;
    for_each_stmt(body, [&](const Stmt& stmt) {
      const Var var = assigned_by(stmt);
      const auto* store = stmt.as<Store>();
      const auto* atomic = stmt.as<Atomic>();
      const ArrayRef array = store ? store->array : atomic ? atomic->array : nullptr;
      found = found || (var && uses(value, var)) ||
              (array && any_node(value, [&](const Expr& node) { return node->array == array; }));
    });
    return found;
  }

  /// A loop's bounds must not come to depend on anything that its `body` changes.
  Expr improved(const Expr& node, const Block* body) {
    if (node->op == Op::Variable) {
      const auto found = facts_.find(node->var.get());
      if (found == facts_.end() || !still_holds(found->second)) return node;
      const Fact& fact = found->second;
      if (fact.loop_depth != loop_depth_ && !is_atom(fact.value)) return node;
      if (body && !is_host(fact.value) && changes(*body, fact.value)) return node;
      changed = true;
      return fact.value;
    }
    if (node->op != Op::Load) return node;
    constexpr std::size_t window = 64;  // keeps the pass linear
    for (std::size_t k = loads_.size(); k > 0 && k + window > loads_.size(); --k) {
      if (!same(loads_[k - 1].value, node) || !still_holds(loads_[k - 1])) continue;
      changed = true;
      return ref(loads_[k - 1].var);
    }
    return node;
  }

  /// Views of host memory may overlap, and other threads write what is not private.
  static const void* region_of(const ArrayRef& array) {
    return array->space == Space::Private || array->space == Space::Table ? array.get() : nullptr;
  }

  bool written_since(const void* thing, int time) const {
    const auto found = written_.find(thing);
    return found != written_.end() && found->second > time;
  }

  bool still_holds(const Fact& fact) const {
    return !written_since(fact.var.get(), fact.time) && !any_node(fact.value, [&](const Expr& node) {
      if (node->op == Op::Load) return written_since(region_of(node->array), fact.time);
      return node->op == Op::Variable && written_since(node->var.get(), fact.time);
    });
  }

  void note_write(const Stmt& stmt) {
    if (const Var var = assigned_by(stmt)) written_[var.get()] = ++clock_;
    if (const auto* store = stmt.as<Store>()) written_[region_of(store->array)] = ++clock_;
    if (stmt.as<Atomic>() || stmt.as<Barrier>()) written_[nullptr] = ++clock_;
  }

  void note_writes(const Block& block) {
    for_each_stmt(block, [this](const Stmt& stmt) { note_write(stmt); });
  }

  using Writes = std::unordered_map<const void*, int>;

  Mode mode_;
  Census census_;
  std::unordered_map<const Variable*, Fact> facts_;
  std::vector<const Variable*> learnt_;
  std::vector<Fact> loads_;
  Writes written_;
  int clock_ = 0, loop_depth_ = 0;
};

bool propagate(Propagator::Mode mode, Block& block) {
  Propagator propagator(mode, block);
  propagator.run(block);
  return propagator.changed;
}

}  // namespace

bool propagate_copies(Block& block) { return propagate(Propagator::Mode::Copies, block); }

bool inline_temporaries(Block& block) { return propagate(Propagator::Mode::Temporaries, block); }

}  // namespace loft::ir
