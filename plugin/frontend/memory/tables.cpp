#include "frontend/memory/tables.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <clang/AST/DeclCXX.h>
#include <clang/AST/Expr.h>

#include "frontend/memory/pieces.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"

namespace loft::frontend {

using namespace ir;
using clang::APValue;
using clang::QualType;

namespace {

/// Larger tables become buffers: devices have 64 KiB of constant memory for all the tables of a kernel.
constexpr std::size_t largest_inline_table = 8 << 10;
constexpr std::int64_t largest_table = 4 << 20;

using Bytes = std::vector<std::uint8_t>;

/// Lays out a constant as the host would.
class Serialiser {
 public:
  Bytes bytes;

  Serialiser(const Context& context, QualType type) : bytes(size_of(context, type)), context_(context) {}

  bool write(const APValue& value, QualType type, std::int64_t offset) {
    switch (value.getKind()) {
      case APValue::None:
      case APValue::Indeterminate: return true;
      case APValue::Int: return write(value.getInt(), 8 * offset);
      case APValue::Float: return write(value.getFloat().bitcastToAPInt(), 8 * offset);
      case APValue::ComplexFloat:
        return write(value.getComplexFloatReal().bitcastToAPInt(), 8 * offset) &&
               write(value.getComplexFloatImag().bitcastToAPInt(), 8 * offset + 4 * size_of(context_, type));
      case APValue::Vector:
        return write_all(lanes_of(type)->element, value.getVectorLength(), offset,
                         [&](unsigned k) -> const APValue& { return value.getVectorElt(k); });
      case APValue::Array:
        return write_all(context_.ast.getAsArrayType(type)->getElementType(), value.getArraySize(), offset,
                         [&](unsigned k) -> const APValue& {
                           return k < value.getArrayInitializedElts() ? value.getArrayInitializedElt(k)
                                                                      : value.getArrayFiller();
                         });
      case APValue::Union:
        return !value.getUnionField() || write(value.getUnionValue(), *value.getUnionField(), offset);
      case APValue::Struct: return write_struct(value, type, offset);
      default: return false;
    }
  }

 private:
  bool write(const llvm::APInt& bits, std::int64_t first) {
    for (unsigned k = 0; k < bits.getBitWidth(); ++k) bytes[(first + k) / 8] |= bits[k] << (first + k) % 8;
    return true;
  }

  bool write(const APValue& value, const clang::FieldDecl& field, std::int64_t record) {
    if (!field.isBitField())
      return !field.isMutable() && write(value, field.getType(), record + offset_of(context_, field));
    return !value.isInt() || write(value.getInt().zextOrTrunc(field.getBitWidthValue()),
                                   8 * record + std::int64_t(context_.ast.getFieldOffset(&field)));
  }

  bool write_all(QualType element, unsigned count, std::int64_t offset,
                 const std::function<const APValue&(unsigned)>& value) {
    const std::int64_t stride = size_of(context_, element);
    for (unsigned k = 0; k < count; ++k) {
      if (!write(value(k), element, offset + k * stride)) return false;
    }
    return true;
  }

  bool write_struct(const APValue& value, QualType type, std::int64_t offset) {
    const clang::CXXRecordDecl& record = *type->getAsCXXRecordDecl();
    unsigned k = 0;
    for (const clang::CXXBaseSpecifier& base : record.bases()) {
      if (!write(value.getStructBase(k++), base.getType(), offset + offset_of_base(context_, type, base))) return false;
    }
    return std::ranges::all_of(record.fields(), [&](const clang::FieldDecl* field) {
      return write(value.getStructField(field->getFieldIndex()), *field, offset);
    });
  }

  const Context& context_;
};

class Table : public Region {
 public:
  Table(Context& context, std::string name, QualType type, Bytes bytes)
      : Region(context, std::move(name)), type_(type), bytes_(std::move(bytes)) {}

  Expr load(const Target& at, Scalar type) override {
    const bool keeps_name = !context_.settings.fold_tables && at.subscripted;
    if (at.offset.is_constant() && !keeps_name) return literal(type, value_at(at.offset.constant, type));
    if (!keeps_name) context_.try_unrolling();
    const int piece = int(at.offset.granularity(plan::size_of(type)));
    const ArrayRef array = view(piece == plan::size_of(type) ? type : unsigned_type(piece));
    return load_in_pieces(type, piece, [&](int skip) {
      return context_.code.snapshot(ir::load(array, at.moved(skip).offset.in_units(piece), 1, context_.here()));
    });
  }

