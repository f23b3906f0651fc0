#include "glue/keys.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include "plan/key.hpp"

namespace loft::glue {
namespace {

using namespace clang;

const std::string unknown(1, plan::key_wildcard);

std::string node(const Twine& contents) { return ("(" + contents + ")").str(); }

bool all_types(ArrayRef<TemplateArgument> arguments) {
  return llvm::all_of(arguments, [](const TemplateArgument& argument) {
    return argument.getKind() == TemplateArgument::Pack ? all_types(argument.getPackAsArray())
                                                        : argument.getKind() == TemplateArgument::Type;
  });
}

/// How a template spells its parameter as a type, or empty if it cannot.
std::string as_type(const NamedDecl& parameter) {
  if (parameter.isImplicit() || !parameter.getIdentifier()) return "";
  std::string name = parameter.getName().str();
  if (const auto* value = dyn_cast<NonTypeTemplateParmDecl>(&parameter)) {
    const bool reference = value->getType().getNonPackExpansionType()->isReferenceType();
    name = "::loft::glue::Value<" + (reference ? "__builtin_addressof(" + name + ")" : name) + ">";
  } else if (const auto* nested = dyn_cast<TemplateTemplateParmDecl>(&parameter)) {
    if (!llvm::all_of(*nested->getTemplateParameters(), llvm::IsaPred<TemplateTypeParmDecl>)) return "";
    name = "::loft::glue::Template<" + name + ">";
  }
  return parameter.isParameterPack() ? "::loft::glue::List<" + name + "...>" : name;
}

/// The `template <...>` clauses before a member that is defined outside its class, innermost last.
template <class Declaration>
void push_outer_parameters(const Declaration& pattern, std::vector<const TemplateParameterList*>& lists) {
  for (unsigned k = 0; k < pattern.getNumTemplateParameterLists(); ++k) {
    if (!pattern.getTemplateParameterList(k)->empty()) lists.push_back(pattern.getTemplateParameterList(k));
  }
}

/// A stand-in for `template <auto> struct loft::glue::Value`, for the mangler.
ClassTemplateDecl* declare_value_template(ASTContext& context) {
  DeclContext* scope = context.getTranslationUnitDecl();
  for (const char* name : {"loft", "glue"}) {
    scope = NamespaceDecl::Create(context, scope, false, {}, {}, &context.Idents.get(name), nullptr, false);
  }
  IdentifierInfo* name = &context.Idents.get("Value");
  NamedDecl* parameter = NonTypeTemplateParmDecl::Create(context, scope, {}, {}, 0, 0, nullptr,
                                                         context.getAutoDeductType(), false, nullptr);
  auto* record = CXXRecordDecl::Create(context, TagTypeKind::Struct, scope, {}, {}, name);
  auto* parameters = TemplateParameterList::Create(context, {}, {}, parameter, {}, nullptr);
  auto* result = ClassTemplateDecl::Create(context, scope, {}, name, parameters, record);
  record->setDescribedClassTemplate(result);
  return result;
}

/// The same in every translation unit that sees this token.
std::uint64_t tag_of(const SourceManager& sources, const Tokens& tokens, std::size_t index) {
  const SourceLocation written = sources.getExpansionLoc(tokens[index].at);
  std::size_t first = index;
  while (first > 0 && sources.getExpansionLoc(tokens[first - 1].at) == written) --first;
  const PresumedLoc place = sources.getPresumedLoc(written);
  const std::string text = llvm::formatv("{0}:{1}:{2}:{3}", llvm::sys::path::filename(place.getFilename()),
                                         place.getLine(), place.getColumn(), index - first);
  return llvm::xxh3_64bits(text) >> 1;
}

}  // namespace

struct Keys::Parts {
  std::vector<std::string> types;
  std::string predicted;

