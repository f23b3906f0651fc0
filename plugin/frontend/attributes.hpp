// Loft's attributes reach the AST as `AnnotateAttr`s named "loft::parallel" and so on, whose arguments follow
// template instantiation. On a declaration in a template, only the pattern has one that takes arguments.
#pragma once

#include <vector>

#include <clang/AST/Attr.h>
#include <clang/AST/Stmt.h>

namespace loft::frontend {

/// The attributes `loft::<name>` on a statement or declaration, in source order.
std::vector<const clang::AnnotateAttr*> attributes_named(const clang::AttributedStmt& stmt, llvm::StringRef name);
std::vector<const clang::AnnotateAttr*> attributes_named(const clang::Decl& decl, llvm::StringRef name);

/// Every name that may follow `loft::`.
std::vector<llvm::StringRef> attribute_names();

}  // namespace loft::frontend
