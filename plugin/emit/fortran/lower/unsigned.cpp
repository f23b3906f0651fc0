// Fortran's integers are signed and must not overflow. What wraps in C++ becomes a helper that computes in a wider
// kind, which compilers reduce to the one instruction, and what has no sign uses the bit intrinsics.
#include "emit/fortran/forms.hpp"
#include "emit/fortran/lower/passes.hpp"
#include "emit/types.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

Expr shift(const Expr& node) {
  const Scalar type = node->type.scalar;
  const char* name = node->op == Op::Shl ? "shiftl" : is_signed(type) ? "shifta" : "shiftr";
  const Expr& count = node->operands[1];
  const bool literal = count->op == Op::Literal;  // one out of range would not compile
  return call(name, node->type,
              {node->operands[0], literal ? integer(Scalar::I32, count->bits % bits_of(type)) : count});
}

Expr division_by_power_of_two(const Expr& node) {
  const Expr &dividend = node->operands[0], &divisor = node->operands[1];
  if (node->op == Op::Rem) return binary(Op::BitAnd, dividend, divisor - 1);
  return call("shiftr", node->type, {dividend, integer(Scalar::I32, std::countr_zero(divisor->bits))});
}

Expr lowered(const Expr& node) {
  if (!plan::is_arithmetic(node->op)) return node;
  const Scalar type = node->operands[0]->type.scalar;
  if (!is_integer(type)) return node;
  if (node->op == Op::Shl || node->op == Op::Shr) return shift(node);
  const auto helper = [&] { return call("loft_" + std::string(name_of(node->op)), node->type, node->operands); };
  const bool has_sign = is_signed(type), wraps = !has_sign || size_of(type) < 4;
  const Expr& second = node->operands.back();
  switch (node->op) {
    case Op::Neg:
    case Op::Add:
    case Op::Sub:
    case Op::Mul: return wraps ? helper() : node;
    case Op::Div:
    case Op::Rem:
      if (!has_sign && second->op == Op::Literal && std::has_single_bit(second->bits))
        return division_by_power_of_two(node);
      return wraps ? helper() : node;
    case Op::Min:
    case Op::Max: return has_sign ? node : helper();
    case Op::Lt:
    case Op::Le: return has_sign ? node : call(node->op == Op::Lt ? "blt" : "ble", Scalar::Bool, node->operands);
    default: return node;
  }
}

}  // namespace

void lower_unsigned(Block& body) { transform(body, lowered); }

}  // namespace loft::emit::fortran
