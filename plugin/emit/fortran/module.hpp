// The printer for Fortran. It takes variants that `lower_for_fortran` has rewritten.
#pragma once

#include "emit/emit.hpp"

namespace loft::emit::fortran {

std::string print_module(const std::string& name, std::span<const Piece> pieces, const Style& style);

}  // namespace loft::emit::fortran
