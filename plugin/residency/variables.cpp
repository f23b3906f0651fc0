// How the interpreter finds variables. Those from outside the statement become arguments of its effects table, so
// they must have a name where the statement stands.
#include <clang/AST/ASTLambda.h>

#include "residency/interpreter.hpp"
#include "residency/library.hpp"

namespace loft::residency {

using namespace clang;

namespace {

/// Whether another declaration in the function has the same name.
bool may_be_hidden(const ValueDecl& variable, const FunctionDecl& function) {
  return llvm::any_of(function.decls(), [&](const Decl* one) {
    const auto* other = dyn_cast<NamedDecl>(one);
    return other && other != &variable && other->getDeclName() == variable.getDeclName();
  });
}

/// Empty unless it is public, and nested only in namespaces and plain classes.
std::string qualified_name(const NamedDecl& declaration) {
  if (isa<VarTemplateSpecializationDecl, ClassTemplateSpecializationDecl>(declaration)) return "";
  if (declaration.getAccess() == AS_private || declaration.getAccess() == AS_protected) return "";
  const DeclContext* scope = declaration.getDeclContext()->getRedeclContext();
  while (scope->isNamespace() && cast<NamespaceDecl>(scope)->isAnonymousNamespace())
    scope = scope->getParent()->getRedeclContext();
  if (!declaration.getIdentifier() || scope->isFunctionOrMethod()) return "";
  const std::string outer = scope->isTranslationUnit() ? "" : qualified_name(*cast<NamedDecl>(scope));
  return outer.empty() && !scope->isTranslationUnit() ? "" : outer + "::" + declaration.getName().str();
}

bool mentions_device(const Stmt* code) {
  const auto* call = dyn_cast_or_null<CallExpr>(code);
  if (call) return call->getDirectCallee() && is_device_access(*call->getDirectCallee());
  return isa_and_nonnull<CastExpr, ParenExpr, FullExpr, InitListExpr>(code) &&
         llvm::any_of(code->children(), mentions_device);
}

bool never_changes(const ASTContext& context, QualType type) {
  const CXXRecordDecl* record = context.getBaseElementType(type)->getAsCXXRecordDecl();
  return type.isConstant(context) && !(record && record->hasDefinition() && record->hasMutableFields());
}

}  // namespace

Term Interpreter::variable(const ValueDecl& declaration) {
  if (const auto found = frame().variables.find(&declaration); found != frame().variables.end()) return found->second;
  if (const auto* enumerator = dyn_cast<EnumConstantDecl>(&declaration))
    return terms_.constant(enumerator->getInitVal().extOrTrunc(64).getSExtValue());
  if (!isa<VarDecl, BindingDecl>(declaration)) return terms_.fresh(Origin::Static);
  if (const auto capture = captured(&declaration)) return *capture;
  return outer_variable(declaration);
}

Term Interpreter::self() {
  if (const auto capture = captured(nullptr)) return *capture;
  if (frame().self != none) return frame().self;
  return frames_.size() == 1 ? trace_.address_argument("this", false) : terms_.unknown();
}

/// A capture of the lambda that has been called; for null, its `this`.
std::optional<Term> Interpreter::captured(const ValueDecl* declaration) {
  if (!frame().self_is_closure) return std::nullopt;
  llvm::DenseMap<const ValueDecl*, FieldDecl*> fields;
  FieldDecl* object = nullptr;
  cast<CXXMethodDecl>(frame().function)->getParent()->getCaptureFields(fields, object);
  const FieldDecl* capture = declaration ? fields.lookup(declaration) : object;
  if (!capture) return std::nullopt;
  const Term address = field(frame().self, *capture);
  const bool indirect = declaration ? capture->getType()->isReferenceType() : capture->getType()->isPointerType();
  return indirect ? trace_.peek(address, {}) : address;
}

Term Interpreter::outer_variable(const ValueDecl& declaration) {
  const auto* canonical = cast<ValueDecl>(declaration.getCanonicalDecl());
  if (const auto found = outer_variables_.find(canonical); found != outer_variables_.end()) return found->second;
  const auto* plain = dyn_cast<VarDecl>(&declaration);
  const auto mirror = plain ? mirror_closure(*plain) : std::nullopt;
  const Term address = mirror ? *mirror : named_variable(declaration);
  return outer_variables_[canonical] = address;
}

Term Interpreter::named_variable(const ValueDecl& declaration) {
  const auto* plain = dyn_cast<VarDecl>(&declaration);
  const QualType type = declaration.getType();
  const auto scalar = type->isReferenceType() ? std::nullopt : scalar_of(context_, type);
  if (scalar && plain && plain->isUsableInConstantExpressions(context_) && plain->getAnyInitializer()) {
    return trace_.outer_object({{0, {constant(*plain->getAnyInitializer()), *scalar}}});
  }
  const bool local = declaration.getDeclContext()->isFunctionOrMethod() && !declaration.isLocalExternDecl();
  const bool automatic = local && (!plain || plain->hasLocalStorage());
  const bool of_library = in_standard_library(declaration) || (plain && plain->isExternC() && type->isPointerType());
  const bool in_library =
      of_library && !automatic && context_.getSourceManager().isInSystemHeader(declaration.getLocation());
  const bool is_private = local ? !exposure_.is_exposed(declaration) || (!automatic && never_changes(context_, type))
                                : in_library || never_changes(context_, type);
  const std::string name = in_library ? "" : name_of(declaration);
  if (name.empty()) return is_private && !automatic ? terms_.fresh(Origin::Static) : terms_.unknown();
  if (plain && mentions_device(plain->getInit()) && automatic && exposure_.is_unchanged(declaration)) {
    std::map<Word, Trace::Cell> contents;
    for (const Leaf& leaf : leaves_of(context_, type)) {
      if (leaf.type.kind == Scalar::Kind::Pointer) contents[leaf.offset] = {terms_.fresh(Origin::Device), leaf.type};
    }
    return trace_.outer_object(contents);
  }
  // A binding shares its bytes with its siblings.
  if (automatic && is_private && scalar && plain && !type.isVolatileQualified()) {
    return trace_.outer_object({{0, {trace_.value_argument(name), *scalar}}});
  }
  return address_argument(name, type.getNonReferenceType(), is_private && plain);
}

Term Interpreter::address_argument(const std::string& name, QualType type, bool is_private) {
  if (type->isVariablyModifiedType()) return trace_.address_argument("(const volatile void*)&" + name, is_private);
  const bool hijacked = program_.overloads_address_of();
  const Term address = trace_.address_argument(hijacked ? "__builtin_addressof(" + name + ")" : "&" + name, is_private);
  return type->isConstantArrayType() ? terms_.within(address, address, terms_.offset(address, size(type))) : address;
}

/// A stand-in for a closure that this function made, built from the variables that it captured.
std::optional<Term> Interpreter::mirror_closure(const VarDecl& closure) {
  const auto* lambda = closure.hasInit() ? dyn_cast<LambdaExpr>(closure.getInit()->IgnoreImplicit()) : nullptr;
  if (!lambda || !closure.hasLocalStorage() || isa<ParmVarDecl>(closure) || closure.getDeclContext() != &function_)
    return std::nullopt;
  if (frames_.size() > 1 || (lambda->isMutable() && exposure_.is_exposed(closure))) return std::nullopt;
  const bool was_through_closure = std::exchange(through_closure_, true);
  std::map<Word, Trace::Cell> contents;
  for (const auto [capture, member] : llvm::zip(lambda->captures(), lambda->getLambdaClass()->fields())) {
    const Word offset = Word(context_.getFieldOffset(member) / 8);
    if (capture.getCaptureKind() == LCK_This) contents[offset] = {self(), {}};
    if (!capture.capturesVariable() || lambda->isInitCapture(&capture)) continue;
    const ValueDecl& original = *capture.getCapturedVar();
    const bool same = !lambda->isMutable() && is_flat(context_, member->getType()) && exposure_.is_unchanged(original);
    if (capture.getCaptureKind() == LCK_ByRef) {
      contents[offset] = {outer_variable(original), {}};
    } else if (same) {
      for (const Leaf& leaf : leaves_of(context_, member->getType())) {
        const Term part = terms_.offset(outer_variable(original), terms_.constant(leaf.offset));
        contents[offset + leaf.offset] = {trace_.peek(part, leaf.type), leaf.type};
      }
    }
  }
  through_closure_ = was_through_closure;
  return trace_.outer_object(contents);
}

std::string Interpreter::name_of(const ValueDecl& declaration) const {
  if (!declaration.getIdentifier() || inner_statics_.contains(&declaration) || is_pack(declaration)) return "";
  const auto* binding = dyn_cast<BindingDecl>(&declaration);
  if (binding && binding->getBinding()->refersToBitField()) return "";
  const bool direct = frames_.size() == 1 && !through_closure_;
  if (declaration.getDeclContext()->isFunctionOrMethod() || declaration.isLocalExternDecl()) {
    const bool own = through_closure_ && !may_be_hidden(declaration, function_);
    return direct || own ? declaration.getName().str() : "";
  }
  const SourceLocation first = declaration.getCanonicalDecl()->getLocation();
  const bool declared =
      context_.getSourceManager().isBeforeInTranslationUnit(first, function_.getBody()->getBeginLoc());
  const auto* method = dyn_cast<CXXMethodDecl>(&function_);
  if (method && method->getParent() == declaration.getDeclContext() && !may_be_hidden(declaration, function_)) {
    return declaration.getName().str();
  }
  return declared ? qualified_name(*cast<NamedDecl>(declaration.getCanonicalDecl())) : "";
}

}  // namespace loft::residency
