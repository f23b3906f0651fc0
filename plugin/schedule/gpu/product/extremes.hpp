// Min-plus and max-plus products of floats, at twice the rate.
//
// `t < best ? t : best` takes two instructions and `fmin` one, but they differ on NaNs and signed zeros. A sum
// `a + b` is neither NaN nor -0 unless an operand is NaN, -0 or the infinity that would win. So threads look at each
// operand as they stage it, and use `fmin` until the group has seen such a value.
#pragma once

#include <optional>

#include "schedule/gpu/draft.hpp"
#include "schedule/gpu/product/contraction.hpp"

namespace loft::schedule::gpu {

class Extremes {
 public:
  /// Nothing unless the term keeps the least or greatest sum of two operands.
  static std::optional<Extremes> find(const Contraction& contraction);

  /// Appends declarations and a barrier.
  void start(ir::Block& block, Draft& draft);
  /// For each operand that the thread stages, and the first value of each of its accumulators.
  ir::Block watch(const ir::Expr& value) const;
  /// Tells the group if the thread has watched a doubtful value, which goes to this half of shared memory.
  ir::Block announce(const ir::Expr& half) const;
  /// Appends a look at what others have announced, and gives the condition under which `term` is right.
  ir::Expr is_safe(ir::Block& block, const ir::Expr& half) const;
  const ir::Block& term() const { return term_; }

 private:
  bool least_ = true;
  ir::Block term_;
  ir::Var doubt_;
  ir::ArrayRef announced_;
};

}  // namespace loft::schedule::gpu
