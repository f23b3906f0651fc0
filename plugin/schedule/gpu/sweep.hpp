// The outer shape of most kernels: work items are numbered, and groups step through the numbers.
//
// An item is one point, or a batch or tile of them. Without reductions each group takes one step. With them, few
// groups take many, so that few partial results are left to combine.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "schedule/gpu/bins.hpp"
#include "schedule/gpu/results.hpp"

namespace loft::schedule::gpu {

/// An item's number has digits in a mixed radix, the fastest first. Each moves the item along one axis.
struct Digit {
  std::size_t axis = 0;
  ir::Expr radix;   // host i64
  ir::Expr weight;  // steps along the axis: a literal or constant
};
/// One digit for each axis of `order`, with the weight that `extent` gives for the axis.
std::vector<Digit> digits_of(const Domain& domain, const std::vector<std::size_t>& order,
                             const std::function<ir::Expr(std::size_t)>& extent = nullptr);
std::vector<std::size_t> serial_order(const Domain& domain);
/// How many items there are, as a host i64.
ir::Expr count_items(const std::vector<Digit>& digits);
/// For each axis, the steps to the item's first point.
std::vector<ir::Expr> unravel(const Domain& domain, const std::vector<Digit>& digits, const ir::Expr& item);
/// A copy of `body` at the point that lies these steps along the axes.
ir::Block at_point(const Domain& domain, const std::vector<ir::Expr>& steps, const ir::Block& body);

/// The loop with its test at the end. Use it around barriers: PoCL miscompiles those that it thinks may be skipped.
ir::Block at_least_once(ir::For loop);

class Sweep {
 public:
  /// See `Results::track` for `in_order`. Small arrays are privatised if `privatise`.
  Sweep(Draft& draft, const Domain& domain, bool in_order, bool privatise = true);

  /// The work of one point, which schedules use in place of the domain's body.
  const ir::Block& body() const { return body_; }

  using Work = std::function<ir::Block(const ir::Expr&)>;
  /// Adds the kernels in which each thread takes an item at a time. `work` is given its number.
  void by_threads(const ir::Expr& items, const Work& work);
  /// Adds the kernels in which each group takes `width` items at a time, a literal or constant. `work` is given the
  /// number of the first, and may have barriers.
  void by_groups(const ir::Expr& items, const ir::Expr& width, const Work& work);

 private:
  void add_kernels(const std::string& name, const ir::Expr& items, const ir::Expr& width, const ir::Expr& offset,
                   const Work& work);

  Draft& draft_;
  Results results_;
  ir::Block body_;
  Bins bins_;
};

}  // namespace loft::schedule::gpu
