#include "frontend/types.hpp"

#include <algorithm>

#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/MathExtras.h>

namespace loft::frontend {

using clang::QualType;
using ir::Scalar;

std::optional<Scalar> scalar_of(const Context& context, QualType type) {
  if (const auto* enumeration = type->getAsEnumDecl()) type = enumeration->getIntegerType();
  if (type->isMemberDataPointerType()) return Scalar::I64;
  if (type->isBooleanType()) return Scalar::Bool;
  if (type->isFloat16Type() || type->isHalfType()) return Scalar::F16;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float)) return Scalar::F32;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double)) return Scalar::F64;
  if (type->isIntegerType() && !type->isBitIntType() && size_of(context, type) <= 8) {
    return plan::integer_type(int(size_of(context, type)), type->isSignedIntegerType());
  }
  if (type->isIntegerType() || type->isRealFloatingType() || type->isMemberPointerType()) {
    context.refuse("type '" + type.getUnqualifiedType().getAsString() + "' has no equivalent on a device");
  }
  return std::nullopt;
}

bool is_pointer(QualType type) { return type->isPointerType() || type->isReferenceType() || type->isNullPtrType(); }

std::optional<LaneType> lanes_of(QualType type) {
  if (const auto* vector = type->getAs<clang::VectorType>())
    return {{vector->getElementType(), vector->getNumElements()}};
  if (const auto* complex = type->getAs<clang::ComplexType>()) return {{complex->getElementType(), 2}};
  return std::nullopt;
}

std::int64_t size_of(const Context& context, QualType type) {
  if (type->isVoidType() || type->isFunctionType()) return 1;
  if (type->isIncompleteType() || !type->isConstantSizeType()) {
    context.refuse("the size of '" + type.getAsString() + "' must be known at compile time in a parallel loop");
  }
  return context.ast.getTypeSizeInChars(type).getQuantity();
}

std::int64_t offset_of(const Context& context, const clang::FieldDecl& field) {
  return std::int64_t(context.ast.getFieldOffset(&field) / 8);
}

std::int64_t offset_of_base(const Context& context, QualType derived, const clang::CXXBaseSpecifier& base) {
  if (base.isVirtual()) context.refuse("virtual base classes cannot be used in a parallel loop");
  const clang::ASTRecordLayout& layout = context.ast.getASTRecordLayout(derived->getAsCXXRecordDecl());
  return layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity();
}

std::vector<std::int64_t> shape_of(const Context& context, QualType type) {
  std::vector<std::int64_t> shape;
  for (; const auto* array = context.ast.getAsConstantArrayType(type); type = array->getElementType()) {
    shape.push_back(array->getSExtSize());
  }
  return shape;
}

BitStorage storage_of(const Context& context, const clang::FieldDecl& field) {
  const clang::RecordDecl& record = *field.getParent();
  const clang::ASTRecordLayout& layout = context.ast.getASTRecordLayout(&record);
  BitStorage run{.first = -1};
  std::int64_t limit = layout.getDataSize().getQuantity();
  for (const clang::FieldDecl* member : record.fields()) {
    const auto bit = std::int64_t(layout.getFieldOffset(member->getFieldIndex()));
    if (member->isBitField() && !member->isZeroLengthBitField()) {
      if (run.first < 0) run.first = bit / 8;
      run.end = std::max(run.end, (bit + member->getBitWidthValue() + 7) / 8);
    } else if (member->getFieldIndex() < field.getFieldIndex()) {
      run = {.first = -1};
    } else {
      if (!record.isUnion()) limit = bit / 8;
      break;
    }
  }
  const std::int64_t widest = std::min<std::int64_t>(8, layout.getAlignment().getQuantity());
  for (int word = 2; word <= widest && run.end - run.first > word / 2; word *= 2) {
    if (run.first % word == 0 && std::int64_t(llvm::alignTo(run.end, word)) <= limit) run.word = word;
  }
  run.end = std::int64_t(llvm::alignTo(run.end, run.word));
  return run;
}

namespace {

bool consists_of(const clang::ASTContext& ast, QualType type, QualType scalar) {
  type = ast.getBaseElementType(type);
  const auto* record = type->getAsCXXRecordDecl();
  if (!record) return ast.hasSameUnqualifiedType(type, scalar);
  return record->getNumBases() == 0 && std::ranges::all_of(record->fields(), [&](const clang::FieldDecl* field) {
           return !field->isBitField() && consists_of(ast, field->getType(), scalar) &&
                  ast.getDeclAlign(field) == ast.getTypeAlignInChars(scalar);
         });
}

}  // namespace

const clang::FieldDecl* only_member(const clang::RecordDecl& record) {
  const clang::ASTContext& ast = record.getASTContext();
  const QualType whole = ast.getCanonicalTagType(&record);
  for (const clang::FieldDecl* field : record.fields()) {
    const auto* array = ast.getAsConstantArrayType(field->getType());
    if (array && array->getElementType()->isArithmeticType() && ast.getTypeSize(array) == ast.getTypeSize(whole) &&
        consists_of(ast, whole, array->getElementType())) {
      return field;
    }
  }
  const clang::FieldDecl* found = nullptr;
  for (const clang::FieldDecl* field : record.fields()) {
    if (const auto* inner = field->getType()->getAsCXXRecordDecl(); inner && inner->isEmpty()) continue;
    if (found) return nullptr;
    found = field;
  }
  return found;
}

int finest_grain(const Context& context, QualType type) {
  type = context.ast.getBaseElementType(type);
  if (const auto lanes = lanes_of(type)) type = lanes->element;
  const auto* record = type->getAsCXXRecordDecl();
  if (!record) return int(std::min<std::int64_t>(8, size_of(context, type)));
  int grain = int(std::min<std::int64_t>(8, context.ast.getTypeAlignInChars(type).getQuantity()));
  for (const clang::CXXBaseSpecifier& base : record->bases()) {
    if (!base.getType()->getAsCXXRecordDecl()->isEmpty())
      grain = std::min(grain, finest_grain(context, base.getType()));
  }
  for (const clang::FieldDecl* field : record->fields())
    grain = std::min(grain, finest_grain(context, field->getType()));
  return grain;
}

std::string name_of(const clang::FieldDecl& field) {
  if (const auto* closure = dyn_cast<clang::CXXRecordDecl>(field.getParent()); closure && closure->isLambda()) {
    const clang::LambdaCapture& capture = *(closure->captures_begin() + field.getFieldIndex());
    return capture.capturesVariable() ? capture.getCapturedVar()->getNameAsString() : "";
  }
  llvm::StringRef name = field.getName();
  if (!field.getASTContext().getSourceManager().isInSystemHeader(field.getLocation())) return name.str();
  if (name.starts_with("_") || !field.getType()->isArithmeticType()) return "";
  name.consume_front("m_");
  return name.str();
}

}  // namespace loft::frontend
