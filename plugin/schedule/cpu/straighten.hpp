// An `unsigned` subscript such as `i * n + j` may wrap, so compilers fetch its elements one by one. It cannot wrap
// within an array of less than 2^31 elements, and is then its first value plus a 64-bit distance.
#pragma once

#include "ir/ir.hpp"

namespace loft::schedule::cpu {

/// Rewrites such subscripts in the SIMD loops of `block`. Returns the host condition under which that is right.
ir::Expr straighten_subscripts(ir::Block& block);

}  // namespace loft::schedule::cpu
