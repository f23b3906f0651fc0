#include "ir/validate.hpp"

#include <stdexcept>
#include <unordered_set>

#include "ir/dump.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

void require(bool holds, const char* rule, const Expr& expr) {
  if (!holds) throw std::logic_error(std::string("invalid IR: ") + rule + ": " + dump(expr));
}

void require(bool holds, const char* rule, const std::string& name) {
  if (!holds) throw std::logic_error(std::string("invalid IR: ") + rule + ": " + name);
}

void require_host(const Expr& expr) {
  if (expr) require(is_host(expr), "the host cannot compute this", expr);
}

class Validator {
 public:
  void declare(const void* thing, const std::string& name) {
    require(visible_.insert(thing).second, "declared twice", name);
    declared_.push_back(thing);
  }

  void check(const Block& block) {
    const std::size_t outer = declared_.size();
    for (const Stmt& stmt : block) check(stmt);
    close(outer);
  }

  void check(const For& loop) {
    for (const Expr& bound : {loop.begin, loop.end, loop.step}) {
      require(bound->type == loop.counter->type, "a bound has not the counter's type", bound);
    }
    const std::size_t outer = declared_.size();
    declare(loop.counter.get(), loop.counter->name);
    counters_.insert(loop.counter);
    check_loop(loop.body);
    close(outer);
  }

 private:
  void close(std::size_t outer) {
    for (; declared_.size() > outer; declared_.pop_back()) visible_.erase(declared_.back());
  }

  void check_loop(const Block& body) {
    ++loops_;
    check(body);
    --loops_;
  }

  void check(const Stmt& stmt) {
    for (const Expr* expr : expressions_of(stmt)) for_each_node(*expr, [this](const Expr& node) { check(node); });
    if (const Var target = assigned_by(stmt)) {
      require(visible_.contains(target.get()) && !counters_.contains(target), "cannot be assigned", target->name);
    }
    if (const auto* s = stmt.as<Declare>()) {
      require(!s->value || s->value->type == s->var->type, "the value has another type", s->var->name);
      declare(s->var.get(), s->var->name);
    }
    if (const auto* s = stmt.as<DeclareArray>()) declare(s->array.get(), s->array->name);
    if (const auto* s = stmt.as<Assign>()) require(s->value->type == s->var->type, "assigns another type", s->value);
    if (const auto* s = stmt.as<Store>()) check_access(s->array, s->index, s->value);
    if (const auto* s = stmt.as<Atomic>()) check_access(s->array, s->index, s->value);
    if (const auto* s = stmt.as<If>()) {
      require(s->condition->type == Scalar::Bool, "the condition is no bool", s->condition);
      check(s->then);
      check(s->otherwise);
    }
    if (const auto* s = stmt.as<For>()) check(*s);
    if (const auto* s = stmt.as<While>()) check_loop(s->body);
    require(!stmt.as<Break>() || loops_ > 0, "outside a loop", "break");
    require(!stmt.as<Scope>() && !stmt.as<Leave>(), "outlived the front end", "scope");
  }

  void check_access(const ArrayRef& array, const Expr& index, const Expr& value) const {
    const bool local = array->space == Space::Private || array->space == Space::Shared;
    require(!local || visible_.contains(array.get()), "out of scope", array->name);
    require(plan::is_integer(index->type.scalar) && index->type.lanes == 1, "the subscript is no integer", index);
    require(!value || value->type.scalar == array->element, "accessed with another type", array->name);
  }

  void check(const Expr& node) const {
    const std::vector<Expr>& operands = node->operands;
    require(node->op < Op::Root, "not an operation of kernels", node);
    if (node->op == Op::Variable)
      require(node->var->definition || visible_.contains(node->var.get()), "out of scope", node);
    if (node->op == Op::Load) check_access(node->array, operands[0], node);
    if (node->op == Op::Select) {
      require(operands[0]->type == Scalar::Bool && operands[1]->type == operands[2]->type, "ill-typed", node);
    }
    if (node->op == Op::Not || node->op == Op::And || node->op == Op::Or) {
      require(operands[0]->type == Scalar::Bool, "needs bools", node);
    }
  }

  std::unordered_set<const void*> visible_;
  std::vector<const void*> declared_;
  VarSet counters_;
  int loops_ = 0;
};

}  // namespace

void validate(const Nest& nest) {
  Validator validator;
  for (const Carried& carried : nest.carried) {
    validator.declare(carried.var.get(), carried.var->name);
    for (const Expr& expr : {carried.address, carried.stored, carried.initial, carried.final}) require_host(expr);
  }
  require_host(nest.loop.begin);
  require_host(nest.loop.end);
  validator.check(nest.loop);
}

void validate(const Variant& variant) {
  require_host(variant.condition);
  for (const Kernel& kernel : variant.kernels) {
    for (const Expr& groups : kernel.groups) require_host(groups);
    Validator().check(kernel.body);
  }
}

}  // namespace loft::ir
