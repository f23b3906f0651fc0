// What the analysis of host code needs to know of C++ types and of the standard library's classes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>

namespace loft::residency {

/// A value that fits in a term. Floating-point values are their bits, and are only ever copied.
struct Scalar {
  enum class Kind : std::uint8_t { Signed, Unsigned, Pointer, Real };
  Kind kind = Kind::Pointer;
  int bytes = 8;

  /// As `Load` and `Convert` take it.
  int code() const { return kind == Kind::Signed ? -bytes : bytes; }
  bool operator==(const Scalar&) const = default;
};

/// A reference counts as a pointer.
std::optional<Scalar> scalar_of(const clang::ASTContext& context, clang::QualType type);

/// Nothing for an incomplete type, or an array whose length is not a constant. `void` has one byte.
std::optional<std::int64_t> size_of(const clang::ASTContext& context, clang::QualType type);

struct Leaf {
  std::int64_t offset;
  Scalar type;
};

/// The first few scalars of an object, leaving out arrays, unions, bit-fields and closures.
std::vector<Leaf> leaves_of(const clang::ASTContext& context, clang::QualType type);

/// In namespace std or an implementation's own, at any depth.
bool in_standard_library(const clang::Decl& declaration);

/// The name of a class of the standard library, or else empty.
llvm::StringRef standard_name(clang::QualType type);
bool derives_from_standard(clang::QualType type, llvm::StringRef name);

/// The element type of a `std::vector` that is three pointers, or else null.
clang::QualType vector_element(const clang::ASTContext& context, clang::QualType type);
/// Whether it is a string that starts with its pointer and its length.
bool is_string(const clang::ASTContext& context, clang::QualType type);
/// What a pointer, or a vector's or string's iterator, points to; or else null.
clang::QualType pointee_of_iterator(clang::QualType type);

/// Copying it copies its bytes and nothing else, and it dies without a trace.
bool is_flat(const clang::ASTContext& context, clang::QualType type);
/// Moving it hands over what it owns, and runs none of the user's code.
bool moves_plainly(const clang::ASTContext& context, clang::QualType type);
/// None of its constructors touches memory other than its own and its arguments'.
bool constructs_plainly(const clang::ASTContext& context, clang::QualType type, int depth = 0);

}  // namespace loft::residency
