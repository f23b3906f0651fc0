// The interpreter's calls. A callee is instrumented itself, described by `[[loft::touches]]`, modelled, followed
// into its body, or else opaque.
#include <clang/AST/ASTLambda.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/attributes.hpp"
#include "residency/guardable.hpp"
#include "residency/interpreter.hpp"
#include "residency/library.hpp"

namespace loft::residency {

using namespace clang;

namespace {

constexpr std::size_t deepest_call = 48;

std::string quoted(const FunctionDecl& function) { return "'" + function.getNameAsString() + "'"; }

bool is_address_of_variable(const Expr* argument) {
  const auto* address = dyn_cast<UnaryOperator>(argument->IgnoreParenCasts());
  return address && address->getOpcode() == UO_AddrOf &&
         isa<DeclRefExpr, MemberExpr>(address->getSubExpr()->IgnoreParens());
}

}  // namespace

Term Interpreter::call(const Expr& code, Term slot) {
  const std::size_t older_cleanups = expression_cleanups_.size();
  Invocation call{.callee = callee_of(code), .site = &code, .slot = slot};
  const auto* plain = dyn_cast<CallExpr>(&code);
  if (plain && isa<CXXPseudoDestructorExpr>(plain->getCallee()->IgnoreParens())) return terms_.unknown();
  const auto* operation = dyn_cast<CXXOperatorCallExpr>(&code);
  const bool object_last = operation && operation->isAssignmentOp();
  bool direct = !plain || object_last || evaluate_object(*plain, call);
  for (const Expr* argument : arguments_of(code)) {
    const bool is_object = argument->isPRValue() && argument->getType()->isRecordType();
    const Term object = is_object ? trace_.new_object() : none;
    const Term result = evaluate(argument, object);
    call.arguments.push_back(is_object ? object : result);
    if (is_object) expression_cleanups_.push_back({object, argument->getType(), trace_.guard});
  }
  resume_after(code);
  if (object_last) direct = evaluate_object(*plain, call);
  if (!direct) {
    return call_opaque(call,
                       call.callee ? "the call of " + quoted(*call.callee) + " is virtual" : "the call is indirect");
  }
  if (const auto* construction = dyn_cast<CXXConstructExpr>(&code)) {
    if (construction->requiresZeroInitialization()) zero(slot, code.getType());
    if (code.getType()->isArrayType()) {
      call.self = call.slot = terms_.offset(slot, terms_.unknown());
      if (!call.callee->isTrivial()) repeat([&] { invoke(call); });
      return slot;
    }
    call.self = slot;
  }
  const bool instrumented = program_.crosses_files(code) || program_.instrumented(*call.callee);
  if (instrumented && !trusting_ && !declaration_with_touches(*call.callee))
    return call_instrumented(call, older_cleanups);
  const Term result = invoke(call);
  return slot != none ? slot : result;
}

/// Returns false if the callee is not known until the program runs.
bool Interpreter::evaluate_object(const CallExpr& code, Invocation& call) {
  const auto* member = dyn_cast<MemberExpr>(code.getCallee()->IgnoreParenImpCasts());
  if (!call.callee) {
    evaluate(code.getCallee());
    return false;
  }
  const bool first_is_object = code.getNumArgs() != arguments_of(code).size();
  const Expr* object = first_is_object ? code.getArg(0) : member ? member->getBase() : nullptr;
  if (object) call.self = evaluate(object);
  const auto* method = dyn_cast<CXXMethodDecl>(call.callee);
  if (!object || !method || !method->isVirtual() || (member && member->hasQualifier())) return true;
  if (is_text_class(context_, method)) return true;
  const CXXMethodDecl* known = method->getDevirtualizedMethod(object, false);
  return known && known->getCanonicalDecl() == method->getCanonicalDecl();
}

Term Interpreter::invoke(const Invocation& call) {
  if (!proceeds()) return terms_.unknown();
  if (!call.callee) return call_opaque(call, "the call is indirect");
  if (const FunctionDecl* declaration = declaration_with_touches(*call.callee)) {
    enter(call, *declaration);
    touch(frontend::attributes_named(*declaration, "touches"));
    frames_.pop_back();
    const llvm::SaveAndRestore trust(trusting_, true);
    return call_opaque(call, "");
  }
  if (call.callee->isTrivial()) return invoke_trivial(call);
  if (trusting_ && is_communication(*call.callee)) return call_opaque(call, "");
  if (const auto result = call_library(*this, call)) return *result;
  const FunctionDecl* definition = nullptr;
  if (!call.callee->hasBody(definition)) {
    if (call.callee->hasAttr<ConstAttr>()) return unknown_result(call);
    return call_opaque(call, "Loft cannot see into " + quoted(*call.callee));
  }
  if (program_.instrumented(*definition))
    return call_opaque(call, quoted(*definition) + " launches, but is not called directly");
  // Under `touches`, only the user's accessors are followed: they may give the addresses of the other arguments.
  if (trusting_ && !in_standard_library(*definition) && definition->getReturnType()->isVoidType() &&
      !isa<CXXConstructorDecl, CXXDestructorDecl>(definition)) {
    return call_opaque(call, "");
  }
  const bool recursive = llvm::any_of(frames_, [&](const Frame& one) { return one.function == definition; });
  if (recursive || frames_.size() > deepest_call) return call_opaque(call, quoted(*definition) + " is recursive");
  if (definition->hasAttr<WeakAttr>() || !isa<CompoundStmt>(definition->getBody()) ||
      depends_on_compiler(*definition) ||
      (isa<CXXMethodDecl>(definition) && cast<CXXMethodDecl>(definition)->isLambdaStaticInvoker())) {
    return call_opaque(call, "Loft does not follow " + quoted(*definition));
  }
  return inline_call(call, *definition);
}

Term Interpreter::invoke_trivial(const Invocation& call) {
  if (call.arguments.size() == 1) {
    copy_object(call.self, call.arguments[0],
                context_.getCanonicalTagType(cast<CXXMethodDecl>(call.callee)->getParent()));
  }
  return call.self;
}

void Interpreter::enter(const Invocation& call, const FunctionDecl& declaration) {
  Frame entered{.function = &declaration, .self = call.self, .slot = call.slot};
  entered.self_is_closure = isLambdaCallOperator(&declaration) && call.self != none;
  for (const auto [parameter, argument] : llvm::zip(declaration.parameters(), call.arguments)) {
    const QualType type = parameter->getType();
    const bool is_address = type->isReferenceType() || type->isRecordType();
    const Term address = entered.variables[parameter] = is_address ? argument : trace_.new_object();
    if (const auto scalar = scalar_of(context_, type); scalar && !is_address) trace_.poke(address, *scalar, argument);
  }
  frames_.push_back(std::move(entered));
}

Term Interpreter::inline_call(const Invocation& call, const FunctionDecl& definition) {
  const Term entry = trace_.guard;
  const int throws = throws_;
  print_variadic_arguments(*this, call);
  enter(call, definition);
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&definition)) initialise_members(*constructor);
  run(definition.getBody());
  const Term result = frame().result;
  trace_.guard = throws == throws_ ? entry : terms_.either(trace_.guard, frame().returned);
  frames_.pop_back();
  if (const auto* destructor = dyn_cast<CXXDestructorDecl>(&definition))
    destroy_parts(call.self, *destructor->getParent());
  return result == none ? terms_.unknown() : terms_.given(trace_.guard, result);
}

