// A tile reaches past the points that the loop has. These keep the extra work from faulting.
#pragma once

#include "ir/ir.hpp"

namespace loft::schedule {

/// Whether the operation ends, and cannot fault, whatever values its operands have. Its operands are not looked at.
bool is_total(const ir::Expr& node);

/// Whether `Reach` can guard the loads from this array.
bool has_known_reach(const ir::ArrayRef& array);

/// The elements of an array from the first that the loop can reach to the last, all of which the device has.
class Reach {
 public:
  explicit Reach(const ir::ArrayRef& array);
  /// `index` has type `Index`.
  ir::Expr holds(const ir::Expr& index) const;
  /// Host: no aligned vector of this many lanes is partly inside.
  ir::Expr is_aligned(int lanes) const;
  /// The load, or zero if it lies outside.
  ir::Expr load(const ir::Expr& index, int lanes = 1) const;

  const ir::ArrayRef array;
  const ir::Expr first, end;  // host i64
};

/// Host: the address of this element, an i64, is a multiple of the size of a vector.
ir::Expr is_aligned_at(const ir::ArrayRef& array, const ir::Expr& element, int lanes);

}  // namespace loft::schedule
