// Cuts the work into consecutive parts for the threads, and combines the parts' reductions in order. A scan takes a
// pass for the parts' totals before the pass that does the work.
#pragma once

#include <functional>

#include "schedule/cpu/copies.hpp"

namespace loft::schedule::cpu {

/// A way through a domain, as a row of items that can be cut anywhere.
struct Walk {
  ir::Expr items;          // host i64
  std::int64_t grain = 1;  // parts are best cut at multiples of this
  /// Runs `body`, which is the domain's or a piece of it, at the points of the items from `first` up to `last`.
  std::function<ir::Block(const ir::Block& body, const ir::Expr& first, const ir::Expr& last)> run;
};

/// Whether some points take much longer than others, so that a thread should take several parts.
bool is_uneven(const Domain& domain);

/// Without `copies`, updates stay atomic.
ir::Block run_in_parts(Draft& draft, const Domain& domain, const Walk& walk, const Copies* copies);

/// On one thread, last point first unless a scan forbids it, so that a false `parallel` shows.
ir::Block run_backwards(const Domain& domain);

/// Declares the carried variables that no pattern covers, ahead of `work`, and reports them as unchanged.
ir::Block with_unchanged_results(const ir::Nest& nest, ir::Block work);

}  // namespace loft::schedule::cpu
