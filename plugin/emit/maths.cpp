#include "emit/maths.hpp"

#include <limits>

#include "emit/types.hpp"
#include "ir/build.hpp"

namespace loft::emit {

using namespace ir;

namespace {

/// The answer to a question about a number, or null if `name` asks none.
Expr predicate(const std::string& name, const Expr& x) {
  const Scalar type = x->type.scalar;
  const Expr infinity = real(type, std::numeric_limits<double>::infinity());
  if (name == "isnan") return binary(Op::Ne, x, x);
  if (name == "isinf") return equals(math("fabs", type, {x}), infinity);
  if (name == "isfinite") return less(math("fabs", type, {x}), infinity);
  if (name == "signbit") return less(bitcast(signed_like(type), x), integer(signed_like(type), 0));
  return nullptr;
}

}  // namespace

Expr reduce_maths(const Expr& call) {
  if (call->operands.empty() || !is_float(call->operands[0]->type.scalar)) return call;
  const Expr answer = predicate(call->name, call->operands[0]);
  return answer ? cast(call->type.scalar, answer) : call;
}

Expr after_atomic(Atomic::Kind kind, const Expr& old, const Expr& value, const Expr& expected) {
  const Scalar type = old->type.scalar, bits = unsigned_like(type);
  const auto number = [&](const Expr& x) { return type == Scalar::F16 ? cast(Scalar::F32, x) : x; };
  const auto combined = [&](Op op) { return cast(type, binary(op, number(old), number(value))); };
  switch (kind) {
    case Atomic::Kind::Add: return combined(Op::Add);
    case Atomic::Kind::Mul: return combined(Op::Mul);
    case Atomic::Kind::And: return combined(Op::BitAnd);
    case Atomic::Kind::Or: return combined(Op::BitOr);
    case Atomic::Kind::Xor: return combined(Op::BitXor);
    case Atomic::Kind::Min: return select(less(number(value), number(old)), value, old);
    case Atomic::Kind::Max: return select(less(number(old), number(value)), value, old);
    case Atomic::Kind::Exchange: return value;
    case Atomic::Kind::CompareExchange: return select(equals(bitcast(bits, old), bitcast(bits, expected)), value, old);
    case Atomic::Kind::Read: break;
  }
  return old;
}

}  // namespace loft::emit
