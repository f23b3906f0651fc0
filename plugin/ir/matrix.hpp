// The fp64 matrix instruction of NVIDIA's GPUs, for CUDA variants under `Op::HasMatrixUnits`.
//
// A warp adds the product of a 16 x 4 and a 4 x 8 matrix to a 16 x 8 one. All 32 lanes must take part. With
// g = lane / 4 and t = lane % 4, a lane holds:
//
//   of the left matrix   (g, t) and (g + 8, t)
//   of the right matrix  (t, g)
//   of the sum           (g, 2t), (g, 2t + 1), (g + 8, 2t) and (g + 8, 2t + 1)
#pragma once

#include <utility>

#include "ir/ir.hpp"

namespace loft::ir {

/// The name of its `Op::Math` node.
constexpr const char* multiply_add_name = "mma";

/// `sum` and the result are vectors of four doubles.
inline Expr multiply_add(Expr upper, Expr lower, Expr right, Expr sum) {
  const Type type = sum->type;
  std::vector<Expr> operands{std::move(upper), std::move(lower), std::move(right), std::move(sum)};
  return std::make_shared<const Node>(
      Node{.op = Op::Math, .type = type, .operands = std::move(operands), .name = multiply_add_name});
}

}  // namespace loft::ir
