#include "residency/program.hpp"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/Mangle.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include "frontend/attributes.hpp"
#include "residency/guardable.hpp"
#include "residency/library.hpp"
#include "residency/types.hpp"

namespace loft::residency {

using namespace clang;

namespace {

std::vector<const AnnotateAttr*> attributes_of(const Stmt& statement, StringRef name) {
  if (const auto* attributed = dyn_cast<AttributedStmt>(&statement))
    return frontend::attributes_named(*attributed, name);
  const auto* declarations = dyn_cast<DeclStmt>(&statement);
  if (!declarations || !isa<VarDecl>(*declarations->decl_begin())) return {};
  return frontend::attributes_named(**declarations->decl_begin(), name);
}

const FunctionDecl* declaration_with(const FunctionDecl& function, StringRef name) {
  const FunctionDecl* found = nullptr;
  for (const FunctionDecl* declaration : function.redecls()) {
    for (const AnnotateAttr* attribute : frontend::attributes_named(*declaration, name))
      if (!attribute->isInherited()) found = declaration;
  }
  return found;
}

bool is_call(const Stmt& code) { return isa<CallExpr, CXXConstructExpr>(code); }

bool interrupts(const FunctionDecl& callee) {
  return is_device_access(callee) || is_communication(callee) || declaration_with_touches(callee);
}

bool is_in_another_file(const FunctionDecl& function) {
  const SourceManager& sources = function.getASTContext().getSourceManager();
  return !function.hasBody() && !function.getBuiltinID() && can_have_marker(function) &&
         !sources.isInSystemHeader(function.getLocation()) && !interrupts(function) && !is_device_library(function);
}

}  // namespace

/// Finds every function that has a body, outside the standard library.
class Program::Collector : public ConstDynamicRecursiveASTVisitor {
 public:
  explicit Collector(Program& program) : program_(program) {
    ShouldVisitTemplateInstantiations = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  bool TraverseDecl(const Decl* declaration) override {
    const SourceManager& sources = program_.context_.getSourceManager();
    if (declaration && isa<NamespaceDecl>(declaration) && in_standard_library(*declaration) &&
        sources.isInSystemHeader(declaration->getLocation())) {
      return true;
    }
    return ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitFunctionDecl(const FunctionDecl* function) override {
    program_.overloads_address_of_ |= function->getOverloadedOperator() == OO_Amp && function->getNumParams() < 2 &&
                                      isa<CXXMethodDecl>(function) == (function->getNumParams() == 0);
    if (function->getTemplateSpecializationKind() == TSK_ExplicitInstantiationDeclaration && !function->isInlined()) {
      const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
      if (pattern && pattern->hasBody() && !pattern->isInlined())
        program_.left_to_other_files_.insert(pattern->getBody()->getBeginLoc());
    }
    if (!function->doesThisDeclarationHaveABody() || function->isDependentContext() || function->isDefaulted())
      return true;
    if (function->getBody() && seen_.insert(function).second) {
      program_.routines_[function->getBody()->getBeginLoc()].instances.push_back(function);
    }
    return true;
  }

  bool VisitLambdaExpr(const LambdaExpr* lambda) override {
    const FunctionTemplateDecl* generic = lambda->getDependentCallOperator();
    if (!generic) return VisitFunctionDecl(lambda->getCallOperator());
    for (const FunctionDecl* instance : generic->specializations()) {
      VisitFunctionDecl(instance);
      TraverseStmt(instance->getBody());
    }
    return true;
  }

 private:
  Program& program_;
  llvm::DenseSet<const FunctionDecl*> seen_;
};

Program::Program(ASTContext& context) : context_(context) {
  Collector(*this).TraverseAST(context);
  for (auto& [location, routine] : routines_) {
    for (const FunctionDecl* instance : routine.instances) {
      const bool resident = declaration_with(*instance, "resident") != nullptr;
      routine.launches |= resident;
      routine.supported &= is_guardable(*instance);
      scan(instance->getBody(), routine, resident);
    }
  }
  for (const Expr* call : resident_calls_) spread_residency(*call);
  propagate();
  for (auto& [location, routine] : routines_) {
    if (!routine.launches || !routine.instrumented) continue;
    for (const FunctionDecl* instance : routine.instances) adopt_callbacks(instance->getBody(), *instance);
  }
  for (auto& [location, routine] : routines_) {
    if (!routine.instrumented) continue;
    for (const Expr* call : routine.calls) find_temporaries(*call);
    if (llvm::none_of(routine.instances, [](const FunctionDecl* one) { return has_other_copies(*one); })) continue;
    llvm::DenseSet<const Routine*> seen;
    // Once inline, an `extern template` would be instantiated here too, where it has no kernels.
    routine.trusted = can_be_inlined(*routine.instances.front()) && !left_to_other_files_.contains(location) &&
                      !reaches(routine, routine, seen);
  }
}

Routine* Program::routine_of(const FunctionDecl* function) {
  return function ? const_cast<Routine*>(find(*function)) : nullptr;
}

const Routine* Program::find(const FunctionDecl& function) const {
  const Stmt* body = function.getBody();
  const auto found = body ? routines_.find(body->getBeginLoc()) : routines_.end();
  if (found == routines_.end()) return nullptr;
  // A lambda's conversion to a pointer has a body that the compiler made, at the same place.
  return llvm::is_contained(found->second.instances, function.getDefinition()) ? &found->second : nullptr;
}

const Routine* Program::instrumented(const FunctionDecl& function) const {
  const Routine* routine = find(function);
  return routine && routine->instrumented ? routine : nullptr;
}

void Program::scan(const Stmt* code, Routine& routine, bool resident) {
  if (!code) return;
  if (is_parallel(*code)) {
    parallel_loops_.push_back(cast<AttributedStmt>(code));
    routine.launches = true;
    return;
  }
  if (!attributes_of(*code, "resident").empty()) resident = routine.launches = true;
  routine.launches |= !touches_of(*code).empty();
  if (const FunctionDecl* callee = is_call(*code) ? callee_of(*cast<Expr>(code)) : nullptr) {
    routine.calls.push_back(cast<Expr>(code));
    if (resident) resident_calls_.push_back(cast<Expr>(code));
    routine.launches |= interrupts(*callee);
  }
  for (const Stmt* part : parts_of(*code)) scan(part, routine, resident);
}

/// Returns whether the call leads to another file. Visible functions on the way become resident too.
bool Program::spread_residency(const Expr& call) {
  const FunctionDecl* callee = callee_of(call);
  if (is_in_another_file(*callee)) {
    crossing_.insert(&call);
    return true;
  }
  Routine* routine = routine_of(callee);
  if (!routine || context_.getSourceManager().isInSystemHeader(callee->getLocation())) return false;
  if (!std::exchange(routine->resident, true)) {
    for (const Expr* inner : routine->calls) routine->launches |= spread_residency(*inner);
  }
  return routine->launches;
}

void Program::propagate() {
  llvm::DenseMap<const Routine*, std::vector<Routine*>> callers;
  std::vector<Routine*> pending;
  for (auto& [location, routine] : routines_) {
    for (const Expr* call : routine.calls) callers[routine_of(callee_of(*call))].push_back(&routine);
    if (routine.launches) pending.push_back(&routine);
  }
  while (!pending.empty()) {
    Routine& routine = *pending.back();
    pending.pop_back();
    routine.instrumented = routine.supported;
    if (!routine.instrumented) continue;
    for (Routine* caller : callers[&routine])
      if (!std::exchange(caller->launches, true)) pending.push_back(caller);
  }
}

/// Compilers lay closures out differently, so what a lambda touches can be found only where its captures have
/// names: in the function that made it, or inside it.
void Program::adopt_callbacks(const Stmt* code, const FunctionDecl& caller) {
  if (!code || is_parallel(*code)) return;
  if (isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(code) && !launches(code)) return;
  for (const Stmt* part : parts_of(*code)) adopt_callbacks(part, caller);
  const auto* method = is_call(*code) ? dyn_cast_or_null<CXXMethodDecl>(callee_of(*cast<Expr>(code))) : nullptr;
  if (!method || !method->getParent()->isLambda() || method->getParent()->capture_size() == 0) return;
  Routine* routine = routine_of(method);
  if (routine && routine->supported && method->getParent()->getDeclContext() != &caller) routine->instrumented = true;
}

bool Program::reaches(const Routine& from, const Routine& to, llvm::DenseSet<const Routine*>& seen) {
  return llvm::any_of(from.calls, [&](const Expr* call) {
    const Routine* callee = routine_of(callee_of(*call));
    return callee == &to || (callee && seen.insert(callee).second && reaches(*callee, to, seen));
  });
}

void Program::find_temporaries(const Expr& call) {
  if (!instrumented(*callee_of(call))) return;
  const FunctionDecl& definition = *callee_of(call)->getDefinition();
  for (const auto [parameter, argument] : llvm::zip(definition.parameters(), arguments_of(call))) {
    const Expr* bound = argument;
    if (const auto* omitted = dyn_cast<CXXDefaultArgExpr>(bound)) bound = omitted->getExpr();
    while (isa<ImplicitCastExpr>(bound) && cast<ImplicitCastExpr>(bound)->getCastKind() == CK_NoOp) {
      bound = cast<ImplicitCastExpr>(bound)->getSubExpr();
    }
    const bool named = parameter->getIdentifier() && !is_pack(*parameter);
    if (named && isa<MaterializeTemporaryExpr>(bound) && bound->getType()->isRecordType())
      temporaries_.insert(parameter);
  }
}

bool Program::launches(const Stmt* code) const {
  if (!code) return false;
  if (is_parallel(*code) || !touches_of(*code).empty()) return true;
  if (const FunctionDecl* callee = is_call(*code) ? callee_of(*cast<Expr>(code)) : nullptr) {
    const Routine* routine = instrumented(*callee);
    if ((routine && routine->launches) || interrupts(*callee) || crosses_files(*cast<Expr>(code))) return true;
  }
  return llvm::any_of(parts_of(*code), [&](const Stmt* part) { return launches(part); });
}

std::string Program::marker(const FunctionDecl& function) const {
  return "loft_resident_" + llvm::utohexstr(llvm::xxh3_64bits(ASTNameGenerator(context_).getName(&function)), true);
}

bool is_parallel(const Stmt& statement) {
  return isa<AttributedStmt>(statement) && !attributes_of(statement, "parallel").empty();
}

std::vector<const AnnotateAttr*> touches_of(const Stmt& statement) { return attributes_of(statement, "touches"); }

const FunctionDecl* declaration_with_touches(const FunctionDecl& function) {
  return declaration_with(function, "touches");
}

const FunctionDecl* callee_of(const Expr& call) {
  const auto* construction = dyn_cast<CXXConstructExpr>(&call);
  return construction ? construction->getConstructor() : cast<CallExpr>(call).getDirectCallee();
}

ArrayRef<const Expr*> arguments_of(const Expr& call) {
  if (const auto* construction = dyn_cast<CXXConstructExpr>(&call))
    return {construction->getArgs(), construction->getNumArgs()};
  const auto& plain = cast<CallExpr>(call);
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(plain.getDirectCallee());
  const bool has_object = isa<CXXOperatorCallExpr>(call) && method && !method->isExplicitObjectMemberFunction();
  return ArrayRef<const Expr*>(plain.getArgs(), plain.getNumArgs()).drop_front(has_object ? 1 : 0);
}

SmallVector<const Stmt*> parts_of(const Stmt& code) {
  if (const auto* lambda = dyn_cast<LambdaExpr>(&code)) return SmallVector<const Stmt*>(lambda->capture_inits());
  SmallVector<const Stmt*> parts(code.children());
  if (const auto* region = dyn_cast<CapturedStmt>(&code)) parts.push_back(region->getCapturedStmt());
  return parts;
}

bool has_other_copies(const FunctionDecl& function) {
  const ASTContext& context = function.getASTContext();
  const GVALinkage linkage = context.GetGVALinkageForFunction(&function);
  if (linkage == GVA_Internal) return false;
  const SourceManager& sources = context.getSourceManager();
  const bool in_header = !sources.isWrittenInMainFile(sources.getExpansionLoc(function.getBody()->getBeginLoc()));
  return function.hasAttr<WeakAttr>() || (linkage != GVA_StrongExternal && in_header);
}

bool can_have_marker(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  return function.isExternallyVisible() && !function.isInlined() && !function.isMain() &&
         !function.hasAttr<WeakAttr>() && !isa<CXXConstructorDecl, CXXDestructorDecl>(function) &&
         !(method && method->isVirtual()) && function.getTemplateSpecializationKind() == TSK_Undeclared;
}

bool is_pack(const ValueDecl& variable) {
  const auto* function = dyn_cast<FunctionDecl>(variable.getDeclContext());
  const FunctionDecl* pattern = function ? function->getTemplateInstantiationPattern() : nullptr;
  return pattern && llvm::any_of(pattern->parameters(), [&](const ParmVarDecl* parameter) {
           return parameter->isParameterPack() && parameter->getLocation() == variable.getLocation();
         });
}

}  // namespace loft::residency
