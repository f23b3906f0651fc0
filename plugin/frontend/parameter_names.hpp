// Lets an attribute before a function name that function's parameters, which Clang has not seen yet:
//
//   [[loft::touches(halo, 2 * n)]] void exchange(float* halo, int n);
//
// Such a name is parsed as a placeholder of unknown type, and bound when the attribute reaches the function.
#pragma once

#include <functional>

#include <clang/AST/Decl.h>

namespace clang {
class Sema;
}

namespace loft::frontend {

/// Outside functions, makes a placeholder for each unknown name whose location `applies`.
void allow_parameters_in_attributes(clang::Sema& sema, std::function<bool(clang::SourceLocation)> applies);

/// `argument` with the function's parameters in place of whatever has their names. Null after an error.
clang::Expr* bind_parameters(clang::Sema& sema, clang::Expr* argument, clang::FunctionDecl& function);

}  // namespace loft::frontend
