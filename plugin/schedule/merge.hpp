// Merges neighbouring scalar accesses into aligned vector accesses.
//
// The neighbours may be unrolled iterations, members of a struct or lanes of a vector type: by now all are scalars.
// With `i` a multiple of 4, `c[i] = 2 * a[i]; ...; c[i + 3] = 2 * a[i + 3]` becomes one load, one product and one
// store. A vector covers only elements that the block was certain to access.
#pragma once

#include <optional>

#include "ir/ir.hpp"

namespace loft::schedule {

/// The knowledge that `var` is a multiple of `factor`.
struct Multiple {
  ir::Var var;
  int factor = 1;
};

struct Merged {
  ir::Block block;
  ir::Expr condition;  // host: the addresses are aligned and, if accesses changed order, the buffers are disjoint
  int vectors = 0;     // how many vector accesses it made
};

/// Works on nested blocks too. The block has no barriers.
Merged merge_accesses(ir::Block block, const Multiple& multiple = {});
/// The merged block, if all that it does is arithmetic on whole vectors of at least `least_bytes`.
std::optional<Merged> as_whole_vectors(const ir::Block& block, int least_bytes);

}  // namespace loft::schedule
