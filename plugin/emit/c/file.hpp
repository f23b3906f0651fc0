// The printer for CUDA, OpenCL C and C.
#pragma once

#include "emit/emit.hpp"

namespace loft::emit::c {

std::string print_file(plan::Target target, std::span<const Piece> pieces, const Style& style);

}  // namespace loft::emit::c
