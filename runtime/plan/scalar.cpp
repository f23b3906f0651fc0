#include "plan/scalar.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace loft::plan {
namespace {

using Bits = std::uint64_t;

double real(Bits value) { return std::bit_cast<double>(value); }

Bits rounded(Scalar type, double value) {
  if (type == Scalar::F32) value = static_cast<float>(value);
  if (type == Scalar::F16) value = static_cast<_Float16>(value);
  return std::bit_cast<Bits>(value);
}

Bits wrapped(Scalar type, Bits value) {
  if (type == Scalar::Bool) return value & 1;
  const int spare = 64 - 8 * size_of(type);
  return is_signed(type) ? Bits(std::int64_t(value << spare) >> spare) : value << spare >> spare;
}

template <class Integer>
Bits integer_to_float(Scalar to, Integer value) {
  // Going through double would round twice.
  return rounded(to, to == Scalar::F32 ? double(static_cast<float>(value)) : static_cast<double>(value));
}

Bits convert(Scalar to, Scalar from, Bits value) {
  if (to == Scalar::Bool) return is_float(from) ? real(value) != 0 : value != 0;
  if (!is_float(from) && !is_float(to)) return wrapped(to, value);
  if (!is_float(from)) return is_signed(from) ? integer_to_float(to, std::int64_t(value)) : integer_to_float(to, value);
  const double number = real(value);
  if (is_float(to)) return rounded(to, number);
  if (!(number >= -0x1p63 && number < 0x1p64)) return 0;
  return wrapped(to, number < 0 ? Bits(std::int64_t(number)) : Bits(number));
}

Bits apply_to_floats(Op op, Scalar type, double a, double b) {
  switch (op) {
    case Op::Neg: return rounded(type, -a);
    case Op::Add: return rounded(type, a + b);
    case Op::Sub: return rounded(type, a - b);
    case Op::Mul: return rounded(type, a * b);
    case Op::Div: return rounded(type, a / b);
    case Op::Eq: return a == b;
    case Op::Ne: return a != b;
    case Op::Lt: return a < b;
    case Op::Le: return a <= b;
    default: return 0;
  }
}

template <class Integer>
Bits apply_to_integers(Op op, Integer a, Integer b) {
  const bool by_minus_one = std::is_signed_v<Integer> && b == Integer(-1);
  switch (op) {
    case Op::Neg: return -Bits(a);
    case Op::Not: return a == 0;
    case Op::BitNot: return ~Bits(a);
    case Op::Add: return Bits(a) + Bits(b);
    case Op::Sub: return Bits(a) - Bits(b);
    case Op::Mul: return Bits(a) * Bits(b);
    case Op::Div: return b == 0 || by_minus_one ? Bits(a) * Bits(b) : Bits(a / b);
    case Op::Rem: return b == 0 || by_minus_one ? 0 : a % b;
    case Op::Shl: return Bits(a) << (b & 63);
    case Op::Shr: return a >> (b & 63);
    case Op::And:
    case Op::BitAnd: return a & b;
    case Op::Or:
    case Op::BitOr: return a | b;
    case Op::BitXor: return a ^ b;
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::Eq: return a == b;
    case Op::Ne: return a != b;
    case Op::Lt: return a < b;
    case Op::Le: return a <= b;
    default: return 0;
  }
}

}  // namespace

std::string_view name_of(Scalar type) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "index", "f16", "f32", "f64"});
  return names.at(std::size_t(type));
}

std::string_view name_of(Op op) {
  static constexpr auto names = std::to_array<std::string_view>({"literal",      "cast",
                                                                 "bitcast",      "neg",
                                                                 "not",          "bit_not",
                                                                 "add",          "sub",
                                                                 "mul",          "div",
                                                                 "rem",          "shl",
                                                                 "shr",          "bit_and",
                                                                 "bit_or",       "bit_xor",
                                                                 "min",          "max",
                                                                 "eq",           "ne",
                                                                 "lt",           "le",
                                                                 "and",          "or",
                                                                 "select",       "variable",
                                                                 "load",         "math",
                                                                 "call",         "lane",
                                                                 "pack",         "thread",
                                                                 "group",        "groups",
                                                                 "root",         "read",
                                                                 "probe",        "table_address",
                                                                 "host_math",    "constant",
                                                                 "tunable",      "units",
                                                                 "is_gpu",       "max_threads",
                                                                 "shared_bytes", "has_matrix_units",
                                                                 "first",        "end",
                                                                 "disjoint",     "narrow",
                                                                 "separate",     "never_fails",
                                                                 "slice",        "counter",
                                                                 "unknown"});
  static_assert(names.size() == std::size_t(Op::Unknown) + 1);
  return names.at(std::size_t(op));
}

Bits from_storage(Scalar type, Bits stored) {
  if (type == Scalar::F16) return rounded(type, std::bit_cast<_Float16>(std::uint16_t(stored)));
  if (type == Scalar::F32) return rounded(type, std::bit_cast<float>(std::uint32_t(stored)));
  return wrapped(type, stored);
}

Bits to_storage(Scalar type, Bits value) {
  if (type == Scalar::F16) return std::bit_cast<std::uint16_t>(static_cast<_Float16>(real(value)));
  if (type == Scalar::F32) return std::bit_cast<std::uint32_t>(static_cast<float>(real(value)));
  return wrapped(integer_type(size_of(type), false), value);
}

Bits apply(Op op, Scalar result, Scalar from, Bits a, Bits b, Bits c) {
  if (op == Op::Select) return a != 0 ? b : c;
  if (op == Op::Cast) return convert(result, from, a);
  if (op == Op::Bitcast) return from_storage(result, to_storage(from, a));
  if (is_float(from)) return apply_to_floats(op, result, real(a), real(b));
  return wrapped(
      result, is_signed(from) ? apply_to_integers(op, std::int64_t(a), std::int64_t(b)) : apply_to_integers(op, a, b));
}

}  // namespace loft::plan