Term Interpreter::call_instrumented(const Invocation& call, std::size_t older_cleanups) {
  const Routine* routine = program_.instrumented(*call.callee);
  const std::string name = quoted(*call.callee);
  if (frames_.size() > 1 || trace_.in_loop()) return call_opaque(call, name + " launches, but is not called directly");
  if (routine && !routine->trusted) return call_opaque(call, "the linker may choose another file's copy of " + name);
  const auto* constructor = dyn_cast_or_null<CXXConstructorDecl>(call.callee->getDefinition());
  const auto* method = dyn_cast<CXXMethodDecl>(call.callee);
  const bool only_refers = method && method->getParent()->isLambda() &&
                           llvm::all_of(method->getParent()->fields(), [](const FieldDecl* one) {
                             return scalar_of(one->getASTContext(), one->getType());
                           });
  bool guarded =
      call.self == none || (constructor ? call.self == declared_ : !trace_.is_inner(call.self) || only_refers);
  if (constructor && guarded) {
    enter(call, *constructor);
    initialise_members(*constructor);
    frames_.pop_back();
  }
  for (std::size_t index = 0; index < call.arguments.size(); ++index) guarded &= hand_over(call, index);
  const auto owns = [](const Cleanup& cleanup) { return cleanup.type.isDestructedType() != QualType::DK_none; };
  if (!guarded || llvm::any_of(llvm::drop_begin(expression_cleanups_, older_cleanups), owns)) {
    return call_opaque(call, "a temporary that " + name + " may use dies with the statement");
  }
  if (!routine) {
    const Term marker = trace_.value_argument("&" + program_.marker(*call.callee));
    trace_.under(terms_.equal(marker, Terms::no), [&] { trace_.synchronise(name + " may not be translated"); });
  }
  ++calls_;
  calls_surely_ &= trace_.guard == Terms::yes;
  if (constructor) trace_.modify(call.self, size(call.site->getType()));
  return unknown_result(call);
}

