#include "analysis/accesses.hpp"

#include <algorithm>
#include <utility>

#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

class Lister {
 public:
  std::vector<Access> accesses;

  void visit(const For& loop) {
    here_.loops.push_back(&loop);
    visit_body(loop.body, breaks(loop.body));
    here_.loops.pop_back();
  }

 private:
  void visit_body(const Block& body, bool uncertain) {
    const bool outer = std::exchange(here_.uncertain, here_.uncertain || uncertain);
    visit(body);
    here_.uncertain = outer;
  }

  void visit(const Block& block) {
    for (const Stmt& stmt : block) {
      here_.stmt = &stmt;
      for (const Expr* expr : expressions_of(stmt)) visit(*expr);
      if (const auto* s = stmt.as<Store>()) add(plan::Mode::Write, s->array, s->index, s->value->type.lanes, s->at);
      if (const auto* s = stmt.as<Atomic>()) add(plan::Mode::Update, s->array, s->index, 1, s->at);
      if (const auto* s = stmt.as<For>()) visit(*s);
      if (const auto* s = stmt.as<While>()) visit_body(s->body, true);
      if (const auto* s = stmt.as<If>()) {
        visit_under(s->condition, s->then);
        visit_under(negation(s->condition), s->otherwise);
      }
    }
  }

  void visit(const Expr& expr) {
    const std::vector<Expr>& operands = expr->operands;
    if (expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or) {
      visit(operands[0]);
      if (expr->op != Op::Or) visit_under(operands[0], operands[1]);
      if (expr->op != Op::And) visit_under(negation(operands[0]), operands.back());
      return;
    }
    for (const Expr& operand : operands) visit(operand);
    if (expr->op != Op::Load) return;
    add(plan::Mode::Read, expr->array, operands[0], expr->type.lanes, expr->at);
    accesses.back().load = expr;
  }

  template <class Code>
  void visit_under(const Expr& guard, const Code& code) {
    here_.guards.push_back(guard);
    visit(code);
    here_.guards.pop_back();
  }

  void add(plan::Mode mode, const ArrayRef& array, const Expr& index, int lanes, Location at) {
    Access& access = accesses.emplace_back(here_);
    access.mode = mode;
    access.array = array;
    access.index = index;
    access.lanes = lanes;
    access.at = at;
  }

  Access here_;
};

}  // namespace

bool Access::is_inside(const Var& counter) const { return std::ranges::count(loops, counter, &For::counter) > 0; }

std::vector<Access> accesses_in(const For& loop) {
  Lister lister;
  lister.visit(loop);
  return std::move(lister.accesses);
}

std::vector<const For*> loops_in(const For& loop) {
  std::vector<const For*> loops{&loop};
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    if (const auto* inner = stmt.as<For>()) loops.push_back(inner);
  });
  return loops;
}

}  // namespace loft::analysis
