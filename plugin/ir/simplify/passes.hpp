// The steps that `simplify` repeats. Each returns whether it changed the block.
#pragma once

#include <unordered_map>

#include "ir/ir.hpp"

namespace loft::ir {

/// How often each variable of a block is read and assigned, apart from its declaration.
struct Usage {
  int reads = 0, assignments = 0;
};
using Census = std::unordered_map<const Variable*, Usage>;
Census take_census(const Block& block);

/// Gives each value its own variable where straight-line code allows, and declares it as late and as deep as
/// possible, so that most variables are never assigned.
bool narrow_scopes(Block& block);
/// Replaces variables by literals and by the variables that they copy, reuses loads, and folds decided branches.
bool propagate_copies(Block& block);
/// Moves the value of a temporary to its only use.
bool inline_temporaries(Block& block);
bool convert_branches(Block& block);
bool split_arrays(Block& block);
bool remove_dead_code(Block& block);

}  // namespace loft::ir
