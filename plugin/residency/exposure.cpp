#include "residency/exposure.hpp"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/Builtins.h>
#include <llvm/Support/SaveAndRestore.h>

#include "residency/library.hpp"
#include "residency/types.hpp"

namespace loft::residency {

using namespace clang;

/// Walks down a function, carrying what becomes of the object that each expression denotes.
class Exposure::Scanner {
 public:
  Scanner(Exposure& exposure, const FunctionDecl& function) : exposure_(exposure), function_(function) {}

  void run() {
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function_)) {
      for (const CXXCtorInitializer* initialiser : constructor->inits()) {
        initialise(&function_, initialiser->getInit());
      }
    }
    visit(function_.getBody(), 0);
    // A closure's uses are all known once the lambdas after it have been scanned.
    in_lambda_ = true;
    while (!lambdas_.empty()) scan_lambda(lambdas_.pop_back_val());
  }

 private:
  struct Lambda {
    const LambdaExpr* expression;
    const VarDecl* variable;  // the closure, if it has a name
    bool in_kernel;
  };

  /// Unless it is only ever called where it was made, a kernel may call it.
  void scan_lambda(const Lambda& lambda) {
    std::vector<const FunctionDecl*> bodies{lambda.expression->getCallOperator()};
    if (const FunctionTemplateDecl* generic = lambda.expression->getDependentCallOperator()) {
      bodies.assign(generic->spec_begin(), generic->spec_end());
    }
    in_kernel_ = lambda.in_kernel || !lambda.variable || shared_closures_.contains(lambda.variable) ||
                 llvm::any_of(bodies, [&](const FunctionDecl* body) { return exposure_.program_.instrumented(*body); });
    for (const FunctionDecl* body : bodies) visit(body->getBody(), 0);
  }

  void mark(const Decl* variable, unsigned use) {
    if (const auto* binding = dyn_cast<BindingDecl>(variable)) variable = binding->getDecomposedDecl();
    exposure_.uses_[variable] |= use;
  }

  unsigned write() const { return in_kernel_ ? Written | Escapes : Written; }

  void initialise(const Decl* object, const Expr* value) {
    if (!value) return;
    if (const auto* construction = dyn_cast<CXXConstructExpr>(value->IgnoreImplicit())) {
      mark(object, exposure_.uses_by(construction->getConstructor(), -1) & Escapes);
    }
    const std::size_t known = lambdas_.size();
    visit(value, Escapes);
    if (isa<LambdaExpr>(value->IgnoreImplicit())) lambdas_[known].variable = dyn_cast<VarDecl>(object);
  }

  void visit(const Stmt* code, unsigned use) {
    if (!code) return;
    if (const auto* expression = dyn_cast<Expr>(code); expression && visit_expression(*expression, use)) return;
    if (const auto* declarations = dyn_cast<DeclStmt>(code)) {
      for (const Decl* one : declarations->decls())
        if (const auto* variable = dyn_cast<VarDecl>(one)) initialise(variable, variable->getInit());
      return;
    }
    if (const auto* result = dyn_cast<ReturnStmt>(code)) {
      return visit(result->getRetValue(),
                   !in_lambda_ && function_.getReturnType()->isReferenceType() ? Returned : Escapes);
    }
    const llvm::SaveAndRestore inside(in_kernel_, in_kernel_ || is_parallel(*code));
    for (const Stmt* part : parts_of(*code)) visit(part, isa<Expr, AsmStmt, CapturedStmt>(code) ? Escapes : 0);
  }

  /// Returns false if it is of no kind that keeps an address from escaping.
  bool visit_expression(const Expr& code, unsigned use) {
    if (const auto* name = dyn_cast<DeclRefExpr>(&code)) {
      mark(name->getDecl(), use);
      shared_closures_.insert(name->getDecl());
    } else if (isa<CXXThisExpr>(code)) {
      mark(&function_, use);
    } else if (isa<ParenExpr, FullExpr, ConditionalOperator>(code)) {
      for (const Stmt* part : code.children()) visit(part, use);
    } else if (const auto* omitted = dyn_cast<CXXDefaultInitExpr>(&code)) {
      visit(omitted->getExpr(), use);
    } else if (const auto* member = dyn_cast<MemberExpr>(&code)) {
      // A kernel that chooses between members takes their object as an array.
      visit(member->getBase(), in_kernel_ ? Escapes : member->getMemberDecl()->getType()->isReferenceType() ? 0 : use);
    } else if (const auto* conversion = dyn_cast<CastExpr>(&code)) {
      visit(conversion->getSubExpr(), use_through(conversion->getCastKind(), use));
    } else if (const auto* lambda = dyn_cast<LambdaExpr>(&code)) {
      lambdas_.push_back({lambda, nullptr, in_kernel_});
      for (const auto [capture, value] : llvm::zip(lambda->captures(), lambda->capture_inits())) {
        if (lambda->isInitCapture(&capture) || capture.getCaptureKind() == LCK_ByCopy) visit(value, Escapes);
      }
    } else if (isa<CallExpr, CXXConstructExpr>(code)) {
      visit_call(code, use);
    } else {
      return isa<UnaryExprOrTypeTraitExpr>(code) || visit_operator(code, use);
    }
    return true;
  }

  static unsigned use_through(CastKind kind, unsigned use) {
    if (kind == CK_LValueToRValue || kind == CK_ToVoid) return 0;
    return kind == CK_NoOp || kind == CK_DerivedToBase || kind == CK_UncheckedDerivedToBase ? use : Escapes;
  }

  bool visit_operator(const Expr& code, unsigned use) {
    if (const auto* subscript = dyn_cast<ArraySubscriptExpr>(&code)) {
      const auto* decay = dyn_cast<ImplicitCastExpr>(subscript->getBase());
      if (!decay || decay->getCastKind() != CK_ArrayToPointerDecay || in_kernel_) return false;
      visit(decay->getSubExpr(), use);
      visit(subscript->getIdx(), 0);
      return true;
    }
    if (const auto* unary = dyn_cast<UnaryOperator>(&code)) {
      if (!unary->isIncrementDecrementOp() && unary->getOpcode() != UO_Deref) return false;
      visit(unary->getSubExpr(), unary->getOpcode() == UO_Deref ? use : write() | (unary->isPrefix() ? use : 0));
      return true;
    }
    const auto* binary = dyn_cast<BinaryOperator>(&code);
    if (!binary || (!binary->isAssignmentOp() && !binary->isCommaOp())) return false;
    visit(binary->getLHS(), binary->isCommaOp() ? 0 : write() | use);
    visit(binary->getRHS(), binary->isCommaOp() ? use : Escapes);
    return true;
  }

  void pass(const Expr& argument, const FunctionDecl* callee, int parameter, unsigned use_of_result) {
    if (!argument.isGLValue() && parameter >= 0) return visit(&argument, Escapes);
    const unsigned use = exposure_.uses_by(callee, parameter);
    const bool only_loaded = argument.isGLValue() && argument.getType()->isScalarType() && !(use & Written);
    visit(&argument,
          (in_kernel_ && !only_loaded ? Escapes : 0) | (use & ~Returned) | (use & Returned ? use_of_result : 0));
  }

  void visit_call(const Expr& call, unsigned use) {
    const FunctionDecl* callee = callee_of(call);
    for (const auto [index, argument] : llvm::enumerate(arguments_of(call))) pass(*argument, callee, int(index), use);
    const auto* plain = dyn_cast<CallExpr>(&call);
    if (!plain) return;
    if (const auto* member = dyn_cast<CXXMemberCallExpr>(plain); member && callee) {
      pass(*member->getImplicitObjectArgument(), callee, -1, use);
    } else if (plain->getNumArgs() == arguments_of(call).size()) {
      visit(plain->getCallee(), Escapes);
    } else if (const auto* name = dyn_cast<DeclRefExpr>(plain->getArg(0)->IgnoreImpCasts());
               name && isLambdaCallOperator(callee) && !in_kernel_ && !exposure_.program_.instrumented(*callee)) {
      mark(name->getDecl(), isa<ParmVarDecl>(name->getDecl()) ? Escapes : 0);
    } else {
      pass(*plain->getArg(0), callee, -1, use);
    }
  }

  Exposure& exposure_;
  const FunctionDecl& function_;
  bool in_kernel_ = false, in_lambda_ = false;
  SmallVector<Lambda> lambdas_;
  llvm::DenseSet<const Decl*> shared_closures_;  // variables with a use other than being called by the host
};

