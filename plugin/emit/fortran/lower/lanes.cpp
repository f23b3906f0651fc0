#include "emit/fortran/forms.hpp"
#include "emit/fortran/lower/passes.hpp"
#include "emit/types.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

Expr lane_of(const Expr& vector, int k) {
  if (vector->type.lanes == 1) return vector;  // the condition of a select
  if (vector->op == Op::Variable || vector->op == Op::Pack) return lane(vector, k);
  if (vector->op == Op::Load) return load(vector->array, cast(Scalar::I64, vector->operands[0]) + k, 1, vector->at);
  std::vector<Expr> operands = vector->operands;
  for (Expr& operand : operands) operand = lane_of(operand, k);
  return rebuild(vector, std::move(operands));
}

Expr lane_by_lane(const Expr& vector) {
  std::vector<Expr> lanes(vector->type.lanes);
  for (int k = 0; k < vector->type.lanes; ++k) lanes[k] = lane_of(vector, k);
  return pack(std::move(lanes));
}

}  // namespace

void lower_lanes(Block& body) {
  transform(body, [](const Expr& node) {
    if (node->op == Op::Lane) return lane_of(node->operands[0], int(node->bits));
    // The lanes might run from one row of the table into the next.
    const bool from_table = node->op == Op::Load && node->array->space == Space::Table;
    return from_table && node->type.lanes > 1 && extents_of(*node->array).size() > 1 ? lane_by_lane(node) : node;
  });
}

}  // namespace loft::emit::fortran
