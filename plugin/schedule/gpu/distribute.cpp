#include "schedule/gpu/distribute.hpp"

#include <algorithm>
#include <utility>

#include "analysis/independence.hpp"
#include "schedule/collapse.hpp"
#include "schedule/merge.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
using analysis::Pattern;
namespace {

bool has_plain_store(const Block& block, bool (*counts)(const Array&)) {
  bool found = false;
  for_each_stmt(block,
                [&](const Stmt& stmt) { found = found || (stmt.as<Store>() && counts(*stmt.as<Store>()->array)); });
  return found;
}

bool stores_private(const Block& block) {
  return has_plain_store(block, [](const Array& array) { return array.space == Space::Private; });
}

class Finder {
 public:
  explicit Finder(const Domain& domain) : domain_(domain), carried_(assigned_outside(domain.body)) {}

  bool search(Block& block) {
    return std::ranges::all_of(block, [this](Stmt& stmt) {
      if (!has_long_loop(stmt)) return true;
      if (auto* branch = stmt.as<If>()) return search(branch->then) && search(branch->otherwise);
      return stmt.as<For>() && share(*stmt.as<For>());
    });
  }

  SharedLoops found{.condition = boolean(true)};

 private:
  bool share(For& loop) {
    if (!is_independent(loop)) {
      auto swapped = interchanged(*domain_.nest, loop, found.condition);
      if (!swapped) return false;
      loop = std::move(*swapped);
    }
    const analysis::Patterns patterns = analysis::find_patterns(loop);
    if (patterns.obstacle || patterns.has_scan()) return false;
    for (const Pattern& pattern : patterns.list) {
      // A position would have to count the iterations of both the user's loop and this one.
      if (carried_.contains(pattern.state[0]) && !is_plain_reduction(pattern.state[0])) return false;
    }
    found.bytes += bytes_of(patterns.list);
    found.loops.push_back(loop);
    return true;
  }

  bool is_plain_reduction(const Var& var) const {
    return std::ranges::any_of(domain_.patterns, [&](const Pattern& pattern) {
      return std::ranges::count(pattern.state, var) > 0 && (!pattern.position || pattern.every_iteration);
    });
  }

  bool is_independent(const For& loop) {
    if (breaks(loop.body)) return false;
    if (domain_.independent.contains(loop.counter) || !has_plain_store(loop.body, [](const Array&) { return true; })) {
      return true;
    }
    const auto independence = analysis::independence(*domain_.nest, loop.counter);
    if (independence) found.condition = both(found.condition, independence.condition);
    return bool(independence);
  }

  const Domain& domain_;
  VarSet carried_;
};

class Distributor {
 public:
  Distributor(Draft& draft, const Team& team, const Block& body)
      : draft_(draft), team_(team), carried_(assigned_outside(body)) {
    member_ = let(code_, "member", team.member());
  }

  /// `last` says that nothing follows the block.
  bool add(const Block& block, const Expr& active, bool last) {
    for (auto stmt = block.begin(); stmt != block.end(); ++stmt) {
      if (const Block rest(stmt, block.end()); last && !has_long_loop(rest)) return add_for_first(rest, active);
      const auto* branch = stmt->as<If>();
      const bool added = !has_long_loop(*stmt) ? add_scalar(*stmt, active)
                         : branch              ? add_branch(*branch, active, last && stmt + 1 == block.end())
                                               : add_loop(*stmt->as<For>(), active);
      if (!added) return false;
    }
    return true;
  }

  /// Puts the stretches under their guards, and moves out the declarations that later ones need.
  Block finish() {
    for (auto stretch = stretches_.begin(); stretch != stretches_.end(); ++stretch) {
      for (Stmt& stmt : stretch->code) {
        if (is_integer(stretch->guard, 1)) break;
        if (stmt.as<DeclareArray>()) code_.push_back(std::exchange(stmt, If{boolean(false), {}, {}}));
        const auto* declare = stmt.as<Declare>();
        const auto needs = [&](const Stretch& later) { return mentions(later.code, declare->var); };
        if (!declare || std::none_of(stretch + 1, stretches_.end(), needs)) continue;
        const Expr zero = integer(declare->var->type.scalar, 0);
        code_.push_back(Declare{declare->var, zero});
        stmt = Assign{Var(declare->var), declare->value ? Expr(declare->value) : zero, {}};
      }
      append_if(code_, stretch->guard, std::move(stretch->code));
    }
    return std::move(code_);
  }

 private:
  struct Stretch {
    Expr guard;
    Block code;
  };

  Block& under(const Expr& guard) {
    if (stretches_.empty() || !same(stretches_.back().guard, guard)) stretches_.push_back({guard, {}});
    return stretches_.back().code;
  }

