#include "frontend/context.hpp"

#include <algorithm>

#include <clang/AST/Decl.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/STLExtras.h>

#include "ir/build.hpp"
#include "ir/error.hpp"
#include "ir/walk.hpp"

namespace loft::frontend {
namespace {

constexpr std::size_t deepest_call = 256;
constexpr std::size_t most_statements = 200000;

}  // namespace

void Context::begin_attempt() {
  code = {};
  loops.clear();
  calls_.clear();
  repeat_ = false;
  ++attempt_;
}

void Context::learn(bool& fact) {
  repeat_ = repeat_ || !fact;
  fact = true;
}

ir::Expr Context::host_value(const std::string& name, const ir::Expr& definition) {
  if (definition->op == ir::Op::Literal || definition->op == ir::Op::Variable) return definition;
  const auto is_it = [&](const ir::Var& var) { return ir::same(var->definition, definition); };
  const auto found = std::ranges::find_if(host_values_, is_it);
  return ir::ref(found != host_values_.end() ? *found : host_values_.emplace_back(ir::host_variable(name, definition)));
}

void Context::try_unrolling() {
  if (loops.size() > 1 && unrolls.try_emplace(loops.back().source, true).second) throw Restart{};
}

Context::At::At(Context& context, clang::SourceLocation where) : context_(context), previous_(context.position_) {
  if (where.isValid()) context.position_ = where;
}

void Context::enter_call(const clang::FunctionDecl& callee) {
  if (std::ranges::count(calls_, &callee, &Call::callee) > 0) {
    refuse("recursive call to '" + callee.getNameAsString() + "' in a parallel loop; write it as a loop");
  }
  if (calls_.size() == deepest_call) {
    refuse("calls nest more than " + std::to_string(deepest_call) + " deep in a parallel loop");
  }
  if (code.size() > most_statements) {
    refuse("the parallel loop has more than " + std::to_string(most_statements) + " operations once calls are inlined");
  }
  calls_.push_back({&callee, position_});
}

bool Context::is_library(clang::SourceLocation where) const {
  const clang::SourceManager& sources = ast.getSourceManager();
  const clang::SourceLocation place = sources.getExpansionLoc(where);
  return sources.isInSystemHeader(place) || sources.getFilename(place).contains("include/loft/");
}

ir::Location Context::locate(clang::SourceLocation where) const {
  return {where.getRawEncoding(), int(ast.getSourceManager().getPresumedLineNumber(where))};
}

ir::Location Context::here() const {
  if (!in_library()) return locate(position_);
  for (const Call& call : llvm::reverse(calls_)) {
    if (!is_library(call.from)) return locate(call.from);
  }
  return locate(position_);
}

void Context::refuse(const std::string& text) const {
  const ir::Location at = here();
  std::vector<ir::Message> notes;
  if (locate(position_).handle != at.handle) notes.push_back({locate(position_), "the library does that here"});
  for (const Call& call : llvm::reverse(calls_)) {
    if (is_library(call.from)) continue;
    notes.push_back({locate(call.from), "in the call to '" + call.callee->getNameAsString() + "' here"});
  }
  throw ir::UserError(at, text, std::move(notes));
}

}  // namespace loft::frontend
