// The procedures that supply what Fortran lacks. Any function of <cmath> not written here is bound to the C library.
#include <array>

#include "emit/fortran/unit.hpp"
#include "emit/text.hpp"

namespace loft::emit::fortran {

using ir::Scalar;

namespace {

/// Elemental functions of `x` and `y` with result `r`. `$k` is the operands' kind, `$r` the result's, `$w` an integer
/// kind twice as wide, and `$x` and `$y` are the operands' values in that kind.
constexpr std::pair<std::string_view, std::string_view> bodies[] = {
    {"neg", "  r = int(-int(x, $w), $k)"},
    {"add", "  r = int(int(x, $w) + y, $k)"},
    {"sub", "  r = int(int(x, $w) - y, $k)"},
    {"mul", "  r = int(int(x, $w) * y, $k)"},
    {"div", "  r = int($x / $y, $k)"},
    {"rem", "  r = int(mod($x, $y), $k)"},
    {"min", "  r = merge(y, x, blt(y, x))"},
    {"max", "  r = merge(y, x, blt(x, y))"},
    {"div_ulong", R"(  r = 0
  if (y > 0) r = shiftl(shiftr(x, 1) / y, 1)
  if (bge(int(x - int(r, $w) * y, $k), y)) r = ior(r, 1_$k))"},
    {"rem_ulong", R"(  r = x
  if (y > 0) r = int(x - int(shiftl(shiftr(x, 1) / y, 1), $w) * y, $k)
  if (bge(r, y)) r = int(int(r, $w) - y, $k))"},
    {"fmin", "  r = merge(x, y, x < y .or. y /= y)"},
    {"fmax", "  r = merge(x, y, x > y .or. y /= y)"},
    {"floor", "  r = aint(x)\n  r = merge(r - 1, r, r > x)"},
    {"ceil", "  r = aint(x)\n  r = merge(r + 1, r, r < x)"},
    {"float_from", "  r = merge(real(x, $r), 2 * real(ior(shiftr(x, 1), iand(x, 1_$k)), $r), x >= 0)"},
    {"double_from", "  r = merge(real(x, $r), 2 * real(ior(shiftr(x, 1), iand(x, 1_$k)), $r), x >= 0)"},
    {"ulong_from", R"(  if (x < 2.0_$k**63) then
    r = int(x, $r)
  else
    r = ior(int(x - 2.0_$k**63, $r), shiftl(1_$r, 63))
  end if)"},
    {"float_from_half", R"(  integer(c_int) :: bits
  bits = iand(int(x), 32767)
  if (bits < 1024) then
    r = real(bits, $r) * 2.0_$r**(-24)
  else
    r = transfer(shiftl(bits + 1024 * merge(224, 112, bits >= 31744), 13), r)
  end if
  if (x < 0) r = -r)"},
    {"half_from", R"(  integer(c_int) :: power, bits
  if (abs(x) < 65520) then
    power = max(int(shiftr(transfer(abs(x), 0_c_int64_t), 52)) - 1023, -14)
    bits = 1024 * (power + 14) + int((abs(x) * 2.0_$k**(10 - power) + 2.0_$k**52) - 2.0_$k**52)
  else
    bits = merge(32256, 31744, x /= x)
  end if
  r = int(merge(bits - 32768, bits, transfer(x, 0_c_int64_t) < 0), $r))"},
};

std::string_view body_named(std::string_view name) {
  for (const auto& [key, body] : bodies) {
    if (key == name) return body;
  }
  return {};
}

std::string wider_kind(Scalar type) {
  return size_of(type) == 8 ? "loft_wide" : fortran_kind(size_of(type) == 4 ? Scalar::I64 : Scalar::I32);
}

std::string widened(const std::string& name, Scalar type) {
  const std::string kind = wider_kind(type);
  std::string value = "int(" + name + ", " + kind + ")";
  if (is_signed(type) || size_of(type) == 8) return value;
  return "iand(" + value + ", " + std::to_string((std::int64_t{1} << bits_of(type)) - 1) + "_" + kind + ")";
}

std::vector<std::string> dummies_of(const ir::Node& call) {
  std::vector<std::string> dummies = {"x", "y", "z"};
  dummies.resize(call.operands.size());
  return dummies;
}

void bind_to_c(Lines& out, const std::string& name, const std::string& function, const ir::Node& call) {
  const std::vector<std::string> dummies = dummies_of(call);
  const std::string symbol = function + (call.operands[0]->type == Scalar::F32 ? "f" : "");
  out.open("pure " + type_of(call.type) + " function " + name + "(" + join(dummies) + ") bind(C, name=\"" + symbol +
           "\")");
  out.statement("import");
  for (std::size_t k = 0; k < dummies.size(); ++k)
    out.statement(type_of(call.operands[k]->type) + ", value :: " + dummies[k]);
  out.close("end function");
}

}  // namespace

std::string Unit::helper_for(const ir::Node& call) {
  const Scalar type = call.operands.at(0)->type.scalar;
  const std::string verb = call.name.substr(std::string_view("loft_").size()), special = verb + "_" + short_name(type);
  std::string name = "loft_" + special;
  if (!defined.insert(name).second) return name;
  const std::string_view pattern = body_named(special).empty() ? body_named(verb) : body_named(special);
  if (pattern.empty()) {
    bind_to_c(interfaces, name, verb, call);
    return name;
  }
  const std::string body = fill(pattern, {{'k', fortran_kind(type)},
                                          {'r', fortran_kind(call.type.scalar)},
                                          {'w', wider_kind(type)},
                                          {'x', widened("x", type)},
                                          {'y', widened("y", type)}});
  needs_wide_kind |= body.find("loft_wide") != std::string::npos;
  const std::string dummies = join(dummies_of(call));
  helpers.gap();
  helpers.statements("elemental " + type_of(call.type) + " function " + name + "(" + dummies + ") result(r)\n  " +
                     type_of(type) + ", value :: " + dummies + "\n" + body + "\nend function");
  return name;
}

}  // namespace loft::emit::fortran
