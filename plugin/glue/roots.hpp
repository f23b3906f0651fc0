// Gives the runtime the addresses of the variables that a loop uses. Locals are named at the site; for the others,
// see statics.hpp.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <clang/AST/ASTContext.h>

#include "glue/sites.hpp"

namespace loft::glue {

/// As `frontend::Lowered::roots`.
using Roots = std::vector<const clang::ValueDecl*>;

/// C++ for the address of a variable, whatever its `operator&`.
std::string address(const llvm::Twine& name);

/// The array of addresses at one site, which all its instances share: first the slots for statics, then locals,
/// then packs.
class RootArray {
 public:
  /// `roots` has one entry for each of the site's instances.
  RootArray(const Site& site, std::span<const Roots> roots);

  /// Where each root of an instance is in the array.
  std::vector<int> slots(std::size_t instance) const;
  /// What an instance needs in the first slots.
  Roots statics(std::size_t instance) const;
  /// Statements that declare the array `loft_roots`, for just before the loop.
  std::string declaration() const;

 private:
  struct Local {
    const clang::ValueDecl* variable;  // in any instance; null for `*this`
    bool copied;                       // so that the variable's address does not escape
    std::int64_t size;                 // of a class that is the same in all instances, else zero
  };
  void add(const clang::ValueDecl* root, const Instance& instance);
  bool is_pack(const clang::ValueDecl* root) const;

  const Site& site_;
  std::span<const Roots> roots_;
  std::size_t static_slots_ = 0;
  std::vector<Local> locals_;
  Roots packs_;
};

}  // namespace loft::glue
