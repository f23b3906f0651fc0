#include "residency/types.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/RecordLayout.h>

namespace loft::residency {
namespace {

using namespace clang;

constexpr std::size_t most_leaves = 32;

const CXXRecordDecl* definition_of(QualType type) {
  const CXXRecordDecl* record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  return record ? record->getDefinition() : nullptr;
}

QualType template_argument(QualType type, unsigned index) {
  const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (!instance || index >= instance->getTemplateArgs().size()) return {};
  const TemplateArgument& argument = instance->getTemplateArgs()[index];
  return argument.getKind() == TemplateArgument::Type ? argument.getAsType() : QualType();
}

void add_leaves(const ASTContext& context, QualType type, std::int64_t offset, std::vector<Leaf>& leaves) {
  if (leaves.size() >= most_leaves) return;
  if (const auto scalar = scalar_of(context, type)) return leaves.push_back({offset, *scalar});
  const CXXRecordDecl* record = definition_of(type);
  if (!record || record->isUnion() || record->isLambda()) return;
  const ASTRecordLayout& layout = context.getASTRecordLayout(record);
  for (const CXXBaseSpecifier& base : record->bases()) {
    if (base.isVirtual()) continue;
    const CharUnits start = layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl());
    add_leaves(context, base.getType(), offset + start.getQuantity(), leaves);
  }
  for (const FieldDecl* field : record->fields()) {
    if (!field->isBitField()) add_leaves(context, field->getType(), offset + context.getFieldOffset(field) / 8, leaves);
  }
}

bool all_parts(const CXXRecordDecl& record, llvm::function_ref<bool(QualType)> test) {
  return llvm::all_of(record.bases(), [&](const CXXBaseSpecifier& base) { return test(base.getType()); }) &&
         llvm::all_of(record.fields(), [&](const FieldDecl* field) { return test(field->getType()); });
}

/// Whether an initialiser only computes with parameters and members.
bool stays_at_home(const Stmt* code) {
  if (!code) return true;
  if (const auto* call = dyn_cast<CallExpr>(code); call && !call->isCallToStdMove()) return false;
  if (const auto* unary = dyn_cast<UnaryOperator>(code); unary && unary->getOpcode() == UO_Deref) return false;
  if (const auto* member = dyn_cast<MemberExpr>(code); member && member->isArrow()) {
    return isa<CXXThisExpr>(member->getBase()->IgnoreImpCasts());
  }
  if (const auto* name = dyn_cast<DeclRefExpr>(code)) {
    const auto* variable = dyn_cast<VarDecl>(name->getDecl());
    return !variable || variable->hasLocalStorage() || variable->getType().isConstQualified();
  }
  if (const auto* construct = dyn_cast<CXXConstructExpr>(code)) {
    const auto reads_through = [](const Expr* argument) {
      return !pointee_of_iterator(argument->getType()).isNull() && !isa<StringLiteral>(argument->IgnoreParenImpCasts());
    };
    if (llvm::any_of(construct->arguments(), reads_through)) return false;
  }
  return !isa<ArraySubscriptExpr, CXXNewExpr>(code) && llvm::all_of(code->children(), stays_at_home);
}

bool is_plain(const CXXConstructorDecl& constructor) {
  const FunctionDecl* definition = nullptr;
  if (!constructor.isUserProvided()) return true;
  if (!constructor.hasBody(definition)) return constructor.isImplicitlyInstantiable();  // and so never called
  const auto* body = dyn_cast<CompoundStmt>(definition->getBody());
  return body && body->body_empty() &&
         llvm::all_of(cast<CXXConstructorDecl>(definition)->inits(),
                      [](const CXXCtorInitializer* initialiser) { return stays_at_home(initialiser->getInit()); });
}

}  // namespace

std::optional<Scalar> scalar_of(const ASTContext& context, QualType type) {
  using enum Scalar::Kind;
  if (type->isPointerType() || type->isReferenceType() || type->isNullPtrType()) return Scalar{Pointer, 8};
  if (!type->isIntegralOrEnumerationType() && !type->isRealFloatingType()) return std::nullopt;
  const int bytes = int(context.getTypeSizeInChars(type).getQuantity());
  if (bytes > 8 || type->isBitIntType() || (type->isRealFloatingType() && bytes < 4)) return std::nullopt;
  return Scalar{type->isRealFloatingType()                 ? Real
                : type->isSignedIntegerOrEnumerationType() ? Signed
                                                           : Unsigned,
                bytes};
}

std::optional<std::int64_t> size_of(const ASTContext& context, QualType type) {
  if (type->isVoidType()) return 1;
  if (type->isIncompleteType() || type->isFunctionType() || !type->isConstantSizeType()) return std::nullopt;
  return context.getTypeSizeInChars(type).getQuantity();
}

