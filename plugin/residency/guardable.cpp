#include "residency/guardable.hpp"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/Builtins.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/Regex.h>

#include "residency/program.hpp"

namespace loft::residency {
namespace {

using namespace clang;

/// Clang marks a lambda constexpr whenever it could be, so only the text tells whether it has to be.
bool must_be_constexpr(const FunctionDecl& function) {
  if (!isLambdaCallOperator(&function)) return function.isConstexpr();
  const auto* outer = dyn_cast<FunctionDecl>(function.getParent()->getParent());
  const ASTContext& context = function.getASTContext();
  const SourceLocation start = cast<CXXRecordDecl>(function.getParent())->getLocation();
  const StringRef head = Lexer::getSourceText(CharSourceRange::getCharRange(start, function.getBody()->getBeginLoc()),
                                              context.getSourceManager(), context.getLangOpts());
  return function.isConsteval() || head.contains("constexpr") ||
         (outer && outer->getBody() && must_be_constexpr(*outer));
}

bool may_be_jumped_over(const Decl* declaration) {
  const auto* variable = dyn_cast<VarDecl>(declaration);
  if (!variable || !variable->hasLocalStorage()) return false;
  const auto* construction = dyn_cast_or_null<CXXConstructExpr>(variable->getInit());
  return !variable->hasInit() ||
         (construction && construction->getConstructor()->isTrivial() && construction->getNumArgs() == 0);
}

/// Compares where jumps start and land. A barrier is a place whose guard or acquire a jump must not pass: the head of
/// a loop, or the declaration of a variable with no initialiser.
class Jumps {
 public:
  bool allow_guards(const Stmt& body) {
    visit(&body);
    return fine_ && llvm::all_of(gotos_, [&](const auto& jump) {
             const Barriers& at_label = labels_[jump.first];
             return llvm::all_of(at_label, [&](const Stmt* one) { return llvm::is_contained(jump.second, one); });
           });
  }

 private:
  using Barriers = std::vector<const Stmt*>;

  static bool is_barrier(const Stmt& code) {
    if (const auto* branch = dyn_cast<IfStmt>(&code)) return branch->getInit() || branch->getConditionVariable();
    return isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt, SwitchStmt>(code);
  }

  void note(const Stmt& code) {
    if (const auto* jump = dyn_cast<GotoStmt>(&code)) gotos_.emplace_back(jump->getLabel(), barriers_);
    if (const auto* label = dyn_cast<LabelStmt>(&code)) labels_[label->getDecl()] = barriers_;
    if (isa<SwitchCase>(code)) fine_ &= isa<SwitchStmt>(barriers_.back());
    if (isa<IndirectGotoStmt, AddrLabelExpr>(code)) fine_ = false;
    if (const auto* call = dyn_cast<CallExpr>(&code)) {
      const unsigned builtin = call->getBuiltinCallee();
      fine_ &= builtin != Builtin::BIalloca && builtin != Builtin::BI__builtin_alloca;
    }
    const auto* declarations = dyn_cast<DeclStmt>(&code);
    if (declarations && llvm::any_of(declarations->decls(), may_be_jumped_over)) barriers_.push_back(&code);
  }

  void visit(const Stmt* code) {
    if (!code || is_parallel(*code)) return;
    note(*code);
    const std::size_t outer = barriers_.size();
    if (is_barrier(*code)) barriers_.push_back(code);
    for (const Stmt* part : parts_of(*code)) visit(part);
    if (!isa<LabelStmt, SwitchCase>(code)) barriers_.resize(outer);
  }

  bool fine_ = true;
  Barriers barriers_;
  std::vector<std::pair<const LabelDecl*, Barriers>> gotos_;
  llvm::DenseMap<const LabelDecl*, Barriers> labels_;
};

}  // namespace

bool depends_on_compiler(const FunctionDecl& function) {
  const ASTContext& context = function.getASTContext();
  const SourceManager& sources = context.getSourceManager();
  if (sources.isInSystemHeader(function.getLocation())) return false;
  const StringRef text = Lexer::getSourceText(sources.getExpansionRange(function.getBody()->getSourceRange()), sources,
                                              context.getLangOpts());
  static const llvm::Regex test("#[ \t]*(el)?if[^\n]*__(clang|GNUC|GNUG|llvm|INTEL|NVCOMPILER)");
  return text.contains('#') && test.match(text);
}

bool is_guardable(const FunctionDecl& function) {
  return isa<CompoundStmt>(function.getBody()) && !depends_on_compiler(function) && !function.hasAttr<NakedAttr>() &&
         !must_be_constexpr(function) && Jumps().allow_guards(*function.getBody());
}

bool can_be_inlined(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  // `[] mutable {}` does not tell where its attributes would go.
  if (isLambdaCallOperator(&function) && function.getFunctionTypeLoc().getParensRange().isInvalid()) return false;
  return !function.isVariadic() && !(method && method->isVirtual()) && !isa<CXXDestructorDecl>(function) &&
         !function.hasAttr<NoInlineAttr>() && !function.hasAttr<OptimizeNoneAttr>() && !function.hasAttr<WeakAttr>() &&
         !function.hasAttr<TargetAttr>() && !function.hasAttr<TargetClonesAttr>();
}

}  // namespace loft::residency
