#include "schedule/gpu/product/contraction.hpp"

#include <algorithm>
#include <utility>

#include "ir/simplify.hpp"
#include "schedule/forward.hpp"
#include "schedule/host.hpp"
#include "schedule/sites.hpp"
#include "schedule/speculate.hpp"
#include "schedule/support.hpp"
#include "schedule/unroll.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

constexpr int most_operand_bytes = 32, most_accumulator_bytes = 32;
constexpr std::int64_t most_term_weight = 400;

int bytes_in(const Var& var) { return std::max(plan::size_of(var->type.scalar), 4); }
bool is_partial(const Expr& node) { return !is_total(node); }
bool is_load(const Expr& node) { return node->op == Op::Load; }

/// Fills in the loop, its guard and what runs before it. False unless there is just one long loop.
bool find_loop(const Block& block, Contraction& found) {
  const auto is_long = [](const Stmt& stmt) { return has_long_loop(stmt); };
  if (std::ranges::count_if(block, is_long) != 1) return false;
  const auto stmt = std::ranges::find_if(block, is_long);
  found.start.insert(found.start.end(), block.begin(), stmt);
  if (const auto* loop = stmt->as<For>()) {
    found.loop = *loop;
    return !has_long_loop(loop->body) && !breaks(loop->body) && !writes_memory(loop->body);
  }
  const auto* branch = stmt->as<If>();
  if (!branch || has_long_loop(branch->then) == has_long_loop(branch->otherwise)) return false;
  const bool in_then = has_long_loop(branch->then);
  found.guard = both(found.guard, in_then ? branch->condition : negation(branch->condition));
  return find_loop(in_then ? branch->then : branch->otherwise, found);
}

/// The start runs once for the accumulators, and again with its stores when the loop is over. So nothing until then
/// may load what it stores.
bool put_off_stores(Contraction& found) {
  if (contains<Atomic>(found.start) || !assigned_outside(found.start).empty()) return false;
  forward_stores(found.start);
  Block until_end = found.start;
  until_end.push_back(found.loop);
  const Sites sites(until_end);
  Overlap worst = Overlap::None;
  for (const Site& site : sites.all) {
    if (site.load) worst = std::max(worst, sites.hoisting(site, 0));
  }
  if (worst == Overlap::IfAliased) found.condition = disjoint();
  edit_each_stmt(found.start, [](Stmt& stmt) {
    const auto* store = stmt.as<Store>();
    if (stmt.as<Fail>() || (store && store->array->space != Space::Private)) stmt = If{boolean(false), {}, {}};
  });
  return worst != Overlap::Possible;
}

bool has_uncertain_load(const For& loop) {
  const std::vector<analysis::Access> accesses = analysis::accesses_in(loop);
  return std::ranges::any_of(accesses, [&](const analysis::Access& access) {
    const auto assures = [&](const analysis::Access& other) {
      return other.load && other.guards.empty() && same(other.load, access.load);
    };
    return access.load && std::ranges::none_of(accesses, assures);
  });
}

/// States the guard, the bounds and the term through counters, where the start's variables allow.
bool expand_definitions(Contraction& found, const Domain& domain, const analysis::Facts& facts) {
  For& loop = found.loop;
  for (Expr* expr : {&found.guard, &loop.begin, &loop.end}) {
    *expr = facts.expand(*expr);
    if (!depends_only_on(*expr, domain.counters()) || any_node(*expr, is_partial)) return false;
  }
  for (const Stmt& stmt : found.start) {
    const auto* declare = stmt.as<Declare>();
    if (declare && assigned_in(loop.body).contains(declare->var)) found.accumulators.push_back(declare->var);
  }
  if (found.accumulators.empty() || found.accumulators.size() != assigned_outside(loop.body).size()) return false;
  edit_each_stmt(loop.body, [&](Stmt& stmt) {
    for (Expr* expr : expressions_of(stmt)) *expr = facts.expand(*expr);
  });
  expand_loops(loop.body, [](const For&) { return true; });
  found.ragged = !is_host(loop.begin) || !is_host(loop.end) || !is_integer(found.guard, 1) || has_uncertain_load(loop);
  simplify(loop.body);
  return true;
}

/// Replaces the greatest expressions that load, and depend on one side alone, by operands.
class Lifter {
 public:
  Lifter(Contraction& found, const Domain& domain, const Survey& survey)
      : found_(found), domain_(domain), survey_(survey), counters_(domain.counters()) {
    counters_.insert(found.loop.counter);
  }

