#include "residency/interpreter.hpp"

#include "residency/library.hpp"

namespace loft::residency {

using namespace clang;

namespace {

constexpr int most_work = 40000;  // nodes visited for one statement

bool is_plain_name(const Expr* code) {
  code = code->IgnoreParenImpCasts();
  const auto* member = dyn_cast<MemberExpr>(code);
  return member ? is_plain_name(member->getBase()) : isa<DeclRefExpr, CXXThisExpr>(code);
}

/// Whether the bindings name all that dies with the object, and nothing else.
bool is_sum_of_bindings(const DecompositionDecl& whole) {
  const QualType type = whole.getType().getNonReferenceType();
  const auto is_member = [](const BindingDecl* part) {
    const auto* member = dyn_cast<MemberExpr>(part->getBinding());
    return member && !member->getMemberDecl()->getType()->isReferenceType();
  };
  if (llvm::any_of(whole.bindings(), [](const BindingDecl* part) { return part->isParameterPack(); })) return false;
  if (type->isArrayType() || llvm::is_contained({"pair", "tuple", "array"}, standard_name(type))) return true;
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record && record->getNumBases() == 0 && !record->hasUserDeclaredDestructor() &&
         llvm::all_of(whole.bindings(), is_member);
}

}  // namespace

QualType Invocation::type(std::size_t index) const {
  return site ? arguments_of(*site)[index]->getType() : callee->getParamDecl(index)->getType().getNonReferenceType();
}

bool Invocation::by_reference(std::size_t index) const {
  return site ? arguments_of(*site)[index]->isGLValue() : callee->getParamDecl(index)->getType()->isReferenceType();
}

StringRef Invocation::name() const { return callee && callee->getIdentifier() ? callee->getName() : ""; }

const Expr* copied_vector(const VarDecl& variable) {
  const ASTContext& context = variable.getASTContext();
  const auto* construction =
      variable.hasInit() ? dyn_cast<CXXConstructExpr>(variable.getInit()->IgnoreImplicit()) : nullptr;
  const QualType element = vector_element(context, variable.getType());
  const bool copies = construction && construction->getConstructor()->isCopyConstructor() && !element.isNull() &&
                      is_flat(context, element) && variable.hasLocalStorage() && !isa<DecompositionDecl>(variable);
  return copies && is_plain_name(construction->getArg(0)) ? construction->getArg(0) : nullptr;
}

Interpreter::Interpreter(const Program& program, Exposure& exposure, const FunctionDecl& function)
    : program_(program), exposure_(exposure), context_(program.context()), function_(function), frames_{{&function}} {}

Summary Interpreter::statement(const Stmt& code, bool copied_again) {
  top_ = dyn_cast<Expr>(&code);
  if (const auto* declarations = dyn_cast<DeclStmt>(&code); declarations && declarations->isSingleDecl()) {
    if (const auto* variable = dyn_cast<VarDecl>(declarations->getSingleDecl())) {
      top_ = variable->getInit();
      if (copied_again) copied_again_ = top_->IgnoreImplicit();
    }
  }
  if (top_) top_ = top_->IgnoreImplicit()->IgnoreParens();
  run(&code);
  Summary summary = finish();
  summary.only_transfers &= isa<Expr>(code) && !summary.calls;
  return summary;
}

Summary Interpreter::header(const CXXForRangeStmt& loop) {
  run_loop(loop, false);
  return finish();
}

Summary Interpreter::copy_again(const VarDecl& copy) {
  const Term from = evaluate(copied_vector(copy));
  copy_vector_again(trace_, variable(copy), from);
  return finish();
}

Summary Interpreter::death(const VarDecl& dying, Death how, const std::string& condition) {
  const QualType type = dying.getType().getNonReferenceType();
  if (!exposure_.is_exposed(dying) && !type.isDestructedType()) return {};
  if (!condition.empty()) trace_.guard = terms_.truth(trace_.value_argument(condition));
  const auto* whole = dyn_cast<DecompositionDecl>(&dying);
  const auto part_dies = [&](const BindingDecl* part) {
    return part->getType()->isReferenceType() || die(*part, part->getType(), how);
  };
  const bool named = whole && is_sum_of_bindings(*whole) ? llvm::all_of(llvm::reverse(whole->bindings()), part_dies)
                                                         : die(dying, type, how);
  return named ? finish() : Summary{.opaque = "a variable with no name of its own dies", .synchronises = true};
}

/// Returns false if the variable has no name.
bool Interpreter::die(const ValueDecl& dying, QualType type, Death how) {
  const std::string name = name_of(dying);
  if (name.empty()) return false;
  trace_.may_have_thrown = how != Death::Certain;
  const Term address = address_argument(name, type, !exposure_.is_exposed(dying));
  if (how != Death::Moved) destroy(address, type);
  trace_.may_have_thrown = how != Death::Certain;
  trace_.discard(address, trace_.value_argument("sizeof " + name));
  return true;
}

Summary Interpreter::finish() {
  if (work_ > most_work) return {.opaque = "the statement is too large to follow", .synchronises = true};
  if (calls_ > 0 && has_trusted_) {
    return {.opaque = "one statement both launches and calls code marked with touches", .synchronises = true};
  }
  // What comes before a call is prepared again after it, when it may or may not have been done.
  const std::size_t late = calls_ == 1 ? first_late_step_.value_or(trace_.steps.size()) : trace_.steps.size();
  for (std::size_t index = 0; calls_ > 0 && index < trace_.steps.size(); ++index) {
    Step& step = trace_.steps[index];
    step.node.flags = index >= late ? step.node.flags | Node::Late : step.node.flags & ~Node::Certain;
    if (index >= late) continue;
    if (step.node.op == Op::Write) step.node.c = none;
    if (step.node.op == Op::Free)
      step = {{.op = Op::Synchronise, .guard = step.node.guard}, none, "memory is freed around a launch"};
  }
  Summary summary = summarise(trace_);
  summary.calls = calls_ > 0 && !summary.synchronises;
  summary.temporaries = temporaries_;
  return summary;
}

Term Interpreter::size(QualType type) {
  const auto bytes = size_of(context_, type);
  return bytes ? terms_.constant(*bytes) : terms_.unknown();
}

void Interpreter::leave() {
  trace_.other_effects |=
      llvm::any_of(trace_.steps, [](const Step& step) { return step.node.op == Op::Copy || step.node.op == Op::Fill; });
  trace_.guard = Terms::no;
  ++throws_;
}

Term Interpreter::unsupported(const std::string& reason) {
  trace_.synchronise(reason);
  return terms_.unknown();
}

bool Interpreter::proceeds() { return trace_.guard != Terms::no && ++work_ <= most_work; }

}  // namespace loft::residency