  /// Adds a barrier if `next` could meet, in memory, what another member has done since the last one.
  void order_before(const Block& next, bool only_first) {
    const bool reads = loads_global(next), writes = writes_memory(next);
    if (!reads && !writes) return;
    if ((has_written_ || (has_read_ && writes)) && !(only_first && only_first_)) {
      under(boolean(true)).push_back(Barrier{});
      forget_accesses();
    }
    has_read_ |= reads;
    has_written_ |= writes;
    only_first_ &= only_first;
  }

  void forget_accesses() {
    has_read_ = has_written_ = false;
    only_first_ = true;
  }

  bool add_for_first(const Block& block, const Expr& active) {
    order_before(block, true);
    append_if(under(active), equals(member_, number(0)), block);
    return true;
  }

  bool add_scalar(const Stmt& stmt, const Expr& active) {
    const VarSet assigned = assigned_outside({stmt});
    const auto carried = [this](const Var& var) { return carried_.contains(var); };
    if (!writes_memory({stmt}) && std::ranges::none_of(assigned, carried)) {
      order_before({stmt}, false);
      under(active).push_back(stmt);
      return true;
    }
    return std::ranges::all_of(assigned, carried) && !stores_private({stmt}) && add_for_first({stmt}, active);
  }

  bool add_branch(const If& branch, const Expr& active, bool last) {
    order_before({If{branch.condition, {}, {}}}, false);
    const Expr taken = let(under(boolean(true)), "taken", both(active, branch.condition));
    return add(branch.then, taken, last && branch.otherwise.empty()) &&
           add(branch.otherwise, both(active, negation(taken)), last);
  }

  bool add_loop(For loop, const Expr& active) {
    std::vector<Pattern> own = analysis::find_patterns(loop).list;
    std::erase_if(own, [this](const Pattern& pattern) { return carried_.contains(pattern.state[0]); });
    order_before({loop}, false);
    Block& code = under(active);
    // 32 bits may be too few for the steps of a 64-bit counter whose bounds come from memory.
    const bool small = plan::size_of(loop.counter->type.scalar) < 8 || (is_host(loop.begin) && is_host(loop.end));
    const Scalar type = small ? Scalar::Index : Scalar::I64;
    const Expr begin = hold(code, loop.begin, loop.counter->name + "_begin");
    const Expr end = hold(code, loop.end, loop.counter->name + "_end");
    const Expr trips = hold(code, select(less(begin, end), cast(type, end) - cast(type, begin), integer(type, 0)),
                            loop.counter->name + "_trips");
    const Var step = variable("step", type);
    for (const Pattern& pattern : own) {
      if (!pattern.position) continue;
      if (!pattern.in_order) pattern.position->type = type;
      code.push_back(Declare{pattern.position, nullptr});
      analysis::record_positions(loop.body, pattern, ref(step));
    }
    const Fold fold(own, [&](const Var& var) { return let(code, var->name + "_before", ref(var)); });
    assign(code, fold.state, fold.start);

    if (Merged merged = merge_accesses(loop.body); merged.vectors > 0) {
      loop.body = std::move(merged.block);
      draft_.require(merged.condition);
    }
    const Scalar counted = loop.counter->type.scalar;
    loop.body.insert(loop.body.begin(), Declare{loop.counter, begin + cast(counted, ref(step))});
    loop.counter = step;
    deal_out(loop, trips, std::ranges::any_of(own, &Pattern::in_order));
    code.push_back(std::move(loop));
    if (own.empty()) return true;

    reduce_team(under(boolean(true)), draft_, fold, team_);
    forget_accesses();
    fold.combine(under(active), fold.state, fold.entering, values_of(fold.state));
    return true;
  }

  /// Members take turns, or else one run each.
  void deal_out(For& loop, const Expr& trips, bool in_runs) const {
    const Scalar type = trips->type.scalar;
    const Expr member = cast(type, member_), size = cast(type, team_.size);
    const Expr run = ceil_div(trips, size);
    loop.begin = in_runs ? member * run : member;
    loop.end = in_runs ? minimum(loop.begin + run, trips) : trips;
    loop.step = in_runs ? integer(type, 1) : size;
    constexpr std::int64_t light = 150;
    if (loop.hints.unroll == 0 && weight_of(loop.body) < light && !contains<For>(loop.body)) loop.hints.unroll = 4;
  }

  Draft& draft_;
  const Team& team_;
  VarSet carried_;
  Expr member_;
  Block code_;
  std::vector<Stretch> stretches_;
  bool has_read_ = false, has_written_ = false, only_first_ = true;
};

}  // namespace

SharedLoops find_shared_loops(const Domain& domain) {
  Finder finder(domain);
  Block body = domain.body;
  if (!finder.search(body)) return {};
  finder.found.body = std::move(body);
  return std::move(finder.found);
}

std::optional<Block> distribute(Draft& draft, const Team& team, const Block& body, const Expr& active) {
  Distributor distributor(draft, team, body);
  if (!distributor.add(body, active, true)) return std::nullopt;
  return distributor.finish();
}

}  // namespace loft::schedule::gpu
