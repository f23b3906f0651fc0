#include "frontend/memory/region.hpp"

#include <algorithm>

#include <llvm/ADT/STLExtras.h>

#include "ir/build.hpp"

namespace loft::frontend {

using namespace ir;

Expr Region::load(const Target&, Scalar) { context_.refuse("'" + name_ + "' cannot be read in a parallel loop"); }

void Region::store(const Target&, const Expr&) { context_.refuse("'" + name_ + "' is constant"); }

Pointer Region::load_pointer(const Target&, clang::QualType) {
  context_.refuse("a pointer cannot be read from '" + name_ + "' in a parallel loop");
}

void Region::store_pointer(const Target& at, clang::QualType, const Pointer&) { store(at, nullptr); }

// Libraries test addresses for alignment and equality, so any aligned address outside the host's memory will do.
Expr Region::address(const Target& at) {
  if (!made_up_address_) made_up_address_ = (std::int64_t(1) << 60) + (context_.regions_with_addresses++ << 24);
  return cast(Scalar::I64, at.offset.in_units(1)) + made_up_address_;
}

std::string Region::name_at(const Target& at) const {
  std::string name = name_ + at.path;
  std::ranges::replace(name, '.', '_');
  if (name_.empty() && !name.empty()) name.erase(0, 1);
  return name.empty() ? "value" : name;
}

Expr choose(const Pointer& pointer, const std::function<Expr(const Target&)>& of) {
  Expr result;
  for (const Target& target : llvm::reverse(pointer.targets)) {
    result = result ? select(target.when, of(target), result) : of(target);
  }
  return result;
}

Expr address_of(const Pointer& pointer) {
  return choose(pointer, [](const Target& target) {
    return target.region ? target.region->address(target) : cast(Scalar::I64, target.offset.in_units(1));
  });
}

}  // namespace loft::frontend
