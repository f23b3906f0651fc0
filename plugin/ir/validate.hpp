// Checks the rules that ir.hpp states, so that a faulty pass is caught where it runs and not in a kernel compiler.
#pragma once

#include "ir/nest.hpp"

namespace loft::ir {

/// Throws `std::logic_error` at a type mismatch, a use outside a declaration's scope, or a misplaced statement.
void validate(const Nest& nest);
void validate(const Variant& variant);

}  // namespace loft::ir
