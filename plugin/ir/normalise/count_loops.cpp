#include <algorithm>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "ir/build.hpp"
#include "ir/normalise/normalise.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

using plan::is_signed;
using plan::size_of;

Scalar signed_like(const Expr& expr) { return plan::integer_type(size_of(expr->type.scalar), true); }
Expr wide(const Expr& expr) { return cast(Scalar::I64, expr); }

/// `i < 0.5 * n` as a comparison of integers. A double holds every integer of up to 32 bits.
Expr in_integers(const Expr& test) {
  if ((test->op != Op::Lt && test->op != Op::Le) || test->operands[0]->type != Scalar::F64) return test;
  for (const int side : {0, 1}) {
    const Expr &moving = test->operands[side], &bound = test->operands[1 - side];
    if (moving->op != Op::Cast || is_host(moving) || !is_host(bound)) continue;
    const Expr& counter = moving->operands[0];
    if (!plan::is_integer(counter->type.scalar) || size_of(counter->type.scalar) > 4) continue;
    // Beyond the counter's range, and for a NaN, any far bound on the side that gives the same answer will do.
    const Expr far = real(Scalar::F64, 0x1p40), near = real(Scalar::F64, -0x1p40);
    const Expr clamped = side == 0 ? select(less(near, bound), select(less(bound, far), bound, far), near)
                                   : select(less(bound, far), select(less(near, bound), bound, near), far);
    const Expr whole = ref(host_variable("bound", wide(clamped))), rounded = cast(Scalar::F64, whole);
    const bool rounds_up = (side == 0) == (test->op == Op::Lt);
    const Expr limit = rounds_up ? whole + wide(less(rounded, clamped)) : whole - wide(less(clamped, rounded));
    const Expr named = ref(host_variable("bound", limit));
    return side == 0 ? binary(test->op, wide(counter), named) : binary(test->op, named, wide(counter));
  }
  return test;
}

/// A variable that each iteration changes once, by the same amount.
struct Induction {
  Var var;
  Expr first;
  Expr step;                 // in the signed type of the variable's width
  bool steps_early = false;  // before the loop's test
};

class Counter {
 public:
  /// `before` is the code that precedes the loop in its block.
  Counter(While& loop, Block& before) : loop_(loop), before_(before) {
    varying_ = declared_in(loop.body);
    for_each_stmt(loop.body, [this](const Stmt& stmt) {
      if (const Var var = assigned_by(stmt)) ++assignments_[var];
      if (const auto* store = stmt.as<Store>()) written_.push_back(store->array);
      if (const auto* atomic = stmt.as<Atomic>()) written_.push_back(atomic->array);
    });
  }

  bool run() {
    Block& body = loop_.body;
    const auto test = std::ranges::find_if(body, is_exit);
    if (test == body.end()) return false;
    find_inductions();
    // The test is either the last statement, or follows nothing but declarations and inductions' steps.
    const bool is_first = std::all_of(body.begin(), test, [&](const Stmt& stmt) {
      return stmt.as<Declare>() || std::ranges::count(inductions_, assigned_by(stmt), &Induction::var) > 0;
    });
    if (!is_first && test + 1 != body.end()) return false;
    Substitution values;  // in terms of the values at the top of the iteration
    for (auto stmt = body.begin(); stmt != test; ++stmt) note_value(*stmt, values);

    Expr rest = boolean(true);
    const Expr condition = negation(test->as<If>()->condition);
    count_conjuncts(condition, values, rest);
    if (!count_) return false;
    const bool steps_early = std::ranges::any_of(inductions_, &Induction::steps_early);
    if (steps_early && (!is_integer(rest, 1) || breaks_elsewhere())) return false;
    // Only a test that the count does not cover stays.
    *test = If{negation(rest), {Break{}}, {}};
    if (is_integer(rest, 1)) body.erase(test);
    if (!is_first) count_ = maximum(count_, integer(Scalar::I64, 0)) + 1;
    if (!is_first || steps_early) end_ = nullptr;
    build(is_first);
    return true;
  }

