// Literals that read back bit for bit.
#include <cmath>
#include <limits>

#include "emit/c/expressions.hpp"
#include "emit/types.hpp"

namespace loft::emit::c {

using ir::Scalar;

namespace {

Code real_code(Unit& unit, Scalar type, double value) {
  unit.type(type);
  if (std::isfinite(value)) {
    return {decimal(type, value) + (type == Scalar::F32 ? "f" : ""),
            std::signbit(value) ? Precedence::Unary : Precedence::Primary, type};
  }
  Code code{std::string(std::isnan(value) ? unit.dialect.nan : unit.dialect.infinity), Precedence::Primary, type};
  if (type == Scalar::F64) code = cast_to(unit, type, code);
  return std::signbit(value) ? Code{"-" + code.text, Precedence::Unary, type} : code;
}

Code signed_code(Unit& unit, Scalar type, std::int64_t value, bool as_mask) {
  using Int = std::numeric_limits<std::int32_t>;
  const bool wide = value < Int::min() || value > Int::max();
  const std::string suffix(wide ? unit.dialect.long_suffix : "");
  const Scalar held = !wide ? Scalar::I32 : type == Scalar::Index ? type : Scalar::I64;
  if (value == Int::min() || value == std::numeric_limits<std::int64_t>::min()) {
    return {std::to_string(value + 1) + suffix + " - 1", Precedence::Sum, held};
  }
  if (value < 0) return {std::to_string(value) + suffix, Precedence::Unary, held};
  return {(as_mask ? "0x" + hexadecimal(value) : std::to_string(value)) + suffix, Precedence::Primary, held};
}

}  // namespace

Code literal_code(Unit& unit, Scalar type, std::uint64_t bits, bool as_mask) {
  if (type == Scalar::Bool) return {bits != 0 ? "true" : "false", Precedence::Primary, Scalar::I32};
  if (type == Scalar::F16) return signed_code(unit, type, std::int64_t(plan::to_storage(type, bits)), true);
  if (is_float(type)) return real_code(unit, type, std::bit_cast<double>(bits));
  as_mask = as_mask && bits > 15;
  if (is_signed(type) || size_of(type) < 4) return signed_code(unit, type, std::int64_t(bits), as_mask);
  const bool wide = bits > std::numeric_limits<std::uint32_t>::max();
  const std::string suffix = wide ? "U" + std::string(unit.dialect.long_suffix) : "u";
  return {(as_mask ? "0x" + hexadecimal(bits) : std::to_string(bits)) + suffix, Precedence::Primary,
          wide ? Scalar::U64 : Scalar::U32};
}

}  // namespace loft::emit::c