  bool run() {
    edit_each_stmt(found_.loop.body, [this](Stmt& stmt) {
      for (Expr* expr : expressions_of(stmt)) *expr = lifted(*expr);
    });
    const auto serves = [this](Side side) {
      return std::ranges::any_of(found_.operands, [&](const Operand& operand) {
        return uses(operand.value, counter_of(side)) && uses(operand.value, found_.loop.counter);
      });
    };
    return std::ranges::all_of(sides, serves) && is_self_contained();
  }

 private:
  const Var& counter_of(Side side) const { return domain_.axes[found_.axes[side]].counter; }

  bool can_stage(const Expr& expr) const {
    const auto is_obstacle = [this](const Expr& node) {
      if (node->op == Op::Variable) return !node->var->definition && !counters_.contains(node->var);
      if (node->op != Op::Load) return !is_total(node);
      return node->array->space == Space::Private || (found_.ragged && !has_known_reach(node->array));
    };
    return expr->type.lanes == 1 && any_node(expr, is_load) && !any_node(expr, is_obstacle) &&
           !(uses(expr, counter_of(Rows)) && uses(expr, counter_of(Columns)));
  }

  Expr lifted(const Expr& expr) {
    if (can_stage(expr)) return cast(expr->type.scalar, ref(operand_for(expr)));
    std::vector<Expr> operands = expr->operands;
    for (Expr& operand : operands) operand = lifted(operand);
    return operands == expr->operands ? expr : rebuild(expr, std::move(operands));
  }

  Var operand_for(const Expr& expr) {
    const Scalar type = expr->type.scalar;
    const Expr value = plan::size_of(type) >= 4 ? expr : cast(plan::is_float(type) ? Scalar::F32 : Scalar::I32, expr);
    for (const Operand& known : found_.operands) {
      if (same(known.value, value)) return known.var;
    }
    const Side side = uses(value, counter_of(Columns)) ? Columns : Rows;
    std::string name;
    int balance = 0;
    for_each_node(value, [&](const Expr& node) {
      if (node->op != Op::Load) return;
      if (name.empty()) name = node->array->name;
      const analysis::Access access{.array = node->array, .index = node->operands[0]};
      const auto deep = survey_.distance(access, found_.loop.counter),
                 wide = survey_.distance(access, counter_of(side));
      if (deep && wide) balance += *wide - *deep;
    });
    found_.operands.push_back({variable(name, value->type), value, side, balance > 0});
    return found_.operands.back().var;
  }

  bool is_self_contained() const {
    const Block& term = found_.loop.body;
    VarSet known = declared_in(term);
    known.insert(counters_.begin(), counters_.end());
    known.insert(found_.accumulators.begin(), found_.accumulators.end());
    for (const Operand& operand : found_.operands) known.insert(operand.var);
    bool fine = !contains<Fail>(term) && !contains<Store>(term) && weight_of(term) <= most_term_weight;
    for_each_node(term, [&](const Expr& node) {
      fine = fine && is_total(node) && (!node->var || node->var->definition || known.contains(node->var));
    });
    return fine;
  }

  Contraction& found_;
  const Domain& domain_;
  const Survey& survey_;
  VarSet counters_;
};

}  // namespace

int Contraction::accumulator_bytes() const {
  int bytes = 0;
  for (const Var& var : accumulators) bytes += bytes_in(var);
  return bytes;
}

int Contraction::operand_bytes(Side side) const {
  int bytes = 0;
  for (const Operand& operand : operands) bytes += operand.side == side ? bytes_in(operand.var) : 0;
  return bytes;
}

int Contraction::lanes() const {
  const auto is_wide = [](const Expr& node) { return node->op == Op::Load && plan::size_of(node->type.scalar) == 8; };
  const auto has_wide = [&](const Operand& operand) {
    return bytes_in(operand.var) == 8 || any_node(operand.value, is_wide);
  };
  return std::ranges::any_of(operands, has_wide) ? 2 : 4;
}

std::optional<Contraction> find_contraction(const Domain& domain) {
  Contraction base{.guard = boolean(true), .condition = boolean(true)};
  if (domain.axes.size() < 2 || !find_loop(domain.body, base)) return std::nullopt;
  const Survey survey(domain);
  if (!expand_definitions(base, domain, survey.facts) || !put_off_stores(base)) return std::nullopt;
  if (base.accumulator_bytes() > most_accumulator_bytes) return std::nullopt;
  const std::vector<std::size_t> order = survey.fastest_first();
  for (auto columns = order.begin(); columns != order.end(); ++columns) {
    for (auto rows = columns + 1; rows != order.end(); ++rows) {
      Contraction found = base;
      found.axes = {*rows, *columns};
      if (!Lifter(found, domain, survey).run()) continue;
      if (found.operand_bytes(Rows) + found.operand_bytes(Columns) <= most_operand_bytes) return found;
    }
  }
  return std::nullopt;
}

}  // namespace loft::schedule::gpu