 private:
  static bool is_exit(const Stmt& stmt) {
    const auto* branch = stmt.as<If>();
    return branch && branch->then.size() == 1 && branch->then[0].as<Break>() && branch->otherwise.empty();
  }

  void note_value(const Stmt& stmt, Substitution& values) {
    const auto induction = std::ranges::find(inductions_, assigned_by(stmt), &Induction::var);
    if (induction != inductions_.end()) {
      induction->steps_early = true;
      values[induction->var] = ref(induction->var) + cast(induction->var->type.scalar, induction->step);
    }
    const auto* declare = stmt.as<Declare>();
    if (!declare || !declare->value || assignments_.contains(declare->var)) return;
    const Expr value = substitute(declare->value, values);
    int nodes = 0;
    for_each_node(value, [&](const Expr&) { ++nodes; });
    if (nodes <= 64) values[declare->var] = value;
  }

  bool is_invariant(const Expr& expr) const {
    return !any_node(expr, [this](const Expr& node) {
      if (node->op != Op::Load) return varying_.contains(node->var) || assignments_.contains(node->var);
      return std::ranges::any_of(written_, [&](const ArrayRef& array) {
        return array == node->array || (array->buffer && array->buffer == node->array->buffer);
      });
    });
  }

  /// If `expr` is `var` plus something invariant, through conversions that keep at least its bits: that addend.
  Expr addend(const Expr& expr, const Var& var) const {
    const Scalar type = plan::integer_type(size_of(var->type.scalar), true);
    if (expr->var == var) return integer(type, 0);
    if (!plan::is_integer(expr->type.scalar) || size_of(expr->type.scalar) < size_of(type)) return nullptr;
    if (expr->op == Op::Cast) return addend(expr->operands[0], var);
    if (expr->op != Op::Add && expr->op != Op::Sub) return nullptr;
    for (const int side : {0, 1}) {
      const Expr& other = expr->operands[1 - side];
      const Expr inner = side == 0 || expr->op == Op::Add ? addend(expr->operands[side], var) : nullptr;
      if (inner && is_invariant(other)) return binary(expr->op, inner, cast(type, other));
    }
    return nullptr;
  }

  void find_inductions() {
    Substitution copies;  // taken before any variable changes
    VarSet changed;
    for (const Stmt& stmt : loop_.body) {
      const auto* declare = stmt.as<Declare>();
      if (declare && declare->value && declare->value->var && !assignments_.contains(declare->var) &&
          !changed.contains(declare->value->var)) {
        copies[declare->var] = declare->value;
      }
      const auto* assign = stmt.as<Assign>();
      if (!assign || varying_.contains(assign->var) || assignments_.at(assign->var) != 1) continue;
      changed.insert(assign->var);
      const Expr step = addend(substitute(assign->value, copies), assign->var);
      // The step is computed before the loop, where the program may not have loaded or divided.
      const auto is_risky = [](const Expr& node) {
        return node->op == Op::Load || ((node->op == Op::Div || node->op == Op::Rem) && !is_host(node));
      };
      if (step && !any_node(step, is_risky)) inductions_.push_back({assign->var, first_value(assign->var), step});
    }
  }

  /// The value of a variable on entering the loop.
  Expr first_value(const Var& var) {
    for (const Stmt& stmt : std::views::reverse(before_)) {
      const auto* declare = stmt.as<Declare>();
      const auto* assign = stmt.as<Assign>();
      const Expr value = declare && declare->var == var ? declare->value
                         : assign && assign->var == var ? assign->value
                                                        : nullptr;
      if (value && is_host(value)) return value;
      if (value || !(declare || assign)) break;
    }
    const Var first = temporary(var->type, var->name + "_first");
    entry_.emplace_back(Declare{first, ref(var)});
    return ref(first);
  }

  void count_conjuncts(const Expr& condition, const Substitution& values, Expr& rest) {
    if (condition->op == Op::And) {
      count_conjuncts(condition->operands[0], values, rest);
      count_conjuncts(condition->operands[1], values, rest);
      return;
    }
    const Expr test = in_integers(substitute(condition, values));
    // A later test may load only because an earlier one held.
    const bool is_guarded =
        (count_ || !is_integer(rest, 1)) && any_node(test, [](const Expr& node) { return node->op == Op::Load; });
    if (is_guarded || !count_comparison(test)) rest = both(rest, condition);
  }

