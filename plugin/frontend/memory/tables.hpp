// Constants that Clang can evaluate: scalars, tables of any rank, and structs of them.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include <clang/AST/APValue.h>

#include "frontend/memory/region.hpp"

namespace loft::frontend {

/// The literal for an integer or floating-point constant, or null for any other kind.
ir::Expr literal_of(const Context& context, const clang::APValue& value, clang::QualType type);

class Tables {
 public:
  explicit Tables(Context& context) : context_(context) {}

  /// None unless the variable is constant, has a constant initialiser and holds no pointers.
  std::optional<Place> find(const clang::VarDecl& variable);
  std::optional<Place> find(const void* origin, const std::string& name, clang::QualType type,
                            const clang::APValue& value);
  Place text(const clang::StringLiteral& literal);

 private:
  std::optional<Place> place_of(const void* origin, clang::QualType type) const;

  Context& context_;
  std::map<const void*, std::unique_ptr<Region>> tables_;
};

}  // namespace loft::frontend
