// Reduces a subscript or a guard to what the runtime can reason about: arithmetic on host values and `Op::Counter`,
// with an `Op::Unknown` for all else. Unknowns get bounds where those follow from the code: the entries of a table,
// the most that a cursor can advance, the values that an arg-min can take.
#pragma once

#include <optional>
#include <vector>

#include "analysis/flow/flow.hpp"
#include "ir/nest.hpp"

namespace loft::analysis {

class Slicer {
 public:
  Slicer(const ir::Nest& nest, Flow& flow);

  /// The same node always gives the same pointer. A row's offset is zero.
  ir::Expr slice(const ir::Expr& node);
  /// A condition of which nothing is known.
  ir::Expr unknown_condition() { return unknown(ir::Scalar::Bool); }
  /// Whether the value of a slice has no bounds but the size of the array that it subscripts.
  bool is_open(const ir::Expr& slice) const { return open_.contains(slice); }
  /// The unknowns that stand for nodes under `roots` that are invariant from the number `first` on.
  std::vector<ir::Expr> invariant_unknowns(const std::vector<ir::Expr>& roots, int first);

 private:
  ir::Expr reduce(const ir::Expr& node);
  ir::Expr reduce_load(const ir::Expr& node);
  ir::Expr reduce_conversion(const ir::Expr& node);
  ir::Expr reduce_operands(const ir::Expr& node);
  ir::Expr stored_in_private_array(const ir::Expr& load);
  bool is_computable(const ir::Expr& node);
  ir::Expr unknown(ir::Scalar type, const ir::Expr& low = nullptr, const ir::Expr& high = nullptr);

  Flow& flow_;
  std::unordered_map<ir::Var, ir::Expr> initial_;
  NodeMap slices_;
  std::unordered_map<ir::Expr, bool> computable_;
  NodeSet open_;
  std::uint64_t serial_ = 0;
};

}  // namespace loft::analysis
