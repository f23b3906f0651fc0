// Reports what the stages have to say through Clang, so that it looks like the compiler's own messages.
#pragma once

#include <set>
#include <string>
#include <utility>

#include <clang/AST/ASTContext.h>

#include "ir/error.hpp"

namespace loft {

ir::UserError error_at(clang::SourceLocation at, const std::string& text);

/// A message that several instantiations give for the same place is shown once.
class Diagnostics {
 public:
  explicit Diagnostics(clang::ASTContext& context) : context_(context) {}

  /// `loop` is the annotated statement, if any, and `function` is the one that holds it.
  void error(const ir::UserError& error, const clang::Stmt* loop, const clang::FunctionDecl* function);
  void warning(clang::SourceLocation at, const std::string& text, const clang::FunctionDecl& function);
  void remark(const ir::Message& message, const clang::Stmt& loop);
  void remark(clang::SourceLocation at, const std::string& text);

  bool failed() const { return context_.getDiagnostics().hasErrorOccurred(); }

 private:
  clang::DiagnosticBuilder report(clang::DiagnosticsEngine::Level level, clang::SourceLocation at,
                                  const std::string& text);
  void note_instantiation(const clang::FunctionDecl* function);

  clang::ASTContext& context_;
  std::set<std::pair<clang::SourceLocation, std::string>> shown_;
};

}  // namespace loft
