// Turns edits between tokens into changes to the bytes of files.
#pragma once

#include <vector>

#include "glue/edits.hpp"
#include "glue/text.hpp"
#include "glue/tokens.hpp"

namespace loft::glue {

/// Throws `ir::UserError` for an edit that has no place among the tokens.
std::vector<Splice> to_splices(const Edits& edits, const Tokens& tokens);

}  // namespace loft::glue
