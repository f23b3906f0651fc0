// The interpreter's statements.
#include <llvm/Support/SaveAndRestore.h>

#include "residency/interpreter.hpp"

namespace loft::residency {

using namespace clang;

void Interpreter::run(const Stmt* code) {
  if (!code || !proceeds()) return;
  if (const auto* expression = dyn_cast<Expr>(code)) return run_full(expression);
  switch (code->getStmtClass()) {
    case Stmt::NullStmtClass: return;
    case Stmt::CompoundStmtClass: return run_scoped(code);
    case Stmt::AttributedStmtClass:
    case Stmt::DeclStmtClass: return run_attributed(*code);
    case Stmt::ReturnStmtClass: return run_return(*cast<ReturnStmt>(code));
    case Stmt::BreakStmtClass: frame().broken = terms_.either(frame().broken, trace_.guard); break;
    case Stmt::ContinueStmtClass:
      frame().continued = terms_.either(frame().continued, trace_.guard);
      ++frame().continues;
      break;
    case Stmt::GotoStmtClass:
      // A label within the statement synchronises, so this one matters only if it leaves.
      if (frames_.size() > 1) trace_.synchronise("a called function has a goto");
      return leave();
    case Stmt::IfStmtClass:
    case Stmt::SwitchStmtClass:
    case Stmt::ForStmtClass:
    case Stmt::CXXForRangeStmtClass:
    case Stmt::WhileStmtClass:
    case Stmt::DoStmtClass: return run_scoped(code);
    default: return trace_.synchronise("Loft does not follow this kind of statement");
  }
  trace_.guard = Terms::no;
}

void Interpreter::run_scoped(const Stmt* code) {
  const std::size_t outer = scope_cleanups_.size();
  if (const auto* block = dyn_cast_or_null<CompoundStmt>(code)) {
    if (llvm::any_of(block->body(), llvm::IsaPred<LabelStmt>))
      trace_.synchronise("a host loop or called function has a label");
    for (const Stmt* part : block->body()) run(part);
  } else if (const auto* choice = dyn_cast_or_null<IfStmt>(code)) {
    run(choice->getInit());
    run(choice->getConditionVariableDeclStmt());
    const Term condition = !choice->isConsteval()         ? test(choice->getCond())
                           : choice->isNegatedConsteval() ? Terms::yes
                                                          : Terms::no;
    branch(condition, [&] { run_scoped(choice->getThen()); }, [&] { run_scoped(choice->getElse()); });
  } else if (const auto* cases = dyn_cast_or_null<SwitchStmt>(code)) {
    run_switch(*cases);
  } else if (isa_and_nonnull<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(code)) {
    run_loop(*code);
  } else {
    run(code);
  }
  clean_up(scope_cleanups_, outer);
}

void Interpreter::run_full(const Expr* code) {
  const std::size_t outer = expression_cleanups_.size();
  if (code) evaluate(code);
  clean_up(expression_cleanups_, outer);
}

void Interpreter::run_attributed(const Stmt& code) {
  if (is_parallel(code))
    return trace_.synchronise("a parallel loop is in a function that cannot keep data on the device");
  const auto touches = touches_of(code);
  touch(touches);
  const llvm::SaveAndRestore trust(trusting_, trusting_ || !touches.empty());
  if (const auto* attributed = dyn_cast<AttributedStmt>(&code)) return run(attributed->getSubStmt());
  for (const Decl* one : cast<DeclStmt>(code).decls())
    if (const auto* variable = dyn_cast<VarDecl>(one)) declare(*variable);
}

void Interpreter::declare(const VarDecl& declared) {
  const QualType type = declared.getType();
  const Expr* initial = declared.getInit();
  if (!declared.hasLocalStorage()) {
    inner_statics_.insert(&declared);
    if (!initial || declared.hasConstantInitialization()) return;
    // Another thread may be the next to use it.
    if (program_.launches(initial)) return trace_.synchronise("a static variable is initialised by a launch");
    return trace_.perhaps([&] { initialise(terms_.fresh(Origin::Static), type, initial); });
  }
  if (declared.hasAttr<CleanupAttr>()) trace_.synchronise("a variable has a cleanup function");
  for (const auto* array = context_.getAsVariableArrayType(type); array;
       array = context_.getAsVariableArrayType(array->getElementType())) {
    run_full(array->getSizeExpr());
  }
  const std::size_t outer = expression_cleanups_.size();
  if (type->isReferenceType()) {
    const Term address = evaluate(initial);
    frame().variables[&declared] = address;
  } else {
    const Term object = frame().variables[&declared] = trace_.new_object();
    if (frames_.size() == 1 && initial && initial->IgnoreImplicit() == top_) declared_ = object;
    initialise(object, type, initial);
    scope_cleanups_.push_back({object, type, trace_.guard});
  }
  clean_up(expression_cleanups_, outer);
  if (const auto* whole = dyn_cast<DecompositionDecl>(&declared)) {
    for (const BindingDecl* binding : whole->flat_bindings()) {
      if (binding->getHoldingVar()) declare(*binding->getHoldingVar());
      const Term address = evaluate(binding->getBinding());
      frame().variables[binding] = address;
    }
  }
}

void Interpreter::run_return(const ReturnStmt& code) {
  const std::size_t outer = expression_cleanups_.size();
  if (const Expr* returned = code.getRetValue()) {
    const Term result = evaluate(returned, frame().slot != none ? frame().slot : trace_.new_object());
    frame().result = frame().result == none ? result : terms_.select(trace_.guard, result, frame().result);
  }
  clean_up(expression_cleanups_, outer);
  frame().returned = terms_.either(frame().returned, trace_.guard);
  ++frame().returns;
  trace_.guard = Terms::no;
}

void Interpreter::run_switch(const SwitchStmt& code) {
  run(code.getInit());
  run(code.getConditionVariableDeclStmt());
  const Term selector = evaluate(code.getCond());
  const Term entry = trace_.guard;
  const auto* body = dyn_cast<CompoundStmt>(code.getBody());
  if (!body) return trace_.synchronise("a switch has no braces");
  const auto jumps = [&] { return throws_ + frame().returns + frame().continues; };
  const int jumps_before = jumps();
  const Term outer_broken = std::exchange(frame().broken, Terms::no);
  int labels = 0;
  trace_.guard = Terms::no;
  for (const Stmt* part : body->body()) {
    for (; isa<SwitchCase>(part); part = cast<SwitchCase>(part)->getSubStmt(), ++labels) {
      const auto* label = dyn_cast<CaseStmt>(part);
      const Term matches =
          label && !label->getRHS() ? terms_.equal(selector, constant(*label->getLHS())) : terms_.unknown();
      trace_.guard = terms_.either(trace_.guard, terms_.both(entry, matches));
    }
    run(part);
  }
  frame().broken = outer_broken;
  trace_.guard = entry;
  for (const SwitchCase* label = code.getSwitchCaseList(); label; label = label->getNextSwitchCase()) --labels;
  if (labels != 0) trace_.synchronise("a case label is inside another statement");
  if (jumps() != jumps_before) trace_.guard = terms_.both(entry, terms_.unknown());
}

void Interpreter::run_loop(const Stmt& code, bool with_body) {
  const Expr *condition = nullptr, *increment = nullptr;
  const Stmt *body = nullptr, *element = nullptr, *condition_variable = nullptr;
  if (const auto* counted = dyn_cast<ForStmt>(&code)) {
    run(counted->getInit());
    condition = counted->getCond(), increment = counted->getInc(), body = counted->getBody();
    condition_variable = counted->getConditionVariableDeclStmt();
  } else if (const auto* range = dyn_cast<CXXForRangeStmt>(&code)) {
    run(range->getInit());
    for (const Stmt* part : {range->getRangeStmt(), range->getBeginStmt(), range->getEndStmt()}) run(part);
    condition = range->getCond(), increment = range->getInc(), body = range->getBody(),
    element = range->getLoopVarStmt();
  } else if (const auto* plain = dyn_cast<WhileStmt>(&code)) {
    condition = plain->getCond(), body = plain->getBody(), condition_variable = plain->getConditionVariableDeclStmt();
  } else {
    condition = cast<DoStmt>(code).getCond(), body = cast<DoStmt>(code).getBody();
  }
  const auto run_body = [&] {
    const std::size_t outer = scope_cleanups_.size();
    run(element);
    if (with_body) run_scoped(body);
    clean_up(scope_cleanups_, outer);
  };
  const auto run_condition = [&] {
    const std::size_t outer = scope_cleanups_.size();
    run(condition_variable);
    const Term holds = condition ? test(condition) : Terms::yes;
    clean_up(scope_cleanups_, outer);
    return holds;
  };
  if (!isa<DoStmt>(code)) return iterate({run_condition, run_body, [&] { run_full(increment); }});
  // The first pass is outside the loop proper, so `do { ... } while (0)` costs nothing.
  const Term entry = trace_.guard;
  const int jumps_before = throws_ + frame().returns;
  const Term broken = std::exchange(frame().broken, Terms::no), continued = std::exchange(frame().continued, Terms::no);
  run_body();
  trace_.guard = terms_.either(trace_.guard, frame().continued);
  if (constant(*condition) != Terms::no) iterate({run_condition, run_body, [] {}});
  trace_.guard = throws_ + frame().returns == jumps_before ? entry : terms_.either(trace_.guard, frame().broken);
  frame().broken = broken, frame().continued = continued;
}

Term Interpreter::test(const Expr* condition) {
  const std::size_t outer = expression_cleanups_.size();
  const Term holds = terms_.truth(evaluate(condition));
  clean_up(expression_cleanups_, outer);
  return holds;
}

void Interpreter::branch(Term condition, llvm::function_ref<void()> then, llvm::function_ref<void()> otherwise) {
  const Term entry = trace_.guard;
  bool jumps = false;
  const auto follow = [&](Term taken, llvm::function_ref<void()> code) {
    const Term start = trace_.guard = terms_.both(entry, taken);
    if (start != Terms::no) code();
    jumps |= trace_.guard != start;
    return trace_.guard;
  };
  const Term first = follow(condition, then);
  const Term second = follow(terms_.negate(condition), otherwise);
  trace_.guard = jumps ? terms_.either(first, second) : entry;
}

/// An object dies on every path on which it was made, however that path leaves.
void Interpreter::clean_up(std::vector<Cleanup>& cleanups, std::size_t remaining) {
  while (cleanups.size() > remaining) {
    const Cleanup cleanup = cleanups.back();
    cleanups.pop_back();
    const llvm::SaveAndRestore paths(trace_.guard, cleanup.guard);
    destroy(cleanup.address, cleanup.type);
  }
}

}  // namespace loft::residency
