#include "frontend/lower/maths.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "frontend/memory/pieces.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"
#include "plan/maths.hpp"

namespace loft::frontend {

using namespace ir;
using llvm::StringRef;

namespace {

constexpr auto real_functions = std::to_array<StringRef>(
    {"acos",     "acosh", "asin",      "asinh", "atan", "atan2", "atanh", "cbrt",   "ceil",
     "copysign", "cos",   "cosh",      "erf",   "erfc", "exp",   "exp2",  "exp10",  "expm1",
     "fabs",     "fdim",  "floor",     "fma",   "fmax", "fmin",  "fmod",  "hypot",  "ldexp",
     "lgamma",   "log",   "log10",     "log1p", "log2", "logb",  "pow",   "rint",   "remainder",
     "round",    "sin",   "nextafter", "sinh",  "sqrt", "tan",   "tanh",  "tgamma", "trunc"});

Expr is_nan(const Expr& x) { return math("isnan", Scalar::Bool, {x}); }

Expr is_normal_or_infinite(const Expr& x) {
  const Scalar type = x->type.scalar;
  const double least = type == Scalar::F32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  return at_most(real(type, least), math("fabs", type, {x}));
}

Expr classification(StringRef name, const std::vector<Expr>& arguments) {
  const Expr &x = arguments.front(), &y = arguments.back();
  if (name == "isnan" || name == "isinf" || name == "isfinite" || name == "signbit") {
    return math(name.str(), Scalar::Bool, {x});
  }
  if (name == "isinf_sign") {
    const Expr sign = select(classification("signbit", {x}), integer(Scalar::I32, -1), integer(Scalar::I32, 1));
    return select(classification("isinf", {x}), sign, integer(Scalar::I32, 0));
  }
  if (name == "isnormal") return both(is_normal_or_infinite(x), classification("isfinite", {x}));
  if (name == "isless") return less(x, y);
  if (name == "isgreater") return less(y, x);
  if (name == "islessequal") return at_most(x, y);
  if (name == "isgreaterequal") return at_most(y, x);
  if (name == "islessgreater") return either(less(x, y), less(y, x));
  if (name == "isunordered") return either(is_nan(x), is_nan(y));
  return nullptr;
}

Expr real_function(StringRef name, const std::vector<Expr>& arguments) {
  const Expr &x = arguments.front(), &y = arguments.back();
  const Scalar type = x->type.scalar;
  // The host's compiler squares by multiplying, which a device's `pow` need not match.
  if (name == "pow" && y->op == Op::Literal && y->bits == real(type, 2)->bits) return x * x;
  if (llvm::is_contained(real_functions, name)) return math(name.str(), type, arguments);
  if (name == "nearbyint" || name == "lrint" || name == "llrint") return math("rint", type, {x});
  if (name == "lround" || name == "llround") return math("round", type, {x});
  if (name == "ilogb") {
    const Expr least = integer(Scalar::I32, std::numeric_limits<int>::min());
    const Expr exponent = select(classification("isinf", {x}), integer(Scalar::I32, std::numeric_limits<int>::max()),
                                 cast(Scalar::I32, math("logb", type, {x})));
    return select(either(is_nan(x), equals(x, integer(type, 0))), least, exponent);
  }
  if (name == "scalbn" || name == "scalbln") {
    const Expr limit = integer(y->type.scalar, 1 << 16);
    return math("ldexp", type, {x, cast(Scalar::I32, maximum(minimum(y, limit), unary(Op::Neg, limit)))});
  }
  return classification(name, arguments);
}

Expr count_bits(const char* name, const Expr& x) {
  const int size = plan::size_of(x->type.scalar);
  const Scalar word = unsigned_type(std::max(4, size));
  const Expr count = cast(Scalar::I32, math(name, word, {cast(word, cast(unsigned_type(size), x))}));
  return StringRef(name) == "clz" ? count - 8 * (plan::size_of(word) - size) : count;
}

Expr integer_function(StringRef name, const std::vector<Expr>& arguments) {
  const Expr &x = arguments.front(), &y = arguments.back();
  const Scalar type = x->type.scalar;
  const int size = plan::size_of(type);
  const Expr zero = integer(type, 0);
  if (name == "abs" || name == "labs" || name == "llabs") return maximum(x, unary(Op::Neg, x));
  if (name.starts_with("popcount")) return count_bits("popcount", x);
  if (name.starts_with("parity")) return count_bits("popcount", x) % 2;
  if (name.starts_with("ffs")) return select(equals(x, zero), integer(Scalar::I32, 0), count_bits("ctz", x) + 1);
  if (name.starts_with("clz") || name.starts_with("ctz")) {
    const Expr count = count_bits(name.starts_with("clz") ? "clz" : "ctz", x);
    return arguments.size() == 2 ? select(equals(x, zero), y, count) : count;
  }
  if (name.starts_with("bswap")) {
    std::vector<Piece> bytes;
    bytes.reserve(size);
    for (int k = 0; k < size; ++k) bytes.push_back({size - 1 - k, extract({{0, x}}, k, Scalar::U8)});
    return extract(bytes, 0, type);
  }
  if (name.starts_with("rotateleft") || name.starts_with("rotateright")) {
    const Expr turn = name.starts_with("rotateleft") ? y : unary(Op::Neg, y), mask = integer(type, 8 * size - 1);
    return binary(Op::BitOr, binary(Op::Shl, x, binary(Op::BitAnd, turn, mask)),
                  binary(Op::Shr, x, binary(Op::BitAnd, unary(Op::Neg, turn), mask)));
  }
  return nullptr;
}

}  // namespace

StringRef without_suffix(StringRef name, Scalar argument) {
  const bool ends_in_f = name == "isinf" || name == "erf" || name == "modf";
  return argument == Scalar::F32 && name.ends_with("f") && !ends_in_f ? name.drop_back() : name;
}

Expr computed_on_host(Context& context, const Expr& expr) {
  return rewrite(expr, [&](const Expr& node) {
    const auto function = node->op == Op::Math ? plan::find_host_function(node->name) : std::nullopt;
    if (!function || !std::ranges::all_of(node->operands, is_host)) return node;
    return context.host_value(node->name, operation(Op::HostMath, node->type, node->operands, *function));
  });
}

std::optional<Checked> checked_arithmetic(StringRef name, const Expr& x, const Expr& y, Scalar type) {
  const Op op = name.starts_with("add") ? Op::Add : name.starts_with("sub") ? Op::Sub : Op::Mul;
  const bool is_signed = plan::is_signed(type);
  const Scalar bits = unsigned_type(plan::size_of(type));
  const Expr result = cast(type, binary(op, cast(bits, x), cast(bits, y))), zero = integer(type, 0);
  const auto is_narrow = [](Scalar one) { return plan::size_of(one) < 4 || one == Scalar::I32; };
  if (is_narrow(x->type.scalar) && is_narrow(y->type.scalar) && type != Scalar::U64) {
    return {
        {result, binary(Op::Ne, cast(Scalar::I64, result), binary(op, cast(Scalar::I64, x), cast(Scalar::I64, y)))}};
  }
  if (x->type != type || y->type != type) return std::nullopt;
  if (op != Op::Mul) {
    const Expr moved_back = op == Op::Add ? less(result, x) : less(x, result);
    return {{result, binary(Op::Ne, moved_back, less(y, zero))}};
  }
  const Expr differs = both(binary(Op::Ne, y, zero), binary(Op::Ne, result / y, x));
  if (!is_signed) return {{result, differs}};
  return {{result, select(equals(y, integer(type, -1)), both(less(x, zero), less(result, zero)), differs)}};
}

Expr maths_function(StringRef name, const std::vector<Expr>& arguments) {
  if (arguments.empty()) return nullptr;
  if (name == "fpclassify") {
    const Expr& x = arguments[5];
    const Expr small = select(equals(x, integer(x->type.scalar, 0)), arguments[4], arguments[3]);
    return select(
        is_nan(x), arguments[0],
        select(classification("isinf", {x}), arguments[1], select(is_normal_or_infinite(x), arguments[2], small)));
  }
  const Scalar type = arguments[0]->type.scalar;
  return plan::is_float(type) ? real_function(without_suffix(name, type), arguments)
                              : integer_function(name, arguments);
}

}  // namespace loft::frontend
