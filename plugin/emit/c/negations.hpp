// Finds the integers that a kernel compiler may reduce to `-x`, once it has unrolled loops and folded constants.
//
// For capabilities 9.0 and 10.0, NVIDIA's assembler turns `max(max(a, -b), c)` of 32-bit integers into one instruction
// and loses the minus sign; likewise for `min`. So the printer hides such operands from it.
#pragma once

#include <unordered_set>

#include "ir/ir.hpp"

namespace loft::emit::c {

class Negations {
 public:
  Negations() = default;
  explicit Negations(const ir::Block& body, const std::vector<ir::Var>& parameters = {});

  bool may_be_one(const ir::Expr& value) const;

 private:
  bool may_be_constant(const ir::Expr& value) const;

  std::unordered_set<const void*> constant_, negated_;  // variables and arrays that may hold such a value
};

}  // namespace loft::emit::c
