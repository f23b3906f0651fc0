#include "frontend/lower/liveness.hpp"

#include <algorithm>

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Analysis/Analyses/ExprMutationAnalyzer.h>
#include <clang/Analysis/Analyses/LiveVariables.h>
#include <clang/Analysis/AnalysisDeclContext.h>
#include <clang/Analysis/CFG.h>

namespace loft::frontend {

using namespace clang;

namespace {

bool names(const Stmt* stmt, const VarDecl& variable) {
  const auto* expr = dyn_cast_or_null<Expr>(stmt);
  const auto* name = expr ? dyn_cast<DeclRefExpr>(expr->IgnoreParens()) : nullptr;
  return name && name->getDecl() == &variable;
}

bool is_plainly_assigned(const Stmt& stmt, const VarDecl& variable) {
  const auto* op = dyn_cast<BinaryOperator>(&stmt);
  if (op && op->getOpcode() == BO_Assign && names(op->getLHS(), variable)) return true;
  return std::ranges::any_of(stmt.children(),
                             [&](const Stmt* child) { return child && is_plainly_assigned(*child, variable); });
}

/// Whether the variable can be reached other than by its name in ordinary control flow.
bool escapes(const Stmt& stmt, const VarDecl& variable) {
  if (isa<CXXTryStmt>(stmt)) return true;
  if (const auto* lambda = dyn_cast<LambdaExpr>(&stmt)) {
    return std::ranges::any_of(lambda->captures(),
                               [&](const LambdaCapture& capture) {
                                 return capture.capturesVariable() && capture.getCapturedVar() == &variable;
                               }) ||
           std::ranges::any_of(lambda->capture_inits(),
                               [&](const Expr* init) { return init && escapes(*init, variable); });
  }
  const auto* conversion = dyn_cast<ImplicitCastExpr>(&stmt);
  const auto* binary = dyn_cast<BinaryOperator>(&stmt);
  const auto* unary = dyn_cast<UnaryOperator>(&stmt);
  const bool uses_directly = (conversion && conversion->getCastKind() == CK_LValueToRValue) ||
                             (binary && binary->isAssignmentOp()) || (unary && unary->isIncrementDecrementOp());
  return std::ranges::any_of(stmt.children(), [&](const Stmt* child) {
    return child && (names(child, variable) ? !uses_directly : escapes(*child, variable));
  });
}

}  // namespace

bool is_unchanging(const Stmt& expression, const FunctionDecl& function) {
  const auto* name = dyn_cast<DeclRefExpr>(&expression);
  if (const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr) {
    if (variable->getType().isConstQualified()) return true;
    return variable->hasLocalStorage() && !variable->getType()->isReferenceType() &&
           !ExprMutationAnalyzer(*function.getBody(), function.getASTContext()).isMutated(variable);
  }
  const auto* unary = dyn_cast<UnaryOperator>(&expression);
  return !isa<CallExpr, MemberExpr, ArraySubscriptExpr>(expression) && !(unary && unary->getOpcode() == UO_Deref) &&
         std::ranges::all_of(expression.children(), [&](const Stmt* child) { return is_unchanging(*child, function); });
}

bool is_scratch(const VarDecl& variable, const FunctionDecl& function, const Stmt& loop) {
  if (!variable.hasLocalStorage() || variable.getDeclContext() != &function || !variable.getType()->isScalarType() ||
      !is_plainly_assigned(loop, variable) || escapes(*function.getBody(), variable)) {
    return false;
  }
  AnalysisDeclContextManager manager(function.getASTContext());
  manager.getCFGBuildOptions().setAllAlwaysAdd();
  AnalysisDeclContext& analysis = *manager.getContext(&function);
  const CFG* graph = analysis.getCFG();
  auto* liveness = analysis.getAnalysis<LiveVariables>();
  if (!graph || !liveness) return false;
  const auto test = std::ranges::find(*graph, &loop, [](const CFGBlock* block) { return block->getTerminatorStmt(); });
  return test != graph->end() && !liveness->isLive(*test, &variable);
}

}  // namespace loft::frontend
