// The functions of <cmath>, and the built-ins behind <bit>, as IR.
#pragma once

#include <optional>

#include <llvm/ADT/StringRef.h>

#include "frontend/context.hpp"
#include "frontend/memory/value.hpp"

namespace loft::frontend {

/// `name` is the C function's or the built-in's, without `__builtin_`. Null if it is not one of them.
/// The result may need a conversion to the function's return type.
ir::Expr maths_function(llvm::StringRef name, const std::vector<ir::Expr>& arguments);

/// `sqrt` for `sqrtf`: the name of the function for double, given the type of the first argument.
llvm::StringRef without_suffix(llvm::StringRef name, ir::Scalar argument);

/// `expr`, with each maths function that the host can compute before the launch replaced by its result.
ir::Expr computed_on_host(Context& context, const ir::Expr& expr);

struct Checked {
  ir::Expr result, overflows;
};
/// `add_overflow`, `sub_overflow` or `mul_overflow`, giving a `type`. Nothing for a mixture of wide types.
std::optional<Checked> checked_arithmetic(llvm::StringRef name, const ir::Expr& x, const ir::Expr& y, ir::Scalar type);

}  // namespace loft::frontend
