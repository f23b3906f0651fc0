#include "glue/captures.hpp"

#include <set>
#include <string>
#include <vector>

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SetVector.h>

#include "diagnostics.hpp"
#include "glue/sites.hpp"

namespace loft::glue {
namespace {

using namespace clang;

using Names = llvm::SetVector<StringRef>;

StringRef name_of(const LambdaCapture& capture, const CXXRecordDecl& closure) {
  if (capture.capturesVLAType()) {
    throw error_at(closure.getLocation(), "a parallel loop cannot use a lambda that captures a variable-length array");
  }
  return capture.capturesThis() ? "this" : capture.getCapturedVar()->getName();
}

Names captured_by(const CXXRecordDecl& closure, bool only_implicit) {
  Names names;
  for (const LambdaCapture& capture : closure.captures()) {
    if (capture.isImplicit() || !only_implicit) names.insert(name_of(capture, closure));
  }
  return names;
}

/// What the text of a lambda needs captured, beyond what its instantiations happen to use.
class Needs {
 public:
  void add(const CXXRecordDecl& closure) {
    closure_ = &closure;
    add(closure.getLambdaCallOperator()->getBody(), false);
  }

  Names names;
  std::set<StringRef> packs;

 private:
  void add(const Stmt* statement, bool discardable) {
    if (!statement || isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, RequiresExpr>(statement)) return;
    if (discardable && isa<CXXThisExpr>(statement)) names.insert("this");
    if (const auto* use = dyn_cast<DeclRefExpr>(statement); use && is_outer_local(*use->getDecl())) {
      const ValueDecl& variable = *use->getDecl();
      if (variable.isParameterPack()) packs.insert(variable.getName());
      if (variable.isParameterPack() || (discardable && !use->isNonOdrUse())) names.insert(variable.getName());
    }
    const auto* branch = dyn_cast<IfStmt>(statement);
    for (const Stmt* child : statement->children()) {
      add(child, discardable || (branch && branch->isConstexpr() && child != branch->getCond()));
    }
  }

  bool is_outer_local(const ValueDecl& declaration) const {
    const VarDecl* variable = declaration.getPotentiallyDecomposedVarDecl();
    if (!variable || !variable->hasLocalStorage() || variable->isConstexpr()) return false;
    return !closure_->Encloses(variable->getDeclContext());
  }

  const CXXRecordDecl* closure_ = nullptr;
};

std::size_t closing_bracket(const Tokens& tokens, std::size_t open) {
  for (int depth = 0;; ++open) {
    if (tokens[open].is(tok::l_square)) ++depth;
    if (tokens[open].is(tok::r_square) && --depth == 0) return open;
  }
}

/// `forms` are all the closure types of one lambda. Returns the names that are now written out, in order.
Names write_out(const std::vector<const CXXRecordDecl*>& forms, const Tokens& tokens, Edits& edits) {
  Names names;
  Needs needs;
  for (const CXXRecordDecl* closure : forms) {
    if (!closure->isDependentContext()) names.set_union(captured_by(*closure, true));
    needs.add(*closure);
  }
  names.set_union(needs.names);
  for (const CXXRecordDecl* closure : forms) {
    for (const LambdaCapture& capture : closure->captures()) {
      if (capture.isExplicit()) names.remove(name_of(capture, *closure));
    }
  }

  const bool by_reference = forms.front()->getLambdaCaptureDefault() == LCD_ByRef;
  std::string list;
  for (const StringRef name : names) {
    list += (list.empty() ? "" : ", ") + std::string(by_reference && name != "this" ? "&" : "") + name.str();
    if (needs.packs.contains(name)) list += "...";
  }
  const std::size_t open = *tokens.find(forms.front()->getLocation());
  const bool has_others = tokens[open + 2].is(tok::comma);
  edits.replace({tokens[open + 1].at, tokens[open + (has_others ? 2 : 1)].at}, "");
  const std::string separator = has_others && !list.empty() ? ", " : "";
  edits.wrap(tokens[closing_bracket(tokens, open)].at, separator + list, "", Layer::Site);
  return names;
}

}  // namespace

bool make_captures_explicit(ASTContext& context, std::span<const CXXRecordDecl* const> closures, const Tokens& tokens,
                            Edits& edits) {
  std::vector<SourceLocation> places;
  for (const CXXRecordDecl* closure : closures) {
    if (closure->getLambdaCaptureDefault() != LCD_None) places.push_back(closure->getLocation());
  }
  bool unchanged = true;
  for (const auto& [at, forms] : find_closures(context, places)) {
    const Names names = write_out(forms, tokens, edits);
    for (const CXXRecordDecl* closure : forms) {
      if (!closure->isDependentContext() && captured_by(*closure, true) != names) unchanged = false;
    }
  }
  return unchanged;
}

}  // namespace loft::glue
