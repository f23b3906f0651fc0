#include "emit/maths.hpp"

#include <cmath>
#include <limits>

#include "emit/text.hpp"
#include "emit/types.hpp"
#include "ir/build.hpp"

namespace loft::emit {

using namespace ir;

namespace {

Expr call_on(const char* name, const Expr& x) { return math(name, x->type.scalar, {x}); }
Expr is_nan(const Expr& x) { return binary(Op::Ne, x, x); }

/// The answer to a question about one or two numbers, or null if `name` asks none.
Expr predicate(const std::string& name, const Expr& x, const Expr& y) {
  const Scalar type = x->type.scalar;
  const Expr infinity = real(type, std::numeric_limits<double>::infinity());
  const Expr least_normal =
      real(type, type == Scalar::F32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min());
  if (name == "isnan") return is_nan(x);
  if (name == "isinf") return equals(call_on("fabs", x), infinity);
  if (name == "isfinite") return less(call_on("fabs", x), infinity);
  if (name == "isnormal") return both(at_most(least_normal, call_on("fabs", x)), predicate("isfinite", x, y));
  if (name == "signbit") return less(bitcast(signed_like(type), x), integer(signed_like(type), 0));
  if (name == "isless") return less(x, y);
  if (name == "isgreater") return less(y, x);
  if (name == "islessequal") return at_most(x, y);
  if (name == "isgreaterequal") return at_most(y, x);
  if (name == "islessgreater") return either(less(x, y), less(y, x));
  if (name == "isunordered") return either(is_nan(x), is_nan(y));
  return nullptr;
}

Expr category(const Expr& x) {
  const auto code = [](int value) { return integer(Scalar::I32, value); };
  const Expr small = select(equals(x, real(x->type.scalar, 0)), code(FP_ZERO), code(FP_SUBNORMAL));
  const Expr finite = select(predicate("isnormal", x, x), code(FP_NORMAL), small);
  return select(is_nan(x), code(FP_NAN), select(predicate("isinf", x, x), code(FP_INFINITE), finite));
}

Expr scaled(const Expr& x, const Expr& exponent) {
  const Scalar type = exponent->type.scalar;
  constexpr int beyond_any_range = 1 << 14;
  const Expr bounded = size_of(type) <= 4 ? exponent
                                          : minimum(maximum(exponent, integer(type, -beyond_any_range)),
                                                    integer(type, beyond_any_range));
  return math("ldexp", x->type.scalar, {x, cast(Scalar::I32, bounded)});
}

}  // namespace

Expr reduce_maths(const Expr& call) {
  const std::string& name = call->name;
  if (call->operands.empty() || !is_float(call->operands[0]->type.scalar)) return call;
  const Scalar result = call->type.scalar;
  const Expr &x = call->operands.front(), &y = call->operands.back();
  if (name.starts_with("is") || name == "signbit") {
    if (const Expr answer = predicate(name, x, y)) return cast(result, answer);
  }
  if (name == "fpclassify") return cast(result, category(x));
  if (name == "abs") return call_on("fabs", x);
  if (name == "nearbyint") return call_on("rint", x);
  if (is_among(name, "lrint llrint")) return cast(result, call_on("rint", x));
  if (is_among(name, "lround llround")) return cast(result, call_on("round", x));
  if (is_among(name, "scalbn scalbln")) return scaled(x, y);
  return call;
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
