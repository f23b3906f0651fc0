// Instrumenting a function gives it variables with destructors, and code before its loops. Some functions cannot
// take them. Their parallel loops then leave the host current each time.
#pragma once

#include <clang/AST/Decl.h>

namespace loft::residency {

/// Whether its body tests which compiler reads it. The one that builds the glue may then see code that Loft did not.
bool depends_on_compiler(const clang::FunctionDecl& function);

/// False for those, for constexpr functions and coroutines, and where a jump would pass a guard or enter a loop.
bool is_guardable(const clang::FunctionDecl& function);

/// Whether `always_inline` can make calls reach this file's text, recursion aside.
bool can_be_inlined(const clang::FunctionDecl& function);

}  // namespace loft::residency
