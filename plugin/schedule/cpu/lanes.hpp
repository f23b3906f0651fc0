// Moves an independent loop inside the loops of its body, so that it is the one to be vectorised.
//
//   for j { s = 0; for k s += a[k][j]; y[j] = s; }
//
// becomes, for a strip of j,
//
//   for j s[j] = 0;  for k { for j s[j] += a[k][j]; }  for j y[j] = s[j];
//
// Each iteration keeps its own order of operations, so recurrences are welcome and no result changes.
#pragma once

#include <optional>

#include "ir/ir.hpp"

namespace loft::schedule::cpu {

/// `lanes` counts from zero to at most `capacity`, and runs at least once. Nothing if no loop can be moved out.
std::optional<ir::Block> sink_lanes(const ir::For& lanes, const ir::Expr& capacity);

/// Whether a loop will still be one after the compiler has unrolled what it was asked to.
bool keeps_a_loop(const ir::Block& block);

}  // namespace loft::schedule::cpu
