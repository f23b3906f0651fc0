#include "glue/edits.hpp"

#include <utility>

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Stmt.h>
#include <llvm/ADT/STLExtras.h>

namespace loft::glue {

void Edits::wrap(const clang::Stmt& statement, std::string before, std::string after, Layer layer) {
  edits_.push_back({statement.getSourceRange(), std::move(before), std::move(after), layer, /*statement=*/true});
}

void Edits::wrap(const clang::Stmt& first, const clang::Stmt& last, std::string before, std::string after) {
  edits_.push_back({{first.getBeginLoc(), last.getEndLoc()}, std::move(before), std::move(after), Layer::Host, true});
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
