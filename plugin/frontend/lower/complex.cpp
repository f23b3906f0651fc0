#include "frontend/lower/complex.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "ir/build.hpp"

namespace loft::frontend {

using namespace ir;

namespace {

Expr call(const char* name, const Expr& x) { return math(name, x->type.scalar, {x}); }
Expr call(const char* name, const Expr& x, const Expr& y) { return math(name, x->type.scalar, {x, y}); }
Expr test(const char* name, const Expr& x) { return math(name, Scalar::Bool, {x}); }
Expr number(const Expr& like, double value) { return real(like->type.scalar, value); }
Expr is_zero(const Expr& x) { return equals(x, number(x, 0)); }
Expr minus(const Expr& x) { return unary(Op::Neg, x); }
Expr is_infinite(const Lanes& z) { return either(test("isinf", z[0]), test("isinf", z[1])); }

Lanes plain_product(const Lanes& z, const Lanes& w) { return {z[0] * w[0] - z[1] * w[1], z[0] * w[1] + z[1] * w[0]}; }
Lanes conjugate(const Lanes& z) { return {z[0], minus(z[1])}; }

/// Annex G of the C standard: an infinite operand counts by its direction, and NaN parts count as zero.
Lanes direction(const Lanes& z, Block& body) {
  Lanes parts;
  for (const Expr& x : z) {
    const Expr zero = call("copysign", number(x, 0), x);
    const Expr unit = select(test("isinf", x), call("copysign", number(x, 1), x), zero);
    const Var part = variable("part", x->type);
    body.emplace_back(Declare{part, select(is_infinite(z), unit, select(test("isnan", x), zero, x))});
    parts.push_back(ref(part));
  }
  return parts;
}

/// One part of a product or quotient whose plain formula gave NaN in both.
Function recovery(Scalar type, bool of_quotient, int part) {
  Function function{.name =
                        std::string(of_quotient ? "quotient" : "product") + (part ? "_im" : "_re") + "_at_infinity"};
  for (const char* name : {"a", "b", "c", "d"}) function.parameters.push_back(variable(name, type));
  const Lanes z{ref(function.parameters[0]), ref(function.parameters[1])};
  const Lanes w{ref(function.parameters[2]), ref(function.parameters[3])};
  const Lanes u = direction(z, function.body), v = direction(w, function.body);
  const Expr infinity = real(type, std::numeric_limits<double>::infinity());
  const Expr nan = real(type, std::numeric_limits<double>::quiet_NaN());
  if (!of_quotient) {
    const Expr overflows = either(is_infinite({z[0] * w[0], z[1] * w[1]}), is_infinite({z[0] * w[1], z[1] * w[0]}));
    function.result =
        select(either(either(is_infinite(z), is_infinite(w)), overflows), infinity * plain_product(u, v)[part], nan);
    return function;
  }
  const auto is_finite = [](const Lanes& x) { return both(test("isfinite", x[0]), test("isfinite", x[1])); };
  const Expr along = plain_product(u, conjugate(v))[part];
  function.result = select(both(is_zero(w[0]), is_zero(w[1])), call("copysign", infinity, w[0]) * z[part],
                           select(both(is_infinite(z), is_finite(w)), infinity * along,
                                  select(both(is_infinite(w), is_finite(z)), number(along, 0) * along, nan)));
  return function;
}

}  // namespace

Lanes Complex::shared(Lanes parts) {
  for (Expr& part : parts) part = context_.code.share(part);
  return parts;
}

Value Complex::operate(clang::BinaryOperatorKind op, const Value& left, const Value& right) {
  const auto parts = [&](const Value& value) {
    const auto* real_part = std::get_if<Expr>(&value);
    return shared(real_part ? Lanes{*real_part, number(*real_part, 0)} : std::get<Lanes>(value));
  };
  const bool left_is_real = std::holds_alternative<Expr>(left), right_is_real = std::holds_alternative<Expr>(right);
  const Lanes z = parts(left), w = parts(right);
  if (!plan::is_float(z[0]->type.scalar)) context_.refuse("complex integers cannot be used in a parallel loop");
  switch (op) {
    case clang::BO_Add: return Lanes{z[0] + w[0], left_is_real ? w[1] : right_is_real ? z[1] : z[1] + w[1]};
    case clang::BO_Sub: return Lanes{z[0] - w[0], left_is_real ? minus(w[1]) : right_is_real ? z[1] : z[1] - w[1]};
    case clang::BO_Mul:
      if (left_is_real) return Lanes{z[0] * w[0], z[0] * w[1]};
      return right_is_real ? Lanes{z[0] * w[0], z[1] * w[0]} : product(z, w);
    case clang::BO_Div: return right_is_real ? Lanes{z[0] / w[0], z[1] / w[0]} : quotient(z, w);
    default: {
      const Expr equal = both(equals(z[0], w[0]), equals(z[1], w[1]));
      return op == clang::BO_EQ ? equal : negation(equal);
    }
  }
}

Lanes Complex::product(const Lanes& z, const Lanes& w) {
  return plain_products ? plain_product(z, w) : recovered(shared(plain_product(z, w)), z, w, false);
}

Lanes Complex::quotient(const Lanes& z, const Lanes& w) {
  if (z[0]->type == Scalar::F32) {
    // No square of a float overflows a double.
    const auto wide = [&](const Lanes& x) { return shared({cast(Scalar::F64, x[0]), cast(Scalar::F64, x[1])}); };
    const Lanes a = wide(z), b = wide(w);
    const Expr norm = context_.code.share(b[0] * b[0] + b[1] * b[1]);
    const Lanes result{cast(Scalar::F32, (a[0] * b[0] + a[1] * b[1]) / norm),
                       cast(Scalar::F32, (a[1] * b[0] - a[0] * b[1]) / norm)};
    return recovered(shared(result), z, w, true);
  }
  // Smith's method: divide through by the larger part of the divisor.
  const Expr turned = context_.code.share(less(call("fabs", w[0]), call("fabs", w[1])));
  const Lanes a = shared({select(turned, z[1], z[0]), select(turned, z[0], z[1])});
  const Lanes b = shared({select(turned, w[1], w[0]), select(turned, w[0], w[1])});
  const Expr ratio = context_.code.share(b[1] / b[0]);
  const Expr scale = context_.code.share(b[1] * ratio + b[0]);
  const Lanes result{(a[1] * ratio + a[0]) / scale, select(turned, a[0] * ratio - a[1], a[1] - a[0] * ratio) / scale};
  return recovered(shared(result), z, w, true);
}

Lanes Complex::recovered(const Lanes& result, const Lanes& z, const Lanes& w, bool of_quotient) {
  if (context_.ast.getLangOpts().FastMath) return result;
  const Expr lost = context_.code.share(both(test("isnan", result[0]), test("isnan", result[1])));
  Lanes parts;
  for (int part = 0; part < 2; ++part) {
    const Scalar type = result[0]->type.scalar;
    auto& function = recoveries_[{type, of_quotient, part}];
    if (!function) function = std::make_shared<const Function>(recovery(type, of_quotient, part));
    const Node exact{.op = Op::Call, .type = type, .operands = {z[0], z[1], w[0], w[1]}, .function = function};
    parts.push_back(select(lost, std::make_shared<const Node>(exact), result[part]));
  }
  return parts;
}

bool Complex::is_recovery(const Function* function) const {
  return std::ranges::any_of(recoveries_, [&](const auto& entry) { return entry.second.get() == function; });
}

Lanes Complex::exponential(const Lanes& z) {
  const Expr size = context_.code.share(call("exp", z[0]));
  return {size * call("cos", z[1]), select(is_zero(z[1]), z[1], size * call("sin", z[1]))};
}

Lanes Complex::logarithm(const Lanes& z) {
  // Near the unit circle the logarithm of the rounded magnitude would have no correct digit.
  const Lanes part = shared(
      {call("fmax", call("fabs", z[0]), call("fabs", z[1])), call("fmin", call("fabs", z[0]), call("fabs", z[1]))});
  const Expr size = context_.code.share(call("hypot", z[0], z[1]));
  const Expr excess = math("fma", size->type.scalar, {part[1], part[1], (part[0] - 1) * (part[0] + 1)});
  const Expr is_near = both(less(number(size, 0.75), size), less(size, number(size, 1.5)));
  return {select(is_near, call("log1p", excess) / 2, call("log", size)), call("atan2", z[1], z[0])};
}

Lanes Complex::square_root(const Lanes& z) {
  const Expr larger = context_.code.share(call("sqrt", call("hypot", z[0], z[1]) / 2 + call("fabs", z[0]) / 2));
  const Expr smaller = context_.code.share(select(is_zero(larger), larger, call("fabs", z[1]) / (larger * 2)));
  const Expr is_left = less(z[0], number(z[0], 0));
  return {select(is_left, smaller, larger), call("copysign", select(is_left, larger, smaller), z[1])};
}

Lanes Complex::hyperbolic(llvm::StringRef name, const Lanes& z) {
  const Lanes h = shared({call("cosh", z[0]), call("sinh", z[0])}), t = shared({call("cos", z[1]), call("sin", z[1])});
  if (name == "sinh") return {h[1] * t[0], h[0] * t[1]};
  if (name == "cosh") return {h[0] * t[0], h[1] * t[1]};
  const Expr norm = context_.code.share(h[1] * h[1] + t[0] * t[0]);
  return {select(test("isinf", norm), call("copysign", number(norm, 1), z[0]), h[1] * h[0] / norm), t[1] * t[0] / norm};
}

std::optional<Value> Complex::function(llvm::StringRef name, const std::vector<Lanes>& arguments) {
  const Lanes z = shared(arguments[0]);
  if (name == "creal" || name == "cimag") return z[name == "cimag"];
  if (name == "conj") return conjugate(z);
  if (name == "cabs") return call("hypot", z[0], z[1]);
  if (name == "carg") return call("atan2", z[1], z[0]);
  if (name == "cexp") return exponential(z);
  if (name == "clog") return logarithm(z);
  if (name == "csqrt") return square_root(z);
  if (name == "cpow") return exponential(shared(product(shared(arguments[1]), shared(logarithm(z)))));
  if (name == "csinh" || name == "ccosh" || name == "ctanh") return hyperbolic(name.drop_front(), z);
  if (name != "csin" && name != "ccos" && name != "ctan") return std::nullopt;
  const Lanes turned = hyperbolic(name.drop_front().str() + "h", shared({minus(z[1]), z[0]}));
  return name == "ccos" ? turned : Lanes{turned[1], minus(turned[0])};
}

}  // namespace loft::frontend
