#include "frontend/parameter_names.hpp"

#include <utility>

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/Template.h>

namespace loft::frontend {
namespace {

using namespace clang;

ParmVarDecl* make_placeholder(ASTContext& context, DeclContext* scope, const IdentifierInfo* name, SourceLocation at) {
  return ParmVarDecl::Create(context, scope, at, at, name, context.DependentTy, nullptr, SC_None, nullptr);
}

class Placeholders : public ExternalSemaSource {
 public:
  explicit Placeholders(std::function<bool(SourceLocation)> applies) : applies_(std::move(applies)) {}

  bool LookupUnqualified(LookupResult& result, Scope*) override {
    Sema& sema = result.getSema();
    const IdentifierInfo* name = result.getLookupName().getAsIdentifierInfo();
    if (!name || result.getLookupKind() != Sema::LookupOrdinaryName || sema.CurContext->isFunctionOrMethod())
      return false;
    if (!applies_(result.getNameLoc())) return false;
    result.addDecl(make_placeholder(sema.Context, sema.Context.getTranslationUnitDecl(), name, result.getNameLoc()));
    result.resolveKind();
    return true;
  }

 private:
  std::function<bool(SourceLocation)> applies_;
};

void collect_names(Stmt* node, SmallVectorImpl<DeclRefExpr*>& names) {
  if (!node) return;
  if (auto* name = dyn_cast<DeclRefExpr>(node); name && !name->hasQualifier()) names.push_back(name);
  for (Stmt* child : node->children()) collect_names(child, names);
}

}  // namespace

void allow_parameters_in_attributes(Sema& sema, std::function<bool(SourceLocation)> applies) {
  sema.addExternalSource(llvm::makeIntrusiveRefCnt<Placeholders>(std::move(applies)));
}

Expr* bind_parameters(Sema& sema, Expr* argument, FunctionDecl& function) {
  SmallVector<DeclRefExpr*> names;
  collect_names(argument, names);
  // Binding is a template instantiation in which each placeholder stands for its parameter.
  const Sema::ContextRAII inside(sema, &function);
  LocalInstantiationScope scope(sema);
  for (DeclRefExpr* name : names) {
    const IdentifierInfo* written = name->getDecl()->getIdentifier();
    const auto* parameter =
        llvm::find_if(function.parameters(), [&](const ParmVarDecl* one) { return one->getIdentifier() == written; });
    if (written && parameter != function.param_end()) {
      ParmVarDecl* placeholder = make_placeholder(sema.Context, &function, written, name->getLocation());
      name->setDecl(placeholder);
      scope.InstantiatedLocal(placeholder, *parameter);
    } else if (name->getDecl()->getType() == sema.Context.DependentTy) {
      sema.Diag(name->getLocation(), diag::err_undeclared_var_use) << name->getDecl();
      return nullptr;
    }
  }
  const Sema::InstantiatingTemplate instantiating(sema, argument->getBeginLoc(), &function);
  MultiLevelTemplateArgumentList unchanged;
  unchanged.addOuterRetainedLevels(sema.getTemplateDepth(sema.getCurScope()));
  return sema.SubstExpr(argument, unchanged).get();
}

}  // namespace loft::frontend
