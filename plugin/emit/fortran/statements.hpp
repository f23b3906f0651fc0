// The executable part of a Fortran procedure, with its OpenMP directives.
#pragma once

#include "emit/fortran/locals.hpp"

namespace loft::emit::fortran {

void print_body(Unit& unit, Locals& locals, Lines& out, const ir::Block& body);

}  // namespace loft::emit::fortran
