// Finds the parallel loops. A site is an outermost parallel loop as it is written; it has one instance for each
// instantiation of the function around it.
#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/Stmt.h>

namespace loft::glue {

struct Instance {
  const clang::FunctionDecl* function;
  std::vector<const clang::AttributedStmt*> loops;  // several where they are fused
};

struct Site {
  const clang::Stmt* loop;  // as written, without its attributes
  std::vector<Instance> instances;
  /// Where the parameter packs that the loop names are declared. Instantiations do not record which these are.
  std::set<clang::SourceLocation> packs;
  bool follows = false;  // it is the next statement after the site before it
};

/// One site that stands for several, each of which `follows` the last.
Site joined(std::span<const Site> sites);

/// In source order. Only functions that hold one of the `attributes` are searched.
std::vector<Site> find_sites(clang::ASTContext& context, std::span<const clang::SourceRange> attributes);

/// Every closure type, of templates and their instantiations, of the lambdas that start at `places`.
std::map<clang::SourceLocation, std::vector<const clang::CXXRecordDecl*>> find_closures(
    clang::ASTContext& context, std::span<const clang::SourceLocation> places);

/// Calls `visit(statement, parent)` for a statement and all within it, the bodies of lambdas included.
void walk(const clang::Stmt* statement, llvm::function_ref<void(const clang::Stmt&, const clang::Stmt*)> visit,
          const clang::Stmt* parent = nullptr);

}  // namespace loft::glue
