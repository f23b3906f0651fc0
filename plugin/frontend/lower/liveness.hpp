// What the function around a loop does with its local variables.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Stmt.h>

namespace loft::frontend {

/// Whether the expression has one value throughout `function`.
bool is_unchanging(const clang::Stmt& expression, const clang::FunctionDecl& function);

/// C-style code declares a loop's scratch variables at the top of the function, and those need no last value.
/// Whether `loop` assigns this local scalar of `function`, and neither the next iteration nor the code after the
/// loop can read the value that an iteration leaves.
bool is_scratch(const clang::VarDecl& variable, const clang::FunctionDecl& function, const clang::Stmt& loop);

}  // namespace loft::frontend
