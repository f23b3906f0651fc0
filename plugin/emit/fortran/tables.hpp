// A constant table as a `parameter`, reshaped to its C++ extents in reverse. One with more values than a statement's
// 255 continuation lines hold is joined from parts.
#pragma once

#include "emit/fortran/unit.hpp"

namespace loft::emit::fortran {

void print_table(Unit& unit, Lines& out, const ir::Array& table);

}  // namespace loft::emit::fortran
