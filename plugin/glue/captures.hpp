// Kernels read closures at the offsets that Clang gave their captures. Compilers agree on those only when every
// capture is written out, so `[=]` becomes `[a, n]`.
#pragma once

#include <span>

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>

#include "glue/edits.hpp"
#include "glue/tokens.hpp"

namespace loft::glue {

/// Returns false if that changes the layout of one of `closures`, as when a capture is used only in a discarded
/// branch of `if constexpr`. The edited text must then be translated afresh.
bool make_captures_explicit(clang::ASTContext& context, std::span<const clang::CXXRecordDecl* const> closures,
                            const Tokens& tokens, Edits& edits);

}  // namespace loft::glue