void Exposure::scan(const FunctionDecl& function) {
  if (!finished_.try_emplace(&function, false).second) return;
  Scanner(*this, function).run();
  finished_[&function] = true;
}

unsigned Exposure::uses_by(const FunctionDecl* callee, int parameter) {
  if (!callee) return Escapes;
  if (returns_its_argument(*callee)) return callee->getReturnType()->isReferenceType() ? Returned : Escapes;
  const ASTContext& context = program_.context();
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  const unsigned on_object = Written | (method && method->getOverloadedOperator() == OO_Equal ? Returned : 0);
  if (callee->isTrivial()) return parameter < 0 ? on_object : 0;
  if (method && !vector_element(context, context.getCanonicalTagType(method->getParent())).isNull()) {
    if (parameter < 0) return method->isConst() ? 0 : on_object;
    const QualType type = method->getParamDecl(parameter)->getType().getNonReferenceType();
    return type->isScalarType() || !vector_element(context, type).isNull() ? Written : Escapes;
  }
  const FunctionDecl* definition = nullptr;
  if (!callee->hasBody(definition) || program_.instrumented(*callee) || (method && method->isVirtual()) ||
      parameter >= int(definition->getNumParams()) || (isLambdaCallOperator(callee) && parameter < 0) ||
      declaration_with_touches(*callee) || is_text_class(context, method)) {
    return Escapes;
  }
  scan(*definition);
  if (!finished_[definition]) return Escapes;
  return uses_.lookup(parameter < 0 ? static_cast<const Decl*>(definition) : definition->getParamDecl(parameter));
}

