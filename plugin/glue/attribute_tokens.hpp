// Loft's attributes as they are written. Clang drops a misspelt one with at most a warning, and the AST has no trace
// of those in discarded code, so they are found among the tokens.
#pragma once

#include <vector>

#include "glue/tokens.hpp"

namespace loft::glue {

/// The tokens to erase so that no `loft::` attribute remains. Reports each unknown one as an error.
std::vector<clang::SourceRange> find_attributes(const Tokens& tokens);

}  // namespace loft::glue
