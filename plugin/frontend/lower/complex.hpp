// Arithmetic on `_Complex` values, which is what `std::complex` inlines to, as the host's support library does it.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include <clang/AST/OperationKinds.h>

#include "frontend/context.hpp"
#include "frontend/memory/value.hpp"

namespace loft::frontend {

class Complex {
 public:
  explicit Complex(Context& context) : context_(context) {}

  /// Either operand may be real.
  Value operate(clang::BinaryOperatorKind op, const Value& left, const Value& right);
  /// A function of <complex.h>, named as for double.
  std::optional<Value> function(llvm::StringRef name, const std::vector<Lanes>& arguments);

  /// Whether it is one of the functions that restore the infinities of a product.
  bool is_recovery(const ir::Function* function) const;
  /// Set where a product is a reduction, which may be reassociated and so has no exact infinities to keep.
  bool plain_products = false;

 private:
  Lanes shared(Lanes parts);
  Lanes product(const Lanes& z, const Lanes& w);
  Lanes quotient(const Lanes& z, const Lanes& w);
  Lanes recovered(const Lanes& result, const Lanes& z, const Lanes& w, bool of_quotient);
  Lanes exponential(const Lanes& z);
  Lanes logarithm(const Lanes& z);
  Lanes square_root(const Lanes& z);
  Lanes hyperbolic(llvm::StringRef name, const Lanes& z);

  Context& context_;
  std::map<std::tuple<ir::Scalar, bool, int>, std::shared_ptr<const ir::Function>> recoveries_;
};

}  // namespace loft::frontend
