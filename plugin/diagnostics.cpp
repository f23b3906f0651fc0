#include "diagnostics.hpp"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/Stmt.h>

namespace loft {
namespace {

using namespace clang;

SourceLocation decode(ir::Location at, const Stmt* fallback) {
  const auto decoded = SourceLocation::getFromRawEncoding(at.handle);
  return decoded.isInvalid() && fallback ? fallback->getBeginLoc() : decoded;
}

}  // namespace

ir::UserError error_at(SourceLocation at, const std::string& text) { return {{at.getRawEncoding()}, text}; }

DiagnosticBuilder Diagnostics::report(DiagnosticsEngine::Level level, SourceLocation at, const std::string& text) {
  DiagnosticsEngine& engine = context_.getDiagnostics();
  const DiagnosticBuilder builder = engine.Report(at, engine.getCustomDiagID(level, "%0"));
  return builder << text;
}

void Diagnostics::note_instantiation(const FunctionDecl* function) {
  while (function && isLambdaCallOperator(function) && !function->getPrimaryTemplate()) {
    function = dyn_cast_or_null<FunctionDecl>(function->getParentFunctionOrMethod());
  }
  if (!function || function->getPointOfInstantiation().isInvalid()) return;
  std::string name;
  llvm::raw_string_ostream out(name);
  function->getNameForDiagnostic(out, context_.getPrintingPolicy(), /*Qualified=*/true);
  report(DiagnosticsEngine::Note, function->getPointOfInstantiation(),
         "in instantiation of '" + name + "' requested here");
}

void Diagnostics::error(const ir::UserError& error, const Stmt* loop, const FunctionDecl* function) {
  const SourceLocation at = decode(error.at, loop);
  if (!shown_.emplace(at, error.what()).second) return;
  {
    const DiagnosticBuilder message = report(DiagnosticsEngine::Error, at, error.what());
    if (loop && !error.attribute.empty())
      message << FixItHint::CreateInsertion(loop->getBeginLoc(), error.attribute + " ");
  }
  for (const ir::Message& note : error.notes) report(DiagnosticsEngine::Note, decode(note.at, loop), note.text);
  if (loop) report(DiagnosticsEngine::Note, loop->getBeginLoc(), "in this parallel loop");
  note_instantiation(function);
}

void Diagnostics::warning(SourceLocation at, const std::string& text, const FunctionDecl& function) {
  report(DiagnosticsEngine::Warning, at, text);
  note_instantiation(&function);
}

void Diagnostics::remark(const ir::Message& message, const Stmt& loop) {
  remark(decode(message.at, &loop), message.text);
}

void Diagnostics::remark(SourceLocation at, const std::string& text) {
  if (shown_.emplace(at, text).second) report(DiagnosticsEngine::Remark, at, text);
}

}  // namespace loft
