// The effects of looking up and adding elements in maps, sets and lists. No kernel can walk their nodes, and these
// calls neither move nor change an element, so only the arguments matter. Elements that are scalars may also die.
#include <clang/AST/DeclTemplate.h>

#include "residency/interpreter.hpp"
#include "residency/library.hpp"

namespace loft::residency {

using namespace clang;

namespace {

/// The key and the mapped type, or the element type, if comparing and making them runs none of the user's code.
SmallVector<QualType> plain_contents(const ASTContext& context, QualType type) {
  const StringRef name = standard_name(type);
  if (!llvm::is_contained({"map", "unordered_map", "set", "unordered_set", "list"}, name)) return {};
  const ArrayRef<TemplateArgument> arguments =
      cast<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl())->getTemplateArgs().asArray();
  SmallVector<QualType> contents;
  for (const TemplateArgument& argument : arguments) {
    if (contents.size() < (name.ends_with("map") ? 2 : 1)) {
      contents.push_back(argument.getAsType());
    } else if (standard_name(argument.getAsType()).empty() || standard_name(argument.getAsType()) == "function") {
      return {};
    }
  }
  const bool plain_key = name == "list" || contents.front()->isBuiltinType() || is_string(context, contents.front());
  return plain_key && constructs_plainly(context, contents.back()) ? contents : SmallVector<QualType>();
}

bool holds_scalars(const ASTContext& context, ArrayRef<QualType> contents) {
  return !contents.empty() &&
         llvm::all_of(contents, [&](QualType type) { return scalar_of(context, type).has_value(); });
}

bool pass(Interpreter& interpreter, const Invocation& call, std::size_t index) {
  const QualType type = call.type(index);
  const bool is_text = is_string(interpreter.context(), type);
  if (!call.by_reference(index) || (!is_text && !is_flat(interpreter.context(), type)) || type->isPointerType())
    return false;
  // A string may be moved from, and its characters then belong to the container.
  if (is_text && !type.isConstQualified()) release_string(interpreter.trace(), call.arguments[index]);
  return (is_text && !type.isConstQualified()) || read_deeply(interpreter, call.arguments[index], type);
}

}  // namespace

bool has_scalar_nodes(const ASTContext& context, QualType type) {
  return holds_scalars(context, plain_contents(context, type));
}

std::optional<Term> call_nodes(Interpreter& interpreter, const Invocation& call) {
  const auto* method = dyn_cast<CXXMethodDecl>(call.callee);
  const ASTContext& context = interpreter.context();
  const auto contents =
      method ? plain_contents(context, context.getCanonicalTagType(method->getParent())) : SmallVector<QualType>();
  if (holds_scalars(context, contents) && (isa<CXXDestructorDecl>(method) || call.name() == "clear")) {
    interpreter.trace().add({.op = Op::Scalar});
    interpreter.trace().other_effects = true;
    return interpreter.unknown_result(call);
  }
  const bool finds = method && (method->getOverloadedOperator() == OO_Subscript || call.name() == "at");
  const bool known = finds || llvm::is_contained({"count", "contains", "size", "empty", "insert", "emplace",
                                                  "try_emplace", "push_back", "emplace_back"},
                                                 call.name());
  if (contents.empty() || !known) return std::nullopt;
  Trace& trace = interpreter.trace();
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    if (!pass(interpreter, call, index))
      trace.synchronise("a container is given an argument that Loft does not follow");
  }
  trace.other_effects = trace.may_have_thrown = true;
  return finds && scalar_of(context, contents.back()) ? trace.terms.fresh(Origin::Node)
                                                      : interpreter.unknown_result(call);
}

}  // namespace loft::residency
