// Operations that a target has as a function or built-in variable, and helpers for those it lacks.
#include <cmath>
#include <stdexcept>

#include "emit/c/expressions.hpp"
#include "emit/maths.hpp"
#include "emit/types.hpp"
#include "ir/build.hpp"
#include "ir/matrix.hpp"
#include "ir/walk.hpp"

namespace loft::emit::c {

using namespace ir;
using plan::Target;

namespace {

Code call(Unit& unit, const std::string& name, const std::vector<Expr>& operands, Scalar result) {
  std::vector<std::string> arguments;
  arguments.reserve(operands.size());
  const bool overloaded = !name.starts_with("loft_") && !name.starts_with("__");
  for (const Expr& operand : operands) {
    arguments.push_back((overloaded ? exact_code_of(unit, operand) : code_of(unit, operand)).text);
  }
  return {name + "(" + join(arguments) + ")", Precedence::Primary, result};
}

/// Calls a helper that returns `formula` of `x`, and of `y` if there are two operands.
Code call_formula(Unit& unit, const std::string& verb, const Node& node, const std::string& formula) {
  const Scalar from = node.operands[0]->type.scalar;
  const std::string type = unit.type(from);
  const std::string name =
      unit.helper(unit.type(node.type), "loft_" + verb + "_" + short_name(from),
                  type + " x" + (node.operands.size() > 1 ? ", " + type + " y" : ""), "  return " + formula + ";");
  return call(unit, name, node.operands, node.type.scalar);
}

Code bit_count_code(Unit& unit, const Node& node) {
  const Scalar type = node.type.scalar;
  const std::string wide = size_of(type) == 8 ? "ll" : "";
  const bool leading = node.name == "clz", trailing = node.name == "ctz";
  if (unit.is(Target::OpenCl)) {
    return trailing ? call_formula(unit, "ctz", node, "popcount(~x & (x - 1))")
                    : call(unit, node.name, node.operands, type);
  }
  if (unit.is(Target::Cuda) && trailing)
    return call_formula(unit, "ctz", node, "__clz" + wide + "(__brev" + wide + "(x))");
  const std::string name = (unit.is(Target::C) ? "__builtin_" + node.name : leading ? "__clz" : "__popc") + wide;
  if (unit.is(Target::C) && (leading || trailing)) {
    return call_formula(unit, node.name, node, "x == 0 ? " + std::to_string(bits_of(type)) + " : " + name + "(x)");
  }
  return cast_to(unit, type, call(unit, name, node.operands, Scalar::I32));
}

/// Before compute capability 9.0 the instruction has half as many rows.
Code multiply_add_code(Unit& unit, const Node& node) {
  if (!unit.is(Target::Cuda)) throw std::logic_error("emit: this target has no matrix instruction");
  constexpr const char* body = R"(#if __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+d"(c.s[0]), "+d"(c.s[1]), "+d"(c.s[2]), "+d"(c.s[3]) : "d"(upper), "d"(lower), "d"(b));
#elif __CUDA_ARCH__ >= 800
  for (int k = 0; k < 4; k += 2)
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(c.s[k]), "+d"(c.s[k + 1]) : "d"(k == 0 ? upper : lower), "d"(b));
#else
  __trap();
#endif
  return c;)";
  const std::string sum = unit.type(node.type);
  const std::string name = unit.helper(sum, "loft_mma", "double upper, double lower, double b, " + sum + " c", body);
  return call(unit, name, node.operands, Scalar::F64);
}

}  // namespace

Code maths_code(Unit& unit, const Expr& expr) {
  if (expr->name == multiply_add_name) return multiply_add_code(unit, *expr);
  if (const Expr simpler = reduce_maths(expr); simpler != expr) return code_of(unit, simpler);
  const Node& node = *expr;
  const Scalar type = node.operands.at(0)->type.scalar;
  if (is_among(node.name, "popcount clz ctz")) return bit_count_code(unit, node);
  const std::string name = node.name + std::string(type == Scalar::F32 ? unit.dialect.float_suffix : "");
  if (unit.is(Target::C)) {
    // As calls, these two would keep a loop from being vectorised.
    if (node.name == "fmin") return call_formula(unit, "fmin", node, "(x < y) | (y != y) ? x : y");
    if (node.name == "fmax") return call_formula(unit, "fmax", node, "(x > y) | (y != y) ? x : y");
    if (node.name == "exp10") return call(unit, "__builtin_" + name, node.operands, type);
  }
  return call(unit, name, node.operands, node.type.scalar);
}