unsigned Exposure::uses_of_local(const ValueDecl& variable) {
  const FunctionDecl* outermost = nullptr;
  for (const DeclContext* scope = variable.getDeclContext(); scope; scope = scope->getParent()) {
    if (const auto* function = dyn_cast<FunctionDecl>(scope)) outermost = function;
    if (isa<FunctionDecl>(scope) && !isLambdaCallOperator(scope)) break;
  }
  if (!outermost || !outermost->hasBody() || isLambdaCallOperator(outermost)) return Escapes;
  scan(*outermost);
  const auto* binding = dyn_cast<BindingDecl>(&variable);
  const ValueDecl& whole = binding ? *binding->getDecomposedDecl() : variable;
  const auto found = uses_.find(&whole);
  // A variable that is used, but not where the scan went, is in a lambda somewhere unusual.
  if (found == uses_.end()) return whole.isUsed() ? Escapes : 0;
  return whole.getType()->isReferenceType() ? Escapes : found->second;
}

bool Exposure::is_exposed(const ValueDecl& variable) {
  // An object with constructors of its own may hold its own address.
  return (uses_of_local(variable) & (Escapes | Returned)) != 0 ||
         !moves_plainly(program_.context(), variable.getType().getUnqualifiedType());
}

bool Exposure::is_unchanged(const ValueDecl& variable) {
  return (variable.getType().isConstQualified() && !variable.getType()->isReferenceType()) ||
         uses_of_local(variable) == 0;
}

}  // namespace loft::residency
