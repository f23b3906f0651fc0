#include "glue/statics.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/QualTypeNames.h>
#include <llvm/Support/FormatVariadic.h>

#include "diagnostics.hpp"
#include "glue/roots.hpp"
#include "glue/sites.hpp"
#include "glue/text.hpp"
#include "plan/key.hpp"

namespace loft::glue {
namespace {

using namespace clang;

[[noreturn]] void refuse(const ValueDecl& variable, SourceLocation loop, const char* why) {
  const std::string name = variable.getNameAsString();
  ir::UserError error = error_at(loop, "the loop uses '" + name + "', which " + why + "; copy it to a local first");
  error.notes.push_back({{variable.getLocation().getRawEncoding()}, "'" + name + "' is declared here"});
  throw error;
}

const DeclStmt* statement_of(const VarDecl& variable) {
  const DeclStmt* found = nullptr;
  const auto& function = *cast<FunctionDecl>(variable.getParentFunctionOrMethod());
  walk(function.getBody(), [&](const Stmt& inner, const Stmt* parent) {
    const auto* statement = dyn_cast<DeclStmt>(&inner);
    if (statement && isa<CompoundStmt>(parent) && llvm::is_contained(statement->decls(), &variable)) found = statement;
  });
  return found;
}

}  // namespace

std::string Statics::address_of(const ValueDecl& root, SourceLocation loop) {
  const VarDecl* variable = root.getPotentiallyDecomposedVarDecl();
  if (!variable || !root.getIdentifier()) refuse(root, loop, "is not a named variable");
  if (variable->isStaticLocal()) return publish(*variable, loop);
  const std::string name = qualified_name(root, loop);
  if (root.getIdentifier()->hasMacroDefinition()) edits_.append("#undef " + root.getName().str());
  const bool constant_address = !variable->getType()->isReferenceType() && variable->getTLSKind() == VarDecl::TLS_None;
  if (!variable->isStaticDataMember() || !constant_address) return address(name);
  // The arguments of an explicit instantiation are exempt from access checks.
  const int number = members_.try_emplace(variable->getCanonicalDecl(), members_.size()).first->second;
  edits_.append("#include <loft/detail/expose.hpp>");
  edits_.append(llvm::formatv("template struct loft_glue::Expose<{0}, &{1}>;", number, name));
  return llvm::formatv("exposed(loft_glue::Member<{0}>())", number);
}

std::string Statics::qualified_name(const ValueDecl& variable, SourceLocation loop) const {
  PrintingPolicy policy = context_.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.FullyQualifiedName = true;
  policy.PrintAsCanonical = true;
  policy.AlwaysIncludeTypeForTemplateArgument = true;
  std::string name = "::";
  llvm::raw_string_ostream out(name);
  variable.getNameForDiagnostic(out, policy, /*Qualified=*/true);
  for (const char* nameless : {"(lambda", "(unnamed", "(anonymous", ")::"}) {
    if (StringRef(name).contains(nameless)) refuse(variable, loop, "has no name outside its own scope");
  }
  return name;
}

std::string Statics::publish(const VarDecl& variable, SourceLocation loop) {
  const DeclStmt* statement = statement_of(variable);
  if (!statement || variable.getTLSKind() != VarDecl::TLS_None) {
    refuse(variable, loop, "Loft cannot reach from outside its function");
  }
  const Key key = keys_.of(*variable.getDeclContext(), variable.getLocation());
  if (StringRef(key.predicted).contains(plan::key_wildcard)) {
    refuse(variable, loop, "is local to a template instantiation that Loft cannot identify");
  }
  const int number = published_.try_emplace(variable.getLocation(), published_.size()).first->second;
  const std::string list = llvm::formatv("loft_glue::published_{0}", number);
  edits_.prepend(
      llvm::formatv("namespace {{ namespace loft_glue {{ ::loft::glue::Published* published_{0}; } }", number));
  // A variable that is initialised when control first passes it must stay unknown until then.
  const bool ready =
      !variable.getType()->isReferenceType() && (!variable.hasInit() || variable.hasConstantInitialization());
  const char* form = ready
                         ? " static_cast<void>(&::loft::glue::published_at_start<{0}, {1}, __builtin_addressof({2})>);"
                         : " ::loft::glue::publish<{0}, {1}>(__builtin_addressof({2}));";
  edits_.wrap(*statement, "", llvm::formatv(form, list, key.type, variable.getName()), Layer::Site);
  return llvm::formatv("::loft::glue::find_published({0}, {1})", list, literal(key.predicted));
}

}  // namespace loft::glue