/// Whether the callee will drop the device's copy of whatever the statement made for this argument.
bool Interpreter::hand_over(const Invocation& call, std::size_t index) {
  const Term argument = call.arguments[index];
  const QualType type = call.type(index);
  const auto dies_here = [&](Term term) { return trace_.is_inner(term) || terms_.is_fresh(term, Origin::Allocated); };
  if (!dies_here(argument) || (call.by_reference(index) && type->isArithmeticType() && type.isConstQualified())) {
    return true;
  }
  const FunctionDecl* definition = call.callee->getDefinition();
  const auto cleanup = llvm::find_if(expression_cleanups_, [&](const Cleanup& one) { return one.address == argument; });
  if (!type->isRecordType() || cleanup == expression_cleanups_.end() || index >= call.callee->getNumParams())
    return false;
  const bool owns = type.isDestructedType() != QualType::DK_none;
  for (const Term part : trace_.contents(argument))
    if (owns ? trace_.is_inner(part) : dies_here(part)) return false;
  if (type->getAsCXXRecordDecl()->isEmpty() && !owns) return true;
  if (definition && !definition->getParamDecl(index)->getIdentifier()) return !owns;
  if (call.by_reference(index)) {
    if (!definition || !program_.binds_temporary(*definition->getParamDecl(index))) return false;
    temporaries_ = true;
  }
  expression_cleanups_.erase(cleanup);
  return dies_quietly(argument, type);
}

/// Whether the destructor is known not to launch. Nothing is recorded.
bool Interpreter::dies_quietly(Term address, QualType type) {
  const Trace::Cells cells = trace_.cells();
  const std::size_t known = trace_.steps.size();
  destroy(address, type);
  const bool quiet = llvm::none_of(llvm::drop_begin(trace_.steps, known),
                                   [](const Step& step) { return step.node.op == Op::Synchronise; });
  trace_.cells() = trace_.completed(cells);
  trace_.forget_steps_from(known);
  return quiet;
}

/// The rest of the statement follows its one call, and so is prepared only once that has returned.
void Interpreter::resume_after(const Expr& code) {
  if (&code == top_ && calls_ == 1 && calls_surely_) first_late_step_ = trace_.steps.size();
}

Term Interpreter::call_opaque(const Invocation& call, const std::string& reason) {
  const bool on_device = is_given_device_memory(terms_, call) || (call.callee && is_device_library(*call.callee));
  if (trusting_ || on_device) {
    has_trusted_ = trace_.other_effects = trace_.may_have_thrown = true;
    touch_arguments(call, !trusting_);
  } else {
    trace_.synchronise(reason);
  }
  return unknown_result(call);
}

Term Interpreter::unknown_result(const Invocation& call) {
  if (call.slot == none) return terms_.unknown();
  const QualType type = call.site ? call.site->getType() : QualType();
  if (!type.isNull() && type->isRecordType()) trace_.modify(call.slot, size(type));
  return call.slot;
}

void Interpreter::touch(const std::vector<const AnnotateAttr*>& attributes) {
  for (const AnnotateAttr* attribute : attributes) {
    const ArrayRef<Expr*> arguments(attribute->args_begin(), attribute->args_end());
    for (std::size_t k = 0; k + 1 < arguments.size(); k += 2) {
      const QualType type = arguments[k]->getType();
      const QualType element =
          type->isArrayType() ? context_.getAsArrayType(type)->getElementType() : type->getPointeeType();
      if (element.isNull() || !arguments[k + 1]->getType()->isIntegralOrEnumerationType()) {
        return trace_.synchronise("touches takes pairs of a pointer and an integer");
      }
      const Term first = value(arguments[k]);
      const Term bytes = terms_.multiply(value(arguments[k + 1]), size(element));
      element.isConstQualified() ? trace_.read(first, bytes) : trace_.modify(first, bytes);
    }
  }
}

/// For a callee that is trusted to touch no more than it is given.
void Interpreter::touch_arguments(const Invocation& call, bool arrays_too) {
  if (!call.site) return;
  for (const auto [address, argument] : llvm::zip(call.arguments, arguments_of(*call.site))) {
    const bool single = argument->isGLValue() || is_address_of_variable(argument);
    const QualType type = argument->isGLValue() ? argument->getType() : argument->getType()->getPointeeType();
    if (type.isNull() || !size_of(context_, type) || (!arrays_too && (!single || type->isArrayType()))) continue;
    const bool untyped = single && !argument->isGLValue();
    const Term bytes =
        !single ? terms_.unknown() : size(untyped ? argument->IgnoreParenCasts()->getType()->getPointeeType() : type);
    type.isConstQualified() ? trace_.read(address, bytes) : trace_.modify(address, bytes);
  }
}

}  // namespace loft::residency
