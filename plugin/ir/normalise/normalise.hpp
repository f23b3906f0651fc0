// From the front end's raw code, full of jumps and temporaries, to the form that analysis expects.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/nest.hpp"

namespace loft::ir {

/// Replaces every `Scope` and `Leave` by branches, with a flag only where the code after a jump cannot be moved
/// into the other branch.
void remove_jumps(Block& block);

/// Turns each `While` whose trip count is known on entry into a `For`, and its induction variables into expressions
/// of the counter. Returns whether it found one.
bool count_loops(Block& block);

/// Removes jumps, counts loops and simplifies.
void normalise(Block& block);

/// `block` is a parallel loop's initialisation, then the loop. Throws `UserError` if the loop is not counted.
Nest make_nest(Block block, std::vector<Carried> carried, Location at);

/// Whether all accesses to one view of a buffer stay within one record of `words` elements, which a linear
/// function of the counters selects.
bool has_private_records(const For& loop, const BufferRef& buffer, Scalar element, std::int64_t words);

}  // namespace loft::ir