// A 64-bit value need only not be narrowed.
Code keeping_sign(Unit& unit, const Expr& value, const Code& code) {
  const Scalar type = value->type.scalar;
  if (unit.is(Target::C) || !is_signed(type) || !unit.negations.may_be_one(value)) return code;
  const bool is_wide = size_of(type) == 8;
  std::string hide = is_wide ? R"(  asm("" : "+l"(y));)" : R"(  asm("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(y));)";
  if (unit.is(Target::OpenCl)) hide = "#ifdef cl_nv_pragma_unroll\n" + hide + "\n#endif";
  const std::string body = "  " + unit.type(is_wide ? type : Scalar::I32) +
                           " y = x;  // or NVIDIA's min and max may lose a minus sign\n" + hide + "\n  return y;";
  const std::string name = unit.helper(unit.type(type), "loft_keep_" + short_name(type), unit.type(type) + " x", body);
  return {name + "(" + code.text + ")", Precedence::Primary, type};
}

Code extreme_code(Unit& unit, const Node& node) {
  const std::string name(name_of(node.op));
  const Scalar type = node.type.scalar;
  if (unit.is(Target::C) || type == Scalar::Bool) {
    return call_formula(unit, name, node, node.op == Op::Min ? "y < x ? y : x" : "x < y ? y : x");
  }
  const Scalar result = unit.is(Target::Cuda) && size_of(type) < 4 ? Scalar::I32 : type;
  if (!is_signed(type) || type == Scalar::Index) return call(unit, name, node.operands, result);
  std::vector<std::string> arguments;
  for (const int side : {0, 1}) {
    const Expr &operand = node.operands[side], &other = node.operands[1 - side];
    if (node.op == Op::Max && size_of(type) >= 4 && other->op == Op::Neg && same(other->operands[0], operand)) {
      return cast_to(unit, type, call(unit, "abs", {operand}, unit.is(Target::Cuda) ? type : Scalar::U64));
    }
    arguments.push_back(keeping_sign(unit, operand, exact_code_of(unit, operand)).text);
  }
  return {name + "(" + join(arguments) + ")", Precedence::Primary, result};
}

Code bitcast_code(Unit& unit, const Node& node) {
  const Expr& operand = node.operands[0];
  const Scalar from = operand->type.scalar, to = node.type.scalar;
  if (size_of(to) < 4 || is_float(from) == is_float(to)) return cast_to(unit, to, code_of(unit, operand));
  if (from == Scalar::Index) return code_of(unit, bitcast(to, cast(Scalar::I64, operand)));
  if (unit.is(Target::OpenCl)) return call(unit, "as_" + unit.type(to), node.operands, to);
  if (unit.is(Target::C)) {
    return call_formula(unit, short_name(to) + "_from", node,
                        "(union { " + unit.type(from) + " from; " + unit.type(to) + " to; }){x}.to");
  }
  const auto word = [](Scalar type) { return is_float(type) || size_of(type) == 4 ? short_name(type) : "longlong"; };
  const Code code = call(unit, "__" + word(from) + "_as_" + word(to), node.operands, to);
  return to == Scalar::U64 ? cast_to(unit, to, code) : code;
}

Code half_cast_code(Unit& unit, const Node& node) {
  const Expr& operand = node.operands[0];
  const Scalar from = operand->type.scalar, to = node.type.scalar;
  const std::string half = unit.type(Scalar::F16);
  if (from == Scalar::F16) {
    unit.helper("float", "loft_float_from_half", half + " x", unit.dialect.half_to_float);
    const Code code = call(unit, "loft_float_from_half", node.operands, Scalar::F32);
    return to == Scalar::F32 ? code : cast_to(unit, to, code);
  }
  // Any integer that a float would round is too large for a half anyway.
  const Scalar via = from == Scalar::F64 ? from : Scalar::F32;
  const std::string body =
      fill(unit.dialect.to_half, {{'n', std::to_string(bits_of(via))}, {'r', via == Scalar::F64 ? "d" : "f"}});
  return call(unit, unit.helper(half, "loft_half_from_" + short_name(via), unit.type(via) + " x", body), node.operands,
              to);
}

Code thread_code(Unit& unit, const Node& node) {
  const Dialect& dialect = unit.dialect;
  const Scalar type = node.type.scalar;
  if (unit.is(Target::C)) {
    throw std::logic_error("emit: this target has no '" + std::string(name_of(node.op)) + "'");
  }
  const std::string_view pattern = node.op == Op::Thread  ? dialect.thread
                                   : node.op == Op::Group ? dialect.group
                                                          : dialect.groups;
  const Code code{fill(pattern, {{'n', std::to_string(node.bits)}, {'x', std::string(1, char('x' + node.bits))}}),
                  Precedence::Primary, type};
  return unit.is(Target::Cuda) && type == Scalar::U32 ? code : cast_to(unit, type, code);
}

}  // namespace loft::emit::c
