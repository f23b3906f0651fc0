#include "residency/residency.hpp"

#include <clang/AST/ASTLambda.h>

#include "residency/body.hpp"

namespace loft::residency {
namespace {

using namespace clang;

/// The linker may keep another file's copy of an inline function, and that may not be instrumented.
void force_inlining(const FunctionDecl& function, glue::Edits& edits) {
  const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  const FunctionDecl& written = pattern ? *pattern : function;
  if (!isLambdaCallOperator(&function)) {
    const std::string attribute = "__attribute__((always_inline)) ";
    const SourceLocation start = written.getInnerLocStart();
    const bool says_inline = written.isInlineSpecified() || written.getLexicalDeclContext()->isRecord();
    return edits.wrap(SourceRange(start, start), says_inline ? attribute : attribute + "inline ", "");
  }
  const SourceRange parameters = written.getFunctionTypeLoc().getParensRange();
  // If it has no list, both ends are the `]` before it.
  if (parameters.getBegin() != parameters.getEnd())
    return edits.wrap(parameters, " LOFT_INLINE_BEFORE ", " LOFT_INLINE_AFTER ");
  edits.wrap(parameters, "", " LOFT_INLINE_BEFORE () LOFT_INLINE_AFTER ");
}

void define_marker(const Program& program, const FunctionDecl& function, glue::Edits& edits) {
  const char* visibility = function.getVisibility() == HiddenVisibility ? "hidden" : "default";
  edits.append(std::string("extern \"C\" __attribute__((weak, visibility(\"") + visibility + "\"))) const char " +
               program.marker(function) + " = 0;");
}

void declare_markers(const Program& program, const Routine& routine, glue::Edits& edits) {
  for (const Expr* call : routine.calls) {
    if (!program.crosses_files(*call)) continue;
    edits.prepend("extern \"C\" __attribute__((weak, visibility(\"default\"))) const char " +
                  program.marker(*callee_of(*call)) + ";");
  }
}

}  // namespace

std::vector<Remark> instrument(ASTContext& context, glue::Keys& keys, glue::Edits& edits) {
  const Program program(context);
  Unit unit{program, Exposure(program), Tables(keys), edits};
  edits.prepend("#include <loft/residency.hpp>");
  for (const auto& [location, routine] : program.routines()) {
    if (!routine.instrumented) continue;
    const FunctionDecl& function = *routine.instances.front();
    const bool shared = llvm::any_of(routine.instances, [](const FunctionDecl* one) { return has_other_copies(*one); });
    if (shared && routine.trusted) force_inlining(function, edits);
    if (can_have_marker(function)) define_marker(program, function, edits);
    declare_markers(program, routine, edits);
    instrument_body(unit, routine);
  }
  for (const AttributedStmt* loop : program.parallel_loops()) {
    if (unit.resident_loops.contains(loop)) continue;
    edits.wrap(*loop, "{ ", " ::loft::host::settle(); }");
    unit.remarks.emplace_back(loop->getBeginLoc(),
                              "all arrays return to the host after this loop: Loft cannot follow the code around it");
  }
  edits.prepend(unit.tables.definitions());
  return std::move(unit.remarks);
}

}  // namespace loft::residency
