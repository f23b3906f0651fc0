// C++ types as the scalars that they consist of.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <clang/AST/Type.h>

#include "frontend/context.hpp"

namespace loft::frontend {

/// The IR's type for an arithmetic or enumeration type, or for a pointer to a data member. Refuses those that
/// devices lack, such as `long double`.
std::optional<ir::Scalar> scalar_of(const Context& context, clang::QualType type);
bool is_pointer(clang::QualType type);

/// The element type and count of a vector or `_Complex` type.
struct LaneType {
  clang::QualType element;
  unsigned count = 0;
};
std::optional<LaneType> lanes_of(clang::QualType type);

/// For a reference, the size of the pointer behind it.
std::int64_t size_of(const Context& context, clang::QualType type);
std::int64_t offset_of(const Context& context, const clang::FieldDecl& field);
std::int64_t offset_of_base(const Context& context, clang::QualType derived, const clang::CXXBaseSpecifier& base);
/// The extents of nested arrays, outermost first.
std::vector<std::int64_t> shape_of(const Context& context, clang::QualType type);

/// The aligned words through which a bit-field is accessed. They hold nothing but bit-fields and padding.
struct BitStorage {
  std::int64_t first = 0, end = 0;  // the bytes of the run of adjacent bit-fields, from the start of the record
  int word = 1;
};
BitStorage storage_of(const Context& context, const clang::FieldDecl& field);

/// The one member of a union that holds data, or the array whose elements the others only name, as in
/// `union { float s[2]; struct { float x, y; }; }`. Otherwise null.
const clang::FieldDecl* only_member(const clang::RecordDecl& record);
/// The size of the smallest scalar in a type.
int finest_grain(const Context& context, clang::QualType type);

/// What the user calls a member: for a closure the captured variable, and for a library's internals nothing.
std::string name_of(const clang::FieldDecl& field);

}  // namespace loft::frontend
