// The iterations that a schedule deals out to threads: a box of independent points, and the work of one point.
//
// The box may be the user's loop alone, or take in inner loops. Whatever stood between the loops is then repeated at
// each point, and a triangular bound becomes a guard.
#pragma once

#include <optional>
#include <vector>

#include "analysis/accesses.hpp"
#include "analysis/facts.hpp"
#include "analysis/patterns.hpp"
#include "ir/nest.hpp"

namespace loft::schedule {

struct Axis {
  ir::Var counter;
  ir::Expr begin;  // a literal or host variable of the counter's type
  ir::Expr trips;  // likewise, an i64
  ir::Hints hints;

  /// The counter after `steps` iterations, and the reverse. Steps are of type `Index`.
  ir::Expr counter_at(const ir::Expr& steps) const;
  ir::Expr steps() const;
  ir::For loop(ir::Block body) const;
};
Axis make_axis(const ir::Var& counter, const ir::Expr& begin, const ir::Expr& end, ir::Hints hints = {});

struct Domain {
  const ir::Nest* nest = nullptr;
  std::vector<Axis> axes;  // outermost first
  ir::Block body;
  ir::Expr condition;                       // host: the points are independent, and there are some
  std::vector<analysis::Pattern> patterns;  // of the variables that the user's loop carries
  ir::VarSet independent;                   // counters of loops in `body` that `condition` covers too
  bool sliced = false;                      // see `plan::Variant`

  /// How many points there are, as a host i64.
  ir::Expr points() const;
  /// The number of the point in serial order, from its counters.
  ir::Expr position() const;
  ir::VarSet counters() const;
  /// Whether a scan, or a reduction that cannot be reordered, ties the points to their order.
  bool is_ordered() const;
};

/// The user's loop alone. It has no condition.
Domain outer_domain(const ir::Nest& nest);

/// The accesses of a domain to global memory, and their strides.
class Survey {
 public:
  explicit Survey(const Domain& domain);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  /// Roughly the binary logarithm of the bytes between neighbouring iterations; nothing if the access does not move.
  std::optional<int> distance(const analysis::Access& access, const ir::Var& counter) const;
  /// Positions in `Domain::axes`, beginning with the axis that neighbouring threads should take.
  std::vector<std::size_t> fastest_first() const;

  const ir::For loop;
  const analysis::Facts facts;
  std::vector<analysis::Access> accesses;

 private:
  std::vector<ir::Var> counters_;
};

/// The greatest `Survey::distance` at which neighbouring threads still share cache lines.
constexpr int near_distance = 5;

}  // namespace loft::schedule