  Expr address(const Target& at) override {
    context_.learn(needs_address);
    return Region::address(at);
  }

  bool needs_address = false;

 private:
  /// Code that the program never reaches may have subscripts outside the table.
  std::uint64_t value_at(std::int64_t offset, Scalar type) const {
    std::uint64_t stored = 0;
    const int size = plan::size_of(type);
    if (offset >= 0 && offset + size <= std::ssize(bytes_)) std::memcpy(&stored, &bytes_[offset], size);
    return plan::from_storage(type, stored);
  }

  ArrayRef view(Scalar type) {
    ArrayRef& array = views_[type];
    if (array) return array;
    array = std::make_shared<Array>(Array{.name = name_, .element = type, .space = Space::Table});
    const int size = plan::size_of(type);
    if (size_of(context_, context_.ast.getBaseElementType(type_)) == size) array->shape = shape_of(context_, type_);
    if (bytes_.size() <= largest_inline_table) {
      for (std::int64_t at = 0; at + size <= std::ssize(bytes_); at += size)
        array->values.push_back(value_at(at, type));
      return array;
    }
    if (!buffer_) {
      buffer_ = std::make_shared<Buffer>(
          Buffer{.name = name_, .size = integer(Scalar::I64, std::ssize(bytes_)), .table = bytes_});
    }
    array->space = Space::Global;
    array->buffer = buffer_;
    return array;
  }

  QualType type_;
  Bytes bytes_;
  BufferRef buffer_;
  std::map<Scalar, ArrayRef> views_;
};

}  // namespace

Expr literal_of(const Context& context, const APValue& value, QualType type) {
  if (!value.isInt() && !value.isFloat()) return nullptr;
  const Scalar scalar = *scalar_of(context, type);
  const llvm::APInt bits =
      value.isInt() ? llvm::APInt(value.getInt().extOrTrunc(64)) : value.getFloat().bitcastToAPInt();
  return literal(scalar, plan::from_storage(scalar, bits.getZExtValue()));
}

std::optional<Place> Tables::place_of(const void* origin, QualType type) const {
  Region* table = tables_.at(origin).get();
  return table ? std::optional(Place{Pointer::to(table), type}) : std::nullopt;
}

std::optional<Place> Tables::find(const clang::VarDecl& variable) {
  const clang::VarDecl* defined = nullptr;
  const clang::Expr* initialiser = variable.getAnyInitializer(defined);
  if (!initialiser || initialiser->isValueDependent() || isa<clang::ParmVarDecl>(variable) || variable.isWeak())
    return {};
  const QualType type = defined->getType();
  if (!type.isConstant(context_.ast) || type.isVolatileQualified() || !type->isConstantSizeType()) return {};
  // The host may hold pointers to it, or be given them, so it must be the host's own object.
  const auto known = tables_.find(defined);
  const auto* table = known == tables_.end() ? nullptr : dynamic_cast<const Table*>(known->second.get());
  if (table && table->needs_address && !context_.is_library(defined->getLocation())) return {};
  const APValue* value = defined->evaluateValue();
  return value ? find(defined, defined->getNameAsString(), type, *value) : std::nullopt;
}

std::optional<Place> Tables::find(const void* origin, const std::string& name, QualType type, const APValue& value) {
  if (!tables_.contains(origin)) {
    if (size_of(context_, type) > largest_table) {
      context_.refuse("constant table '" + name + "' is over the limit of " + std::to_string(largest_table) +
                      " bytes; without 'const' it is an ordinary array");
    }
    Serialiser serialiser(context_, type);
    const bool plain = serialiser.write(value, type, 0);
    tables_[origin] = plain ? std::make_unique<Table>(context_, name, type, std::move(serialiser.bytes)) : nullptr;
  }
  return place_of(origin, type);
}

Place Tables::text(const clang::StringLiteral& literal) {
  if (!tables_.contains(&literal)) {
    Bytes bytes(literal.getBytes().begin(), literal.getBytes().end());
    bytes.resize(size_of(context_, literal.getType()));
    tables_[&literal] = std::make_unique<Table>(context_, "text", literal.getType(), std::move(bytes));
  }
  return *place_of(&literal, literal.getType());
}

}  // namespace loft::frontend
