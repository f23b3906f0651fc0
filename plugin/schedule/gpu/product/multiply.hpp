// The inner part of a product: a thread runs the loop's term for its points, on one chunk of operands in shared
// memory.
#pragma once

#include <optional>
#include <vector>

#include "schedule/gpu/product/panels.hpp"

namespace loft::schedule::gpu {

/// One part of `sum = sum + a * b - c * d`. All three are positions in the contraction's lists.
struct Summand {
  std::size_t accumulator = 0;
  Sides<std::size_t> operands{};
  bool subtracted = false;
};
/// Nothing unless the term only adds products of a row and a column operand to doubles.
std::optional<std::vector<Summand>> find_summands(const Contraction& contraction);

class Multiplier {
 public:
  /// Appends the declarations of the accumulators.
  Multiplier(ir::Block& block, const Domain& domain, const Contraction& contraction, const Tile& tile,
             const Layout& layout, const Placement& placement, const Panels& panels);

  /// A point of the calling thread.
  struct Point {
    Sides<ir::Expr> slots, steps;
    ir::Expr index;  // into each array of `accumulators`
  };
  /// Runs `work` for each point, with the two counters declared.
  ir::Block each_point(const std::function<ir::Block(const Point&)>& work) const;
  const std::vector<ir::ArrayRef>& accumulators() const { return accumulators_; }

  /// Runs `term` for the chunk's iterations from `first` on. `step` is that of its iteration 0.
  ir::For run_term(const ir::Block& term, const ir::Expr& half, const ir::Expr& step, const ir::Expr& first) const;
  /// Does a whole chunk with the matrix instruction.
  ir::For run_matrices(const std::vector<Summand>& summands, const ir::Expr& half) const;

 private:
  ir::Expr index_of(const ir::Expr& row, const ir::Expr& column) const;
  ir::ArrayRef read_operand(ir::Block& block, std::size_t operand, const ir::Expr& half,
                            const ir::Expr& iteration) const;
  ir::Block add_product(const Summand& summand, const std::vector<ir::ArrayRef>& values, const ir::Expr& row,
                        const ir::Expr& column) const;

  const Domain& domain_;
  const Contraction& contraction_;
  const Tile& tile_;
  const Layout& layout_;
  const Placement& placement_;
  const Panels& panels_;
  std::vector<ir::ArrayRef> accumulators_;
};

}  // namespace loft::schedule::gpu