std::vector<Leaf> leaves_of(const ASTContext& context, QualType type) {
  std::vector<Leaf> leaves;
  add_leaves(context, type, 0, leaves);
  return leaves;
}

bool in_standard_library(const Decl& declaration) {
  const auto* outermost = dyn_cast<NamespaceDecl>(&declaration);
  for (const DeclContext* scope = declaration.getDeclContext(); scope; scope = scope->getParent()) {
    if (const auto* space = dyn_cast<NamespaceDecl>(scope)) outermost = space;
  }
  return outermost && (outermost->getName() == "std" || outermost->getName() == "__gnu_cxx");
}

StringRef standard_name(QualType type) {
  const CXXRecordDecl* record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  return record && record->getIdentifier() && in_standard_library(*record) ? record->getName() : "";
}

bool derives_from_standard(QualType type, StringRef name) {
  const CXXRecordDecl* record = definition_of(type);
  if (!record || standard_name(type).empty()) return false;
  return standard_name(type) == name || llvm::any_of(record->bases(), [&](const CXXBaseSpecifier& base) {
           return derives_from_standard(base.getType(), name);
         });
}

QualType vector_element(const ASTContext& context, QualType type) {
  const bool plain = standard_name(type) == "vector" && standard_name(template_argument(type, 1)) == "allocator" &&
                     size_of(context, type) == 24 && !template_argument(type, 0)->isBooleanType();
  return plain ? template_argument(type, 0) : QualType();
}

bool is_string(const ASTContext& context, QualType type) {
  return standard_name(type) == "basic_string" && standard_name(template_argument(type, 2)) == "allocator" &&
         template_argument(type, 0)->isCharType() && size_of(context, type) == 32;
}

QualType pointee_of_iterator(QualType type) {
  const StringRef name = standard_name(type);
  if (name == "__normal_iterator" || name == "__wrap_iter") type = template_argument(type, 0);
  return !type.isNull() && type->isPointerType() ? type->getPointeeType() : QualType();
}

bool is_flat(const ASTContext& context, QualType type) {
  if (standard_name(type) == "pair") {
    return is_flat(context, template_argument(type, 0)) && is_flat(context, template_argument(type, 1));
  }
  return type.isTriviallyCopyableType(context) && !type.isVolatileQualified() && standard_name(type) != "atomic";
}

bool moves_plainly(const ASTContext& context, QualType type) {
  type = context.getBaseElementType(type);
  if (type->isReferenceType() || is_flat(context, type)) return true;
  if (type.isConstQualified()) return false;
  if (!vector_element(context, type).isNull() || is_string(context, type)) return true;
  if (standard_name(type) == "unique_ptr") return standard_name(template_argument(type, 1)) == "default_delete";
  const CXXRecordDecl* record = definition_of(type);
  if (!record || !record->hasMoveConstructor() || record->defaultedMoveConstructorIsDeleted()) return false;
  if (!record->hasMoveAssignment() && record->hasUserDeclaredCopyAssignment()) return false;
  const auto runs_own_code = [](const CXXMethodDecl* method) {
    const auto* constructor = dyn_cast<CXXConstructorDecl>(method);
    const bool special = constructor ? constructor->isMoveConstructor()
                                     : isa<CXXDestructorDecl>(method) || method->isMoveAssignmentOperator();
    return special && method->isUserProvided();
  };
  return (standard_name(type) == "pair" || llvm::none_of(record->methods(), runs_own_code)) &&
         all_parts(*record, [&](QualType part) { return moves_plainly(context, part); });
}

bool constructs_plainly(const ASTContext& context, QualType type, int depth) {
  if (depth > 8) return false;  // a class may hold a vector of itself
  type = context.getBaseElementType(type);
  if (const QualType element = vector_element(context, type); !element.isNull()) {
    return constructs_plainly(context, element, depth + 1);
  }
  const CXXRecordDecl* record = definition_of(type);
  if (!record || is_string(context, type) || standard_name(type) == "complex") return true;
  const auto is_template_constructor = [](const Decl* member) {
    return isa<FunctionTemplateDecl>(member) && isa<CXXConstructorDecl>(member->getAsFunction());
  };
  const bool own_code_is_plain =
      llvm::none_of(record->decls(), is_template_constructor) &&
      llvm::all_of(record->ctors(), [](const CXXConstructorDecl* one) { return is_plain(*one); }) &&
      llvm::all_of(record->fields(), [](const FieldDecl* one) { return stays_at_home(one->getInClassInitializer()); });
  return (standard_name(type) == "pair" || own_code_is_plain) &&
         all_parts(*record, [&](QualType part) { return constructs_plainly(context, part, depth + 1); });
}

}  // namespace loft::residency
