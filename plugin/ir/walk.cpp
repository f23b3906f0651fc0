#include "ir/walk.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/build.hpp"

namespace loft::ir {
namespace {

/// `Holder` is `Stmt` or `const Stmt`.
template <class Held, class Holder>
std::vector<Held*> held_expressions(Holder& stmt) {
  std::vector<Held*> all;
  if (auto* s = stmt.template as<Declare>()) all = {&s->value};
  if (auto* s = stmt.template as<Assign>()) all = {&s->value};
  if (auto* s = stmt.template as<Store>()) all = {&s->index, &s->value};
  if (auto* s = stmt.template as<Atomic>()) all = {&s->index, &s->value, &s->expected};
  if (auto* s = stmt.template as<If>()) all = {&s->condition};
  if (auto* s = stmt.template as<For>()) all = {&s->begin, &s->end, &s->step};
  std::erase_if(all, [](Held* expr) { return !*expr; });
  return all;
}

template <class Held, class Holder>
std::vector<Held*> held_blocks(Holder& stmt) {
  if (auto* s = stmt.template as<If>()) return {&s->then, &s->otherwise};
  if (auto* s = stmt.template as<For>()) return {&s->body};
  if (auto* s = stmt.template as<While>()) return {&s->body};
  if (auto* s = stmt.template as<Scope>()) return {&s->body};
  return {};
}

class Cloner {
 public:
  explicit Cloner(Substitution values) : values_(std::move(values)) {}

  void freshen(Stmt& stmt) {
    for (Expr* expr : expressions_of(stmt)) *expr = rewrite(*expr, [this](const Expr& node) { return renamed(node); });
    if (auto* s = stmt.as<Declare>()) declare(s->var);
    if (auto* s = stmt.as<For>()) declare(s->counter);
    if (auto* s = stmt.as<DeclareArray>()) {
      const ArrayRef fresh = std::make_shared<Array>(*s->array);
      arrays_[s->array] = fresh;
      s->array = fresh;
    }
    if (auto* s = stmt.as<Assign>()) retarget(s->var);
    if (auto* s = stmt.as<Store>()) retarget(s->array);
    if (auto* s = stmt.as<Atomic>()) {
      retarget(s->array);
      retarget(s->previous);
    }
  }

 private:
  void declare(Var& var) {
    const Var fresh = variable(var->name, var->type);
    fresh->temporary = var->temporary;
    values_[var] = ref(fresh);
    var = fresh;
  }
  void retarget(Var& var) const {
    if (const auto found = values_.find(var); found != values_.end()) var = found->second->var;
  }
  void retarget(ArrayRef& array) const {
    if (const auto found = arrays_.find(array); found != arrays_.end()) array = found->second;
  }
  Expr renamed(const Expr& node) const {
    if (const auto found = values_.find(node->var); found != values_.end()) return found->second;
    if (node->op != Op::Load || !arrays_.contains(node->array)) return node;
    return load(arrays_.at(node->array), node->operands[0], node->type.lanes, node->at);
  }

