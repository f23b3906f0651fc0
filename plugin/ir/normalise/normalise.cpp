#include "ir/normalise/normalise.hpp"

#include <algorithm>
#include <utility>

#include "ir/build.hpp"
#include "ir/error.hpp"
#include "ir/simplify.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

/// Lets the host compute each integer that is the same in all iterations, so that bounds and strides are known
/// at launch.
bool hoist_invariants(Block& block) {
  const VarSet assigned = assigned_in(block);
  Substitution hoisted;
  edit_each_stmt(block, [&](Stmt& stmt) {
    for (Expr* expr : expressions_of(stmt)) *expr = substitute(*expr, hoisted);
    const auto* declare = stmt.as<Declare>();
    if (!declare || !declare->value || assigned.contains(declare->var) || !is_host(declare->value)) return;
    if (plan::is_float(declare->var->type.scalar)) return;
    hoisted[declare->var] = ref(host_variable(declare->var->name, declare->value));
  });
  return !hoisted.empty();
}

/// Runs statements before or after the loop on the host.
class HostEvaluator {
 public:
  explicit HostEvaluator(Location at) : at_(at) {}

  Substitution values;

  Expr evaluate(const Expr& expr) const {
    Expr value = substitute(expr, values);
    if (!is_host(value)) {
      throw UserError(at_,
                      "the start, step and bound of a parallel loop must be plain arithmetic on values that the "
                      "loop does not change; compute them before the loop");
    }
    return value;
  }

  void run(const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) {
      if (declare->value) values[declare->var] = evaluate(declare->value);
    } else if (const auto* assign = stmt.as<Assign>()) {
      values[assign->var] = evaluate(assign->value);
    } else if (const auto* branch = stmt.as<If>()) {
      run(*branch);
    } else if (stmt.as<While>()) {
      throw UserError(at_,
                      "'loft::parallel' needs a counted loop: an integer, pointer or iterator counter that only "
                      "its step changes, compared by <, <=, >, >= or != with a bound that the loop does not change");
    } else if (!stmt.as<Fail>()) {
      throw UserError(at_, "the initialisation of a parallel loop does too much; move it before the loop");
    }
  }

 private:
  void run(const If& branch) {
    const Expr condition = evaluate(branch.condition);
    HostEvaluator other = *this;
    for (const Stmt& stmt : branch.then) run(stmt);
    for (const Stmt& stmt : branch.otherwise) other.run(stmt);
    for (const auto& [var, value] : other.values) {
      Expr& own = values[var];
      own = own ? select(condition, own, value) : value;
    }
  }

  Location at_;
};

}  // namespace

void normalise(Block& block) {
  remove_jumps(block);
  simplify(block);
  while (count_loops(block)) simplify(block);
}

Nest make_nest(Block block, std::vector<Carried> carried, Location at) {
  for (const Carried& one : carried) block.insert(block.begin(), Assign{one.var, one.stored, one.at});
  normalise(block);
  if (hoist_invariants(block)) normalise(block);

  Nest nest{.carried = std::move(carried)};
  HostEvaluator host(at);
  for (Stmt& stmt : block) {
    auto* loop = stmt.as<For>();
    if (!loop || !loop->hints.parallel) {
      host.run(stmt);
      continue;
    }
    nest.loop = std::move(*loop);
    if (breaks(nest.loop.body)) host.run(While{});
    nest.loop.begin = host.evaluate(nest.loop.begin);
    nest.loop.end = host.evaluate(nest.loop.end);
    VarSet changing = assigned_in(nest.loop.body);
    for (const Var& var : declared_in(nest.loop.body)) changing.erase(var);
    for (Carried& one : nest.carried) {
      one.initial = host.values.at(one.var);
      if (changing.erase(one.var) > 0) host.values.erase(one.var);
    }
    if (!changing.empty()) {
      const Var var = std::ranges::min(changing, {}, &Variable::serial);
      throw UserError(at, "'" + var->name + "' carries a value from one iteration to the next; declare it before the " +
                              "loop if it is a reduction, and otherwise compute it from the counter");
    }
    rewrite(nest.loop.body, [&](const Expr& node) { return node->var ? substitute(node, host.values) : node; });
  }
  for (Carried& one : nest.carried) {
    if (host.values.contains(one.var)) one.final = host.values.at(one.var);
  }
  return nest;
}

}  // namespace loft::ir