  Key key() const { return {"::loft::glue::List<" + llvm::join(types, ", ") + ">", node("List" + predicted)}; }
};

Keys::Keys(ASTContext& context, const Tokens& tokens, Edits& edits)
    : context_(context), tokens_(tokens), edits_(edits), mangler_(context.createMangleContext()) {}

Key Keys::of(const DeclContext& scope, SourceLocation at) {
  edits_.append("#include <loft/detail/describe.hpp>");
  Parts parts;
  std::vector<const TemplateParameterList*> outer;
  for (const DeclContext* level = &scope; !level->isFileContext();) {
    const DeclContext* parent = level->getParent();
    if (const auto* function = dyn_cast<FunctionDecl>(level)) {
      if (const FunctionDecl* pattern = function->getTemplateInstantiationPattern()) {
        if (const TemplateArgumentList* arguments = function->getTemplateSpecializationArgs()) {
          add_parameters(pattern->getDescribedTemplateParams(), arguments->asArray(), parts);
          add_auto_parameters(*function, *pattern, at, parts);
        }
        push_outer_parameters(*pattern, outer);
        if (pattern->getFriendObjectKind() != Decl::FOK_None) parent = level->getLexicalParent();
      }
    } else if (const auto* record = dyn_cast<CXXRecordDecl>(level); record && !record->isLambda()) {
      const CXXRecordDecl* pattern = record->getTemplateInstantiationPattern();
      const auto* instantiation = dyn_cast<ClassTemplateSpecializationDecl>(record);
      const bool named_outside = !outer.empty();
      if (pattern && instantiation) {
        add_parameters(named_outside ? outer.back() : pattern->getDescribedTemplateParams(),
                       instantiation->getTemplateInstantiationArgs().asArray(), parts);
        if (named_outside) outer.pop_back();
      }
      if (pattern && !named_outside) push_outer_parameters(*pattern, outer);
    }
    level = parent;
  }
  return parts.key();
}

void Keys::add_parameters(const TemplateParameterList* parameters, ArrayRef<TemplateArgument> arguments, Parts& parts) {
  if (!parameters || parameters->size() != arguments.size()) return;
  for (const auto& [parameter, argument] : llvm::zip(*parameters, arguments)) {
    std::string type = as_type(*parameter);
    if (type.empty()) continue;
    parts.types.push_back(std::move(type));
    parts.predicted += describe(argument);
  }
}

/// `auto x` has no name for its type but `decltype(x)`, and inner scopes may hide `x`. So an alias opens the body.
void Keys::add_auto_parameters(const FunctionDecl& function, const FunctionDecl& pattern, SourceLocation at,
                               Parts& parts) {
  const auto* body = dyn_cast_or_null<CompoundStmt>(pattern.getBody());
  const auto open = body ? tokens_.find(body->getLBracLoc()) : std::nullopt;
  if (!open || *open > tokens_.find(at)) return;
  const TemplateParameterList* parameters = pattern.getDescribedTemplateParams();
  if (!parameters || llvm::none_of(*parameters, [](const NamedDecl* one) { return one->isImplicit(); })) return;
  Parts own;
  for (const ParmVarDecl* written : pattern.parameters()) {
    if (!written->getType()->isDependentType() || !written->getIdentifier()) continue;
    own.types.push_back(("decltype(" + written->getName() + (written->isParameterPack() ? ")..." : ")")).str());
    for (const ParmVarDecl* parameter : function.parameters()) {
      if (parameter->getLocation() == written->getLocation()) own.predicted += describe(parameter->getType());
    }
  }
  if (own.types.empty()) return;
  const std::string alias =
      "LoftParameters" + std::to_string(tag_of(context_.getSourceManager(), tokens_, *open) % 1000000);
  edits_.wrap(body->getLBracLoc(), "", " using " + alias + " [[maybe_unused]] = " + own.key().type + ";", Layer::Site);
  parts.types.push_back(alias);
  parts.predicted += own.key().predicted;
}

std::string Keys::describe(const TemplateArgument& argument) {
  switch (argument.getKind()) {
    case TemplateArgument::Type: return describe(argument.getAsType());
    case TemplateArgument::Template: return node(argument.getAsTemplate().getAsTemplateDecl()->getName());
    case TemplateArgument::Pack: {
      std::string elements;
      for (const TemplateArgument& element : argument.pack_elements()) elements += describe(element);
      return node("List" + elements);
    }
    default: return describe_value(argument);
  }
}

std::string Keys::describe(QualType type) {
  type = context_.getCanonicalType(type);
  if (const ArrayType* array = context_.getAsArrayType(type)) {
    const auto* sized = dyn_cast<ConstantArrayType>(array);
    return node("[" + Twine(sized ? sized->getZExtSize() : 0) + describe(array->getElementType()));
  }
  if (type.isConstQualified() || type.isVolatileQualified()) {
    return node(Twine(type.isConstQualified() ? "c" : "") + (type.isVolatileQualified() ? "v" : "") +
                describe(type.getUnqualifiedType()));
  }
  if (type->isPointerType()) return node("*" + describe(type->getPointeeType()));
  if (type->isReferenceType())
    return node((type->isLValueReferenceType() ? "&" : "&&") + describe(type->getPointeeType()));
  const TagDecl* tag = type->getAsTagDecl();
  if (const auto* record = dyn_cast_or_null<CXXRecordDecl>(tag); record && record->isLambda()) {
    return describe_closure(*record);
  }
  const auto* instantiation = dyn_cast_or_null<ClassTemplateSpecializationDecl>(tag);
  if (instantiation && all_types(instantiation->getTemplateArgs().asArray())) {
    std::string arguments;
    for (const TemplateArgument& argument : instantiation->getTemplateArgs().asArray()) {
      const bool pack = argument.getKind() == TemplateArgument::Pack;
      for (const TemplateArgument& one : pack ? argument.getPackAsArray() : argument) arguments += describe(one);
    }
    return node(instantiation->getName() + arguments);
  }
  if (type->isFloat16Type()) return node("half");
  if (context_.getLangOpts().RTTI) return type_id(type);
  if (tag) return instantiation || !tag->getIdentifier() ? unknown : node(tag->getName());
  if (!type->isBuiltinType() || !(type->isIntegerType() || type->isSpecificBuiltinType(BuiltinType::Float) ||
                                  type->isSpecificBuiltinType(BuiltinType::Double))) {
    return unknown;
  }
  const char* kind = type->isFloatingType() ? "f" : type->isSignedIntegerType() ? "i" : "u";
  return node(kind + Twine(type->isBooleanType() ? 1 : context_.getTypeSize(type)));
}

std::string Keys::describe_value(const TemplateArgument& argument) {
  const QualType type = argument.getNonTypeTemplateArgumentType();
  if (argument.getKind() == TemplateArgument::Integral) {
    return node(Twine(argument.getAsIntegral().extOrTrunc(64).getSExtValue()) + describe(type));
  }
  if (const CXXRecordDecl* record = type->getAsCXXRecordDecl(); record && record->isEmpty())
    return describe(type.getUnqualifiedType());
  if (!context_.getLangOpts().RTTI) return unknown;
  TemplateArgument value = argument;
  if (type->isReferenceType()) {
    if (argument.getKind() != TemplateArgument::Declaration) return unknown;
    value = TemplateArgument(argument.getAsDecl(), context_.getPointerType(type->getPointeeType()));
  }
  if (!value_template_) value_template_ = declare_value_template(context_);
  return type_id(context_.getCanonicalTagType(
      ClassTemplateSpecializationDecl::Create(context_, TagTypeKind::Struct, value_template_->getDeclContext(), {}, {},
                                              value_template_, value, false, nullptr)));
}

std::string Keys::describe_closure(const CXXRecordDecl& closure) {
  const SourceManager& sources = context_.getSourceManager();
  const SourceRange written(closure.getLocation(), closure.getLambdaCallOperator()->getEndLoc());
  const auto first = tokens_.find(written.getBegin());
  if (!first || sources.isInSystemHeader(sources.getExpansionLoc(written.getBegin()))) return unknown;
  const Key around = of(*closure.getDeclContext(), written.getBegin());
  const std::uint64_t tag = tag_of(sources, tokens_, *first);
  const std::string arguments = llvm::formatv("<{0}, {1}>(", tag, around.type);
  if (closure.isTriviallyCopyable() && closure.canPassInRegisters()) {
    edits_.wrap(written, "::loft::glue::tagged" + arguments, ")", Layer::Site);
  } else {
    // The closure is made where the result goes, so that its captures are neither copied nor moved.
    const char* maker = closure.getDeclContext()->isFileContext() ? "[] { return " : "[&] { return ";
    edits_.wrap(written, "::loft::glue::tagged_result" + arguments + maker, "; })", Layer::Site);
  }
  return node("#" + Twine(tag) + around.predicted);
}

/// What `typeid(T*).name()` gives, unless compilers number something in it as they please.
std::string Keys::type_id(QualType type) {
  std::string mangled;
  llvm::raw_string_ostream out(mangled);
  mangler_->mangleCXXRTTIName(context_.getPointerType(type), out);
  const std::string readable = llvm::demangle(mangled);
  for (const char* numbered : {"$_", "'lambda", "'unnamed"}) {
    if (StringRef(readable).contains(numbered)) return unknown;
  }
  // Local classes of one name differ only in such a number.
  if (mangled_.try_emplace(readable, mangled).first->second != mangled) return unknown;
  return node(StringRef(mangled).drop_front(StringRef("_ZTS").size()));
}

}  // namespace loft::glue