  Substitution values_;
  std::unordered_map<ArrayRef, ArrayRef> arrays_;
};

}  // namespace

std::vector<Expr*> expressions_of(Stmt& stmt) { return held_expressions<Expr>(stmt); }
std::vector<const Expr*> expressions_of(const Stmt& stmt) { return held_expressions<const Expr>(stmt); }
std::vector<Block*> blocks_of(Stmt& stmt) { return held_blocks<Block>(stmt); }
std::vector<const Block*> blocks_of(const Stmt& stmt) { return held_blocks<const Block>(stmt); }

void for_each_node(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  visit(expr);
  for (const Expr& operand : expr->operands) for_each_node(operand, visit);
}

void for_each_node(const Block& block, const std::function<void(const Expr&)>& visit) {
  for_each_stmt(block, [&](const Stmt& stmt) {
    for (const Expr* expr : expressions_of(stmt)) for_each_node(*expr, visit);
  });
}

bool any_node(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  return test(expr) ||
         std::ranges::any_of(expr->operands, [&](const Expr& operand) { return any_node(operand, test); });
}

void for_each_stmt(const Block& block, const std::function<void(const Stmt&)>& visit) {
  for (const Stmt& stmt : block) {
    visit(stmt);
    for (const Block* inner : blocks_of(stmt)) for_each_stmt(*inner, visit);
  }
}

void edit_each_stmt(Block& block, const std::function<void(Stmt&)>& edit) {
  for (Stmt& stmt : block) {
    edit(stmt);
    for (Block* inner : blocks_of(stmt)) edit_each_stmt(*inner, edit);
  }
}

bool breaks(const Block& body) {
  return std::ranges::any_of(body, [](const Stmt& stmt) {
    if (stmt.as<For>() || stmt.as<While>()) return false;
    return stmt.as<Break>() || std::ranges::any_of(blocks_of(stmt), [](const Block* inner) { return breaks(*inner); });
  });
}

Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& replace) {
  std::vector<Expr> operands;
  for (std::size_t k = 0; k < expr->operands.size(); ++k) {
    Expr operand = rewrite(expr->operands[k], replace);
    if (operand == expr->operands[k]) continue;
    if (operands.empty()) operands = expr->operands;
    operands[k] = std::move(operand);
  }
  if (operands.empty()) return replace(expr);
  const Expr rebuilt = rebuild(expr, operands);
  // Where folding leaves only an operand, that has been replaced already.
  const bool seen = rebuilt->operands.empty() && rebuilt->op != Op::Literal;
  return seen || std::ranges::count(operands, rebuilt) > 0 ? rebuilt : replace(rebuilt);
}

void rewrite(Block& block, const std::function<Expr(const Expr&)>& replace) {
  edit_each_stmt(block, [&](Stmt& stmt) {
    for (Expr* expr : expressions_of(stmt)) *expr = rewrite(*expr, replace);
  });
}

Expr substitute(const Expr& expr, const Substitution& values) {
  return rewrite(expr, [&](const Expr& node) {
    const auto found = node->op == Op::Variable ? values.find(node->var) : values.end();
    return found == values.end() ? node : found->second;
  });
}

Block clone(const Block& block, Substitution values) {
  Block copy = block;
  Cloner cloner(std::move(values));
  edit_each_stmt(copy, [&](Stmt& stmt) { cloner.freshen(stmt); });
  return copy;
}

void append(Block& block, Block more) { std::ranges::move(more, std::back_inserter(block)); }

bool same(const Expr& left, const Expr& right) {
  if (left == right) return true;
  return left && right && left->op == right->op && left->type == right->type && left->bits == right->bits &&
         left->var == right->var && left->array == right->array && left->function == right->function &&
         left->name == right->name && std::ranges::equal(left->operands, right->operands, same);
}

bool uses(const Expr& expr, const Var& var) {
  return any_node(expr, [&](const Expr& node) { return node->var == var; });
}

bool uses(const Block& block, const Var& var) {
  bool found = false;
  for_each_node(block, [&](const Expr& node) { found = found || node->var == var; });
  return found;
}

bool is_host(const Expr& expr) {
  if (expr->op == Op::Variable) return expr->var->definition != nullptr;
  const bool computable = expr->op == Op::Literal || plan::is_arithmetic(expr->op) || plan::is_host_only(expr->op);
  return computable && expr->type.lanes == 1 && std::ranges::all_of(expr->operands, is_host);
}

Var assigned_by(const Stmt& stmt) {
  if (const auto* assign = stmt.as<Assign>()) return assign->var;
  if (const auto* atomic = stmt.as<Atomic>()) return atomic->previous;
  return nullptr;
}

VarSet assigned_in(const Block& block) {
  VarSet assigned;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (const Var var = assigned_by(stmt)) assigned.insert(var);
  });
  return assigned;
}

VarSet declared_in(const Block& block) {
  VarSet declared;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) declared.insert(declare->var);
    if (const auto* loop = stmt.as<For>()) declared.insert(loop->counter);
  });
  return declared;
}

}  // namespace loft::ir
