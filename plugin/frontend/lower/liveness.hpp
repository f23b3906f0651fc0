// C-style code declares a loop's scratch variables at the top of the function. Those need no last value.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Stmt.h>

namespace loft::frontend {

/// Whether `loop` assigns this local scalar of `function`, and neither the next iteration nor the code after the
/// loop can read the value that an iteration leaves.
bool is_scratch(const clang::VarDecl& variable, const clang::FunctionDecl& function, const clang::Stmt& loop);

}  // namespace loft::frontend