  bool count_comparison(const Expr& test) {
    if (test->op != Op::Lt && test->op != Op::Le && test->op != Op::Ne) return false;
    for (const Induction& induction : inductions_) {
      for (const int side : {0, 1}) {
        const Expr &moving = test->operands[side], &bound = test->operands[1 - side];
        if (!addend(moving, induction.var) || !is_invariant(bound)) continue;
        const Expr count = trips(test, side == 0, induction);
        if (!count) continue;
        end_ = count_ ? nullptr : direct_end(test, side == 0, induction);
        lead_ = &induction;
        count_ = count_ ? minimum(count_, count) : count;
        return true;
      }
    }
    return false;
  }

  /// As an i64 that may be negative for none, or null if it cannot be told.
  static Expr trips(const Expr& test, bool rises, const Induction& induction) {
    const Expr at_first = substitute(test, {{induction.var, induction.first}});
    const Expr start = substitute(test->operands[rises ? 0 : 1], {{induction.var, induction.first}});
    const Expr& bound = test->operands[rises ? 1 : 0];
    const std::optional<std::int64_t> step = as_integer(induction.step);
    const Expr none = integer(Scalar::I64, 0);
    if (step == 0) return nullptr;
    if (test->op == Op::Ne) {
      const Expr distance = cast(induction.var->type.scalar, bound - start);
      if (!step) return select(at_first, wide(cast(signed_like(distance), distance)) / wide(induction.step), none);
      // The counter may wrap on its way.
      const Expr ahead = *step > 0 ? distance : unary(Op::Neg, distance);
      const bool wraps = size_of(ahead->type.scalar) < 4;
      return wide(wraps ? cast(plan::integer_type(size_of(ahead->type.scalar), false), ahead) : ahead) /
             std::abs(*step);
    }
    const Expr stride = rises ? wide(induction.step) : unary(Op::Neg, wide(induction.step));
    if (as_integer(stride) < 0 && step) {
      // `for (size_t i = n - 1; i < n; --i)` ends by wrapping.
      const bool wraps = rises && step == -1 && test->operands[0]->var && !is_signed(bound->type.scalar);
      return wraps ? select(at_first, wide(start) + 1, none) : nullptr;
    }
    const Expr distance = (rises ? wide(bound) - wide(start) : wide(start) - wide(bound)) + (test->op == Op::Le);
    const Expr count = ceil_div(distance, stride);
    const bool is_safe = step && (bound->type != Scalar::U64 || is_integer(rises ? start : bound, 0));
    return is_safe ? count : select(at_first, count, none);
  }

  /// For `i < end` with step 1, which can keep the user's own counter: `end`.
  Expr direct_end(const Expr& test, bool rises, const Induction& induction) const {
    const Scalar type = induction.var->type.scalar;
    const Expr &moving = test->operands[rises ? 0 : 1], &bound = test->operands[rises ? 1 : 0];
    if (!is_integer(induction.step, 1) || size_of(type) < 4 || (!rises && test->op != Op::Ne)) return nullptr;
    const bool starts_at_zero = is_integer(induction.first, 0);
    if (test->op == Op::Ne && !is_signed(type) && !starts_at_zero) return nullptr;
    Expr end = test->op == Op::Le ? bound + 1 : bound;
    if (moving->var) return end;
    // `int i` against `v.size()`: the bound fits the counter, or the loop would never end.
    const bool is_widened = moving->op == Op::Cast && moving->operands[0]->var && as_integer(induction.first) >= 0;
    if (!is_widened || breaks_elsewhere()) return nullptr;
    return cast(type, is_signed(end->type.scalar) ? maximum(end, integer(end->type.scalar, 0)) : end);
  }

  bool breaks_elsewhere() const {
    return std::ranges::count_if(loop_.body, [](const Stmt& stmt) { return breaks({stmt}); }) > 1;
  }

