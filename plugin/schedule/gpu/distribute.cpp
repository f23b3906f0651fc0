#include "schedule/gpu/distribute.hpp"

#include <algorithm>
#include <utility>

#include "schedule/gpu/sweep.hpp"
#include "schedule/host.hpp"
#include "schedule/merge.hpp"
#include "schedule/support.hpp"
#include "schedule/unroll.hpp"

namespace loft::schedule::gpu {
using namespace ir;
using analysis::Pattern;
namespace {

constexpr std::int64_t light_weight = 150;
constexpr int in_flight = 4;  // iterations of a light loop that a member has under way

bool stores_private(const Block& block) {
  bool found = false;
  for_each_stmt(block, [&](const Stmt& stmt) {
    found = found || (stmt.as<Store>() && stmt.as<Store>()->array->space == Space::Private);
  });
  return found;
}

/// The iterations of a loop, numbered from zero, as a member of a team sees them.
struct Steps {
  Var step;
  Expr trips, member, members;

  /// Each member takes `run` consecutive steps of those from `first` on.
  For in_runs(const Block& body, const For& original, const Expr& first, const Expr& run) const {
    const Expr own = first + member * run, one = integer(step->type.scalar, 1);
    return {step, own, minimum(own + run, trips), one, body, For::Run::Serial, original.hints, original.at};
  }
  For in_runs(const Block& body, const For& original) const {
    return in_runs(body, original, integer(step->type.scalar, 0), ceil_div(trips, members));
  }

  /// Members take turns.
  For in_turns(const Block& body, const For& original) const {
    For loop{step, member, trips, members, body, For::Run::Serial, original.hints, original.at};
    if (loop.hints.unroll > 0 || weight_of(body) > light_weight || contains<For>(body) || contains<DeclareArray>(body))
      return loop;
    loop.hints.unroll = in_flight;
    if (!writes_memory(body)) return loop;
    // A compiler cannot move loads above the stores of earlier iterations, so they are interleaved here.
    const Expr first = ref(step);
    const For rest =
        count_up("late", first, trips, members, [&](const Expr& late) { return clone(body, {{step, late}}); });
    loop.step = members * in_flight;
    loop.hints.unroll = 1;
    loop.body = {If{less(first + members * (in_flight - 1), trips),
                    jam(body, successive(step, first, in_flight, members)),
                    {rest}}};
    return loop;
  }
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

  /// Makes the loop's body compute its counter from the step.
  Steps number_steps(For& loop, Block& code) const {
    // 32 bits may be too few for the steps of a 64-bit counter whose bounds come from memory.
    const bool small = plan::size_of(loop.counter->type.scalar) < 8 || (is_host(loop.begin) && is_host(loop.end));
    const Scalar type = small ? Scalar::Index : Scalar::I64;
    const Expr begin = hold(code, loop.begin, loop.counter->name + "_begin");
    const Expr end = hold(code, loop.end, loop.counter->name + "_end");
    const Expr trips = select(less(begin, end), cast(type, end) - cast(type, begin), integer(type, 0));
    Steps steps{variable("step", type), let(code, loop.counter->name + "_trips", trips), cast(type, member_),
                cast(type, team_.size)};
    loop.body.insert(loop.body.begin(),
                     Declare{loop.counter, begin + cast(loop.counter->type.scalar, ref(steps.step))});
    return steps;
  }

  /// Starts the chosen patterns afresh in each member.
  static Fold start_parts(std::vector<Pattern> patterns, bool scans, For& loop, const Steps& steps, Block& code) {
    std::erase_if(patterns, [&](const Pattern& pattern) { return pattern.scan != scans; });
    for (const Pattern& pattern : patterns) {
      if (!pattern.position) continue;
      if (!pattern.in_order) pattern.position->type = steps.step->type;
      code.push_back(Declare{pattern.position, nullptr});
      analysis::record_positions(loop.body, pattern, ref(steps.step));
    }
    Fold fold(std::move(patterns), [&](const Var& var) { return let(code, var->name + "_before", ref(var)); });
    assign(code, fold.state, fold.start);
    return fold;
  }

  /// Members total their runs, and then go through them again from the total of all before. Where neighbours walk
  /// along a row, they do so in short runs, a chunk at a time, which keeps their accesses together.
  void add_scans(const For& loop, const Block& updates, const Steps& steps, const Fold& scans, const Expr& active,
                 bool in_chunks) {
    constexpr int short_run = 4;
    const Scalar type = steps.step->type.scalar;
    const Expr run = in_chunks ? integer(type, short_run) : ceil_div(steps.trips, steps.members);
    const std::vector<Var> before = scans.declare(under(active), "_so_far", scans.entering);
    const auto chunk = [&](const Expr& first) {
      Block block, totalling, working;
      assign(block, scans.state, scans.start);
      totalling.push_back(steps.in_runs(updates, loop, first, run));
      append_if(block, active, clone(totalling));
      const State total = scan_team(block, draft_, scans, team_);
      scans.combine(working, scans.state, values_of(before), values_of(scans.state));
      working.push_back(steps.in_runs(loop.body, loop, first, run));
      scans.combine(working, before, values_of(before), total);
      append_if(block, active, clone(working));
      return block;
    };
    if (in_chunks) {
      const Expr trips = as_index(make_axis(loop.counter, loop.begin, loop.end).trips);
      append(under(boolean(true)), at_least_once(count_up("chunk", number(0), trips, run * steps.members, chunk)));
    } else {
      append(under(boolean(true)), chunk(integer(type, 0)));
    }
    assign(under(active), scans.state, values_of(before));
  }

  bool add_loop(For loop, const Expr& active) {
    std::vector<Pattern> own = analysis::find_patterns(loop).list;
    std::erase_if(own, [this](const Pattern& pattern) { return carried_.contains(pattern.state[0]); });
    order_before({loop}, false);
    const Steps steps = number_steps(loop, under(active));
    const Fold scans = start_parts(own, true, loop, steps, under(active));
    const Fold reductions = start_parts(own, false, loop, steps, under(active));
    const bool in_order = std::ranges::any_of(own, &Pattern::in_order);
    const auto updates = scans.state.empty() ? Block{} : analysis::updates_only(loop.body, scans.state);
    if (!updates) return false;
    if (!scans.state.empty() && analysis::reads_after_stores(loop.body, scans.state)) draft_.require(disjoint());
    if (Merged merged = merge_accesses(loop.body); merged.vectors > 0) {
      loop.body = std::move(merged.block);
      draft_.require(merged.condition);
    }
    if (scans.state.empty()) {
      append(under(active), clone({in_order ? steps.in_runs(loop.body, loop) : steps.in_turns(loop.body, loop)}));
    } else {
      const bool along_row = is_integer(team_.spacing, 1) && is_host(loop.begin) && is_host(loop.end);
      add_scans(loop, *updates, steps, scans, active, along_row && !in_order);
    }
    if (reductions.state.empty()) return true;

    reduce_team(under(boolean(true)), draft_, reductions, team_);
    forget_accesses();
    reductions.combine(under(active), reductions.state, reductions.entering, values_of(reductions.state));
    return true;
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

std::optional<Block> distribute(Draft& draft, const Team& team, const Block& body, const Expr& active) {
  Distributor distributor(draft, team, body);
  if (!distributor.add(body, active, true)) return std::nullopt;
  return distributor.finish();
}

}  // namespace loft::schedule::gpu
