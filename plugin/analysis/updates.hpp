// Array elements that several iterations update: `h[k[i]]++`, `column[j] += x`, `if (x < low[n]) low[n] = x`.
//
// `prepare` makes each such update an `ir::Atomic`, which is right as it stands unless `repeatable` is set. A
// schedule may do better, by giving threads their own copies.
#pragma once

#include <optional>
#include <vector>

#include "analysis/flow/flow.hpp"
#include "ir/nest.hpp"

namespace loft::analysis {

/// Rewrites the updates that iterations may share as atomics. `y[i] += x` belongs to one iteration, and stays.
void make_updates_atomic(ir::Nest& nest);

/// The updates that are not atomic. `parallel` does not promise that they are apart, so the launch has to prove it.
std::vector<const Effect*> plain_updates(Flow& flow);

/// The atomics on one global array.
struct ArrayUpdate {
  ir::ArrayRef array;
  ir::Atomic::Kind kind = ir::Atomic::Kind::Add;  // of the first
  /// All have this kind and no `previous`, and no other access of the nest reaches the elements that they update. So
  /// they may go to copies that start at the identity and are merged afterwards. Other members of a struct may lie
  /// between those elements: merge only what differs from the identity.
  bool separable = false;
  bool scattered = false;  // a subscript depends on data
  /// A floating-point sum or product that is not scattered: its order must be the same in every run.
  bool repeatable = false;
  ir::Location at;
};
std::vector<ArrayUpdate> array_updates(const ir::For& loop);

/// For `Add` to `Xor`: the value that changes nothing, and the update as plain arithmetic.
ir::Expr identity_of(ir::Atomic::Kind kind, ir::Scalar type);
ir::Expr apply_update(ir::Atomic::Kind kind, const ir::Expr& old, const ir::Expr& value);

}  // namespace loft::analysis
