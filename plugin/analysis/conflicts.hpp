// Shows a dependence by example: it tries the first few iterations, with large unrelated numbers for the sizes that
// only the launch knows. Two subscripts that meet under such numbers meet because of their form.
//
// Finding nothing proves nothing. Subscripts that depend on data are not tried.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/flow/flow.hpp"

namespace loft::analysis {

/// Pairs of iterations that differ in the counter of `differing` and agree on those of `fixed` and the loops around
/// it, and the accesses that `region` makes in them.
struct Pairs {
  const FlowLoop* differing = nullptr;
  const FlowLoop* region = nullptr;
  const FlowLoop* fixed = nullptr;

  /// The iterations of one execution of `loop`.
  static Pairs of(const FlowLoop& loop) { return {&loop, &loop, loop.parent}; }
  /// Nodes that are invariant from this number on have one value in both iterations.
  int first_varying() const;
  std::vector<const Effect*> global_accesses(const Flow& flow) const;

  /// The `bits` of an `Op::Separate` in the IR.
  std::uint64_t encode(const Flow& flow) const;
  static Pairs decode(const Flow& flow, std::uint64_t bits);
};

struct Conflict {
  const Effect* write = nullptr;
  const Effect* other = nullptr;
  std::int64_t distance = 0;  // how many iterations after the write the other access comes

  /// "reads the element of 'a' that the previous iteration writes"
  std::string describe() const;
};

/// `Shown`: the accesses meet whenever the loop has more than 16 iterations, and an inner loop more than one.
/// `Likely`: guards are ignored, inner loops of unknown length are taken to be long, and atomics conflict too.
enum class Evidence : std::uint8_t { Shown, Likely };

/// One for each pair of accesses, with the shortest distance found.
std::vector<Conflict> find_conflicts(const Flow& flow, const Pairs& pairs, const std::vector<const Effect*>& accesses,
                                     Evidence evidence);

}  // namespace loft::analysis
