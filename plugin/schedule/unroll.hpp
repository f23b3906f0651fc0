// Unrolls loops, and interleaves independent iterations so that their loads are in flight together.
#pragma once

#include <functional>
#include <vector>

#include "ir/walk.hpp"

namespace loft::schedule {

/// Asks the target's compiler to unroll the loops that have few iterations, a literal number. The text stays short.
void mark_unrolled(ir::Block& block);

/// Replaces the short loops that `wanted` accepts by copies of their bodies.
void expand_loops(ir::Block& block, const std::function<bool(const ir::For&)>& wanted);

/// One copy of `body` for each substitution, interleaved statement by statement. The copies share loops and
/// branches whose headers are the same in all. Their memory accesses must be independent of each other. Variables
/// declared outside `body` are assigned by one whole copy after another. `body` declares no array.
ir::Block jam(const ir::Block& body, std::vector<ir::Substitution> copies);

/// Substitutions of `counter + k * step` for k from 0 up to `count`.
std::vector<ir::Substitution> successive(const ir::Var& counter, const ir::Expr& first, int count,
                                         const ir::Expr& step);

}  // namespace loft::schedule
