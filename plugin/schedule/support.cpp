#include "schedule/support.hpp"

#include <algorithm>
#include <utility>

namespace loft::schedule {
using namespace ir;
namespace {

constexpr std::int64_t short_trips = 16;

/// How often the innermost statement runs, or more than `short_trips`.
std::int64_t repeats(const Stmt& stmt) {
  std::int64_t inner = 1;
  for (const Block* block : blocks_of(stmt)) {
    for (const Stmt& child : *block) inner = std::max(inner, repeats(child));
  }
  if (stmt.as<While>()) return short_trips + 1;
  const auto* loop = stmt.as<For>();
  if (!loop) return inner;
  return std::min(std::min(literal_trips(*loop).value_or(short_trips + 1), short_trips + 1) * inner, short_trips + 1);
}

}  // namespace

Expr number(std::int64_t value) { return integer(Scalar::Index, value); }
Expr as_index(Expr value) { return cast(Scalar::Index, std::move(value)); }
Expr wide(std::int64_t value) { return integer(Scalar::I64, value); }
Expr as_wide(Expr value) { return cast(Scalar::I64, std::move(value)); }

std::int64_t round_down(std::int64_t value, std::int64_t unit) { return value - (value % unit + unit) % unit; }

Expr bits_differ(const Expr& left, const Expr& right) {
  const Scalar bits = plan::integer_type(plan::size_of(left->type.scalar), false);
  return binary(Op::Ne, bitcast(bits, left), bitcast(bits, right));
}

Expr let(Block& block, const std::string& name, Expr value) {
  if (value->operands.empty() && is_host(value)) return value;
  const Var var = variable(name, value->type);
  block.push_back(Declare{var, std::move(value)});
  return ref(var);
}

Expr hold(Block& block, Expr value, const std::string& name) {
  const Var var = temporary(value->type, name);
  block.push_back(Declare{var, std::move(value)});
  return ref(var);
}

void append_if(Block& block, const Expr& condition, Block then) {
  if (then.empty() || is_integer(condition, 0)) return;
  if (is_integer(condition, 1)) return append(block, std::move(then));
  block.push_back(If{condition, std::move(then), {}});
}

For count_up(const std::string& name, const Expr& begin, const Expr& end, const Expr& step,
             const std::function<Block(const Expr&)>& body, For::Run run) {
  const Var counter = variable(name, begin->type);
  return For{.counter = counter, .begin = begin, .end = end, .step = step, .body = body(ref(counter)), .run = run};
}

For once(Block body) {
  return count_up("once", number(0), number(1), number(1), [&](const Expr&) { return std::move(body); });
}

std::optional<std::int64_t> literal_trips(const For& loop) {
  const auto span = as_integer(loop.end - loop.begin);
  const auto step = as_integer(loop.step);
  // A difference that wrapped says nothing.
  if (!span || !step || *span < 0 || is_integer(less(loop.end, loop.begin), 1)) return std::nullopt;
  return *span / *step + (*span % *step != 0);
}

bool has_long_loop(const Stmt& stmt) { return repeats(stmt) > short_trips; }

bool has_long_loop(const Block& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) { return has_long_loop(stmt); });
}

std::int64_t weight_of(const Block& block) {
  std::int64_t weight = 0;
  for_each_node(block, [&](const Expr& node) { weight += node->op == Op::Call ? 40 : node->op == Op::Math ? 8 : 1; });
  return weight;
}

bool is_global_load(const Expr& node) { return node->op == Op::Load && node->array->space == Space::Global; }

bool loads_global(const Block& block) {
  bool found = false;
  for_each_node(block, [&](const Expr& node) { found = found || is_global_load(node); });
  return found;
}

bool writes_memory(const Block& block) {
  bool found = false;
  for_each_stmt(block, [&](const Stmt& stmt) {
    const auto* store = stmt.as<Store>();
    found = found || stmt.as<Atomic>() || (store && store->array->space != Space::Private);
  });
  return found;
}

bool mentions(const Block& block, const Var& var) { return uses(block, var) || assigned_in(block).contains(var); }

VarSet assigned_outside(const Block& block) {
  VarSet assigned = assigned_in(block);
  for (const Var& var : declared_in(block)) assigned.erase(var);
  return assigned;
}

bool depends_only_on(const Expr& expr, const VarSet& allowed) {
  return !any_node(expr, [&](const Expr& node) {
    if (node->op == Op::Load) return node->array->space != Space::Table;
    return node->op == Op::Variable && !node->var->definition && !allowed.contains(node->var);
  });
}

Expr replace_nodes(const Expr& expr, const Replacements& replacements) {
  if (const auto found = replacements.find(expr.get()); found != replacements.end()) return found->second;
  std::vector<Expr> operands = expr->operands;
  for (Expr& operand : operands) operand = replace_nodes(operand, replacements);
  return operands == expr->operands ? expr : rebuild(expr, std::move(operands));
}

void replace_nodes(Stmt& stmt, const Replacements& replacements) {
  if (replacements.empty()) return;
  for (Expr* expr : expressions_of(stmt)) *expr = replace_nodes(*expr, replacements);
  for (Block* block : blocks_of(stmt)) {
    for (Stmt& inner : *block) replace_nodes(inner, replacements);
  }
}

}  // namespace loft::schedule