  /// The counter of a loop that starts from zero is 32 bits wide where the count certainly fits.
  Scalar counter_type() const {
    const std::optional<std::int64_t> count = as_integer(count_), step = as_integer(lead_->step);
    if (count) return *count < (1 << 30) && *count > -(1 << 30) ? Scalar::I32 : Scalar::I64;
    const int size = size_of(lead_->var->type.scalar);
    return size < 4 || (size == 4 && step && std::abs(*step) > 2) ? Scalar::I32 : Scalar::I64;
  }

  Expr evaluated_once(const Expr& value, const char* name) {
    if (is_host(value)) return value;
    const Var var = temporary(value->type, name);
    entry_.emplace_back(Declare{var, value});
    return ref(var);
  }

  void build(bool tests_first) {
    if (breaks(loop_.body) && end_ && end_->op == Op::Cast) end_ = nullptr;  // the bound need not fit after all
    const Scalar type = end_ ? lead_->var->type.scalar : counter_type();
    const Expr begin = end_ ? lead_->first : integer(type, 0);
    const Expr end = evaluated_once(end_ ? end_ : cast(type, count_), "end");
    For loop{.counter = variable(end_ ? lead_->var->name : lead_->var->name + "_trip", type),
             .begin = begin,
             .end = end,
             .step = integer(type, 1),
             .hints = loop_.hints,
             .at = loop_.at};

    Block after;
    const bool may_stop = breaks(loop_.body);
    for (const Induction& induction : inductions_) {
      const auto value_at = [&](const Expr& counter) {
        if (end_ && &induction == lead_) return counter;
        const Scalar own = induction.var->type.scalar;
        const Expr done = size_of(own) == 8 ? cast(own, counter) - cast(own, begin) : cast(own, counter - begin);
        return induction.first + done * cast(own, induction.step);
      };
      const Var current = variable(induction.var->name, induction.var->type);
      current->temporary = induction.var->temporary;
      loop.body.emplace_back(Declare{current, value_at(ref(loop.counter))});
      use_instead(induction, current, may_stop);
      const Expr last = maximum(end, begin) + (tests_first && induction.steps_early);
      if (!may_stop) after.emplace_back(Assign{induction.var, value_at(last), loop_.at});
    }
    append(loop.body, std::move(loop_.body));
    append(before_, std::move(entry_));
    before_.emplace_back(std::move(loop));
    append(before_, std::move(after));
  }

  /// A loop that may stop early has to keep the outer variable up to date as it goes.
  void use_instead(const Induction& induction, const Var& current, bool keeps_outer) {
    const Var& outer = induction.var;
    rewrite(loop_.body, [&](const Expr& node) { return node->var == outer ? ref(current) : node; });
    const auto update = std::ranges::find(loop_.body, outer, assigned_by);
    update->as<Assign>()->var = current;
    if (!keeps_outer) return;
    // Any but the counter stays a sum, so that an outer loop can reduce it.
    const Expr next = &induction == lead_ ? ref(current) : ref(outer) + cast(outer->type.scalar, induction.step);
    loop_.body.insert(update + 1, Assign{outer, next, loop_.at});
  }

  While& loop_;
  Block& before_;
  Block entry_;
  VarSet varying_;
  std::unordered_map<Var, int> assignments_;
  std::vector<ArrayRef> written_;
  std::vector<Induction> inductions_;
  const Induction* lead_ = nullptr;
  Expr count_, end_;
};

bool never_runs(const While& loop) { return !loop.body.empty() && loop.body[0].as<Break>() && !loop.hints.parallel; }

}  // namespace

bool count_loops(Block& block) {
  bool found = false;
  Block result;
  for (Stmt& stmt : block) {
    bool found_inside = false;
    for (Block* inner : blocks_of(stmt)) found_inside |= count_loops(*inner);
    auto* loop = stmt.as<While>();
    // Once the inner loops' results have been simplified, more variables prove to be inductions of this one.
    if (loop && !found_inside && (never_runs(*loop) || Counter(*loop, result).run())) {
      found = true;
    } else {
      found |= found_inside;
      result.push_back(std::move(stmt));
    }
  }
  block = std::move(result);
  return found;
}

}  // namespace loft::ir
