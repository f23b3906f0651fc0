// The functions of <cmath>, and the built-ins behind <bit>, as IR.
#pragma once

#include <llvm/ADT/StringRef.h>

#include "frontend/memory/value.hpp"

namespace loft::frontend {

/// `name` is the C function's or the built-in's, without `__builtin_`. Null if it is not one of them.
/// The result may need a conversion to the function's return type.
ir::Expr maths_function(llvm::StringRef name, const std::vector<ir::Expr>& arguments);

/// `sqrt` for `sqrtf`: the name of the function for double, given the type of the first argument.
llvm::StringRef without_suffix(llvm::StringRef name, ir::Scalar argument);

}  // namespace loft::frontend
