#include "glue/edits.hpp"

#include <utility>

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/StmtOpenMP.h>
#include <llvm/ADT/STLExtras.h>

namespace loft::glue {

namespace {

/// For Clang, an OpenMP directive ends with its own line, and so does a statement that ends in one.
clang::SourceLocation end_of(const clang::Stmt& statement) {
  if (const auto* directive = llvm::dyn_cast<clang::OMPExecutableDirective>(&statement)) {
    return directive->isStandaloneDirective() ? directive->getBeginLoc() : end_of(*directive->getRawStmt());
  }
  for (const clang::Stmt* part : statement.children()) {
    if (part && !llvm::isa<clang::Expr>(part) && part->getEndLoc() == statement.getEndLoc()) return end_of(*part);
  }
  return statement.getEndLoc();
}

}  // namespace

void Edits::wrap(const clang::Stmt& statement, std::string before, std::string after, Layer layer) {
  edits_.push_back(
      {{statement.getBeginLoc(), end_of(statement)}, std::move(before), std::move(after), layer, /*statement=*/true});
}

void Edits::wrap(const clang::Stmt& first, const clang::Stmt& last, std::string before, std::string after) {
  edits_.push_back({{first.getBeginLoc(), end_of(last)}, std::move(before), std::move(after), Layer::Host, true});
}

void Edits::wrap(const clang::Decl& declaration, std::string before, std::string after, Layer layer) {
  const clang::Decl* whole = declaration.getDescribedTemplate();
  if (!whole) whole = &declaration;
  edits_.push_back({whole->getSourceRange(), std::move(before), std::move(after), layer, /*statement=*/true});
}

void Edits::wrap(clang::SourceRange tokens, std::string before, std::string after, Layer layer) {
  edits_.push_back({tokens, std::move(before), std::move(after), layer});
}

void Edits::replace(clang::SourceRange tokens, std::string text) {
  edits_.push_back({.tokens = tokens, .before = std::move(text), .layer = Layer::Site, .erase = true});
}

void Edits::prepend(std::string text) {
  if (!llvm::is_contained(prologue_, text)) prologue_.push_back(std::move(text));
}

void Edits::append(std::string text) {
  if (!llvm::is_contained(epilogue_, text)) epilogue_.push_back(std::move(text));
}

}  // namespace loft::glue
