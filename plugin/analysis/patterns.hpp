// Recognises how the variables that a loop carries can be computed in parts.
//
// A schedule needs no knowledge of the kinds. It splits the iterations into parts, and each part runs the body as it
// is, in serial order, on its own copy of `state`:
//
//   record_positions(body, pattern, number of the iteration);
//   part:    state = pattern.start(before);  run its iterations
//   result:  pattern.combine(pattern.entering(before), all parts combined)
//
// Parts may interleave and combine in any order, unless `in_order` is set. For a scan, a first pass runs
// `updates_only` over consecutive parts, and a second runs the body from the combination of all that came before.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/error.hpp"
#include "ir/nest.hpp"

namespace loft::analysis {

/// One value for each variable of a pattern's state.
using State = std::vector<ir::Expr>;

struct Pattern {
  enum class Kind : std::uint8_t {
    Fold,       // `s = s op x`, fmin and fmax, a flag that is set, a complex product
    Selection,  // a comparison picks one iteration's values: floating-point min and max, arg-min and arg-max
    Last,       // the last assignment stands
  };
  Kind kind = Kind::Fold;
  std::string name;  // "sum", "maximum", "last value"
  /// The user's variables, then `position` if there is one.
  std::vector<ir::Var> state;
  /// The number of the iteration that last changed the state, or -1. The loop does not have it until
  /// `record_positions`. It is an i64; before use, a schedule may give it another signed type.
  ir::Var position;
  /// If `combine` is just this operation on one variable: `Add`, `Mul`, `Min`, `Max`, `BitAnd`, `BitOr` or `BitXor`.
  std::optional<ir::Op> op;
  bool scan = false;  // the body uses the running value
  /// Of a scan: 0, or 1 more than the latest stage among the scans whose running values its own update uses.
  int stage = 0;
  bool every_iteration = false;  // of a last value: the last iteration alone decides it
  /// `m = m > x ? m : x` on floats, which a NaN resets. Parts must be consecutive and combine left to right.
  /// After a NaN, `position` is the largest of its type.
  bool in_order = false;
  /// `if (best < 0 || x < m)` on floats takes a part's first value unseen, and would keep a NaN. So `combine` keeps a
  /// NaN in these variables, and the original loop runs if the result has one: see `Carried::rerun_if_nan`.
  std::vector<ir::Var> fragile;
  bool reassociates = false;  // rounding depends on the parts
  ir::Location at;

  /// For each of the user's variables, its value at the start of a part, or null for its value before the loop.
  State identity;
  /// Merges an earlier state and a later one. It repeats its operands, so pass it variables.
  std::function<State(const State&, const State&)> combine;

  /// How many of `state` are the user's. `before` holds their values before the loop.
  std::size_t variables() const { return state.size() - (position ? 1 : 0); }
  State start(const State& before) const;
  State entering(const State& before) const;
};

struct Patterns {
  std::vector<Pattern> list;
  /// Set if a variable fits no pattern, so that the loop must run in order. `list` then lacks that variable.
  std::optional<ir::Message> obstacle;

  bool has_scan() const;
  const Pattern* find(const ir::Var& var) const;
};

/// Covers each variable that the body assigns and does not declare. Any loop will do, in any nest.
Patterns find_patterns(const ir::For& loop);
/// Of the parallel loop, which alone may have patterns that are `fragile`.
Patterns find_patterns(const ir::Nest& nest);

/// Makes the loop body keep `pattern.position` up to date, if there is one. `position` is not negative, grows in
/// serial order, and can be evaluated wherever the body assigns the state.
void record_positions(ir::Block& body, const Pattern& pattern, const ir::Expr& position);

/// A fresh copy of the body that stores nothing and computes only `wanted`. Nothing if that needs a value which the
/// iteration passes through memory in an inner loop, or an atomic's result. Unless `reads_after_stores(body, wanted)`
/// is false, it is right only when buffers are disjoint.
std::optional<ir::Block> updates_only(const ir::Block& body, const std::vector<ir::Var>& wanted);
/// Whether computing `wanted` loads from global memory after the body has stored to another buffer.
bool reads_after_stores(const ir::Block& body, const std::vector<ir::Var>& wanted);

}  // namespace loft::analysis
