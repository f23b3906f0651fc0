#include "schedule/cpu/lanes.hpp"

#include <algorithm>
#include <utility>

#include "analysis/accesses.hpp"
#include "analysis/facts.hpp"
#include "analysis/patterns.hpp"
#include "schedule/cpu/draft.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::cpu {
using namespace ir;
namespace {

/// Whether the block touches `var` only in assignments to it, which other iterations' may then come between.
bool only_accumulates(const Block& block, const Var& var) {
  bool only = true;
  for_each_stmt(block, [&](const Stmt& stmt) {
    const auto reads = [&](const Expr* expr) { return uses(*expr, var); };
    only &= assigned_by(stmt) == var || std::ranges::none_of(expressions_of(stmt), reads);
  });
  return only;
}

class Sinker {
 public:
  Sinker(const For& lanes, Expr capacity) : lanes_(lanes), capacity_(std::move(capacity)), facts_(lanes) {}

  std::optional<Block> run() {
    if (!can_move(lanes_.body) || !can_interleave_results()) return std::nullopt;
    Block code = sink(lanes_.body);
    if (failed_) return std::nullopt;
    append(declarations_, std::move(code));
    return std::move(declarations_);
  }

 private:
  bool is_uniform(const Expr& expr) const { return !facts_.varies(expr, lanes_.counter); }

  bool can_move(const Stmt& stmt) const {
    if (const auto* branch = stmt.as<If>()) {
      return is_uniform(branch->condition) && (can_move(branch->then) || can_move(branch->otherwise));
    }
    const auto* loop = stmt.as<For>();
    return loop && keeps_a_loop({stmt}) && is_uniform(loop->begin) && is_uniform(loop->end) && !breaks(loop->body);
  }
  bool can_move(const Block& block) const {
    return std::ranges::any_of(block, [this](const Stmt& stmt) { return can_move(stmt); });
  }

  /// A variable from outside must be a plain reduction, or else be used between two moved loops only.
  bool can_interleave_results() const {
    const analysis::Patterns patterns = analysis::find_patterns(lanes_);
    return !patterns.obstacle && std::ranges::all_of(patterns.list, [&](const analysis::Pattern& pattern) {
      if (pattern.op && !pattern.scan && only_accumulates(lanes_.body, pattern.state[0])) return true;
      const auto touches = [&](const Stmt& stmt) {
        return std::ranges::any_of(pattern.state, [&](const Var& var) { return mentions({stmt}, var); });
      };
      auto rest = std::ranges::find_if(lanes_.body, touches);
      rest = std::find_if(rest, lanes_.body.end(), [this](const Stmt& stmt) { return can_move(stmt); });
      return std::none_of(rest, lanes_.body.end(), touches);
    });
  }

  /// Subscripts are computed again wherever they are used, so that the compiler sees their strides.
  bool can_recompute(const Declare& declare) const {
    const auto is_kept = [this](const Expr& node) {
      return node->op == Op::Load || node->op == Op::Call || std::ranges::count(kept_, node->var, &Kept::var) > 0 ||
             pending_.contains(node->var);
    };
    return facts_.definition(declare.var) && plan::is_integer(declare.var->type.scalar) &&
           !any_node(declare.value, is_kept);
  }

  Block sink(const Block& block) {
    const std::size_t outer_kept = kept_.size(), outer_recomputed = recomputed_.size();
    Block result, stretch;
    for (const Stmt& stmt : block) {
      const auto* declare = stmt.as<Declare>();
      if (can_move(stmt)) {
        close(stretch, result);
        Stmt moved = stmt;
        for (Block* inner : blocks_of(moved)) *inner = sink(*inner);
        result.push_back(std::move(moved));
      } else if (declare && is_uniform(ref(declare->var))) {
        if (writes_memory(stretch) && loads_global({stmt})) close(stretch, result);
        result.push_back(stmt);
      } else if (declare && can_recompute(*declare)) {
        recomputed_.push_back(stmt);
      } else {
        failed_ |= stmt.as<DeclareArray>() || (declare && declare->var->type.lanes > 1);
        if (declare) pending_.insert(declare->var);
        stretch.push_back(stmt);
      }
    }
    close(stretch, result);
    kept_.resize(outer_kept);
    recomputed_.resize(outer_recomputed);
    return result;
  }

  /// Makes a loop over the lanes of the statements so far. `simplify` drops the arrays that nothing reads.
  void close(Block& stretch, Block& result) {
    if (stretch.empty()) return;
    const Expr lane = ref(lanes_.counter);
    Block body = recomputed_, stores;
    const VarSet assigned = assigned_in(stretch);
    for (const Kept& kept : kept_) {
      if (mentions(stretch, kept.var)) body.push_back(Declare{kept.var, load(kept.array, lane)});
      if (assigned.contains(kept.var)) stores.push_back(Store{kept.array, lane, ref(kept.var)});
    }
    for (Stmt& stmt : stretch) {
      auto* declare = stmt.as<Declare>();
      if (!declare) continue;
      const Scalar type = declare->var->type.scalar;
      if (!declare->value) declare->value = integer(type, 0);
      kept_.push_back({declare->var, private_array(declare->var->name + "_lanes", type, capacity_)});
      declarations_.push_back(DeclareArray{kept_.back().array});
      stores.push_back(Store{kept_.back().array, lane, ref(declare->var)});
    }
    const bool simd = !keeps_a_loop(stretch) && !contains<Atomic>(stretch);
    append(body, std::exchange(stretch, {}));
    append(body, std::move(stores));
    pending_.clear();
    const For::Run run = simd ? For::Run::Simd : For::Run::Serial;
    append(result,
           clone({For{lanes_.counter, lanes_.begin, lanes_.end, lanes_.step, std::move(body), run, lanes_.hints}}));
  }

  struct Kept {
    Var var;
    ArrayRef array;
  };

  const For& lanes_;
  Expr capacity_;
  analysis::Facts facts_;
  std::vector<Kept> kept_;
  VarSet pending_;  // declared in the open stretch
  Block recomputed_, declarations_;
  bool failed_ = false;
};

}  // namespace

std::optional<Block> sink_lanes(const For& lanes, const Expr& capacity) { return Sinker(lanes, capacity).run(); }

bool keeps_a_loop(const Block& block) {
  bool found = false;
  for_each_stmt(block, [&](const Stmt& stmt) {
    found |= stmt.as<While>() || (stmt.as<For>() && stmt.as<For>()->run != For::Run::Unrolled);
  });
  return found;
}

}  // namespace loft::schedule::cpu
