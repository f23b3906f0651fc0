// Vectors: native in OpenCL, vector extensions in C, and in CUDA built-in or aligned structs. A GPU compiler would
// move narrow lanes a few bytes at a time, so those travel as 32-bit words.
#include <algorithm>

#include "emit/c/expressions.hpp"
#include "emit/types.hpp"

namespace loft::emit::c {

using namespace ir;
using plan::Target;

namespace {

std::string lane_suffix(const Unit& unit, Type type, std::uint64_t lane) {
  if (unit.is(Target::OpenCl)) return ".s" + hexadecimal(lane);
  if (unit.is(Target::Cuda) && is_cuda_builtin(type)) return std::string(".") + "xyzw"[lane];
  return (unit.is(Target::Cuda) ? ".s[" : "[") + std::to_string(lane) + "]";
}

std::string packed(Unit& unit, Type type, const std::vector<std::string>& lanes) {
  const bool nested = unit.is(Target::Cuda) && !is_cuda_builtin(type);
  return fill(unit.dialect.pack, {{'T', unit.type(type)}, {'0', nested ? "{" + join(lanes) + "}" : join(lanes)}});
}

/// The type in which a vector is read and written.
Type carrier_of(const Unit& unit, Type type) {
  const bool as_words = !unit.is(Target::C) && size_of(type.scalar) < 4 && bytes_of(type) >= 8;
  return as_words ? Type(Scalar::U32, bytes_of(type) / 4) : type;
}

/// `*(float4*)&a[i]`
std::string place_of(Unit& unit, const ArrayRef& array, const Expr& index, Type type, bool read_only) {
  std::string name = unit.type(type);
  if (unit.is(Target::OpenCl) && bytes_of(type) > 16) {
    const std::string relaxed = "loft_aligned16_" + name;
    unit.define(relaxed, "typedef " + name + " __attribute__((aligned(16))) " + relaxed + ";");
    name = relaxed;
  }
  return "*(" + unit.space_of(*array) + (read_only ? "const " : "") + name + "*)&" + element_of(unit, array, index);
}

std::string reinterpreted(Unit& unit, Type to, Type from, const std::string& value) {
  if (to == from) return value;
  const std::string result = unit.type(to);
  if (unit.is(Target::OpenCl)) return "as_" + result + "(" + value + ")";
  const std::string body = "  " + result + " y;\n  memcpy(&y, &x, sizeof y);\n  return y;";
  return unit.helper(result, "loft_as_" + short_name(to), unit.type(from) + " x", body) + "(" + value + ")";
}

}  // namespace

Code lane_code(Unit& unit, const Node& lane) {
  const Expr& vector = lane.operands[0];
  return {code_of(unit, vector).at(Precedence::Primary) + lane_suffix(unit, vector->type, lane.bits),
          Precedence::Primary, storage_of(lane.type.scalar)};
}

Code pack_code(Unit& unit, const Node& pack) {
  const Scalar element = storage_of(pack.type.scalar);
  std::vector<std::string> lanes;
  for (const Expr& operand : pack.operands) {
    const Code code = code_of(unit, operand);
    // C++ allows no narrowing between braces.
    const bool as_it_is = operand->op == Op::Literal || code.held == element || !unit.is(Target::Cuda);
    lanes.push_back(as_it_is ? code.text : cast_to(unit, element, code).text);
  }
  // OpenCL fills a vector from one scalar.
  if (unit.is(Target::OpenCl) && std::ranges::count(lanes, lanes[0]) == pack.type.lanes) lanes.resize(1);
  return {packed(unit, pack.type, lanes), Precedence::Unary, pack.type.scalar};
}

Code vector_load_code(Unit& unit, const Node& load) {
  const Type carrier = carrier_of(unit, load.type);
  const std::string place = place_of(unit, load.array, load.operands[0], carrier, true);
  return {reinterpreted(unit, load.type, carrier, place),
          carrier == load.type ? Precedence::Unary : Precedence::Primary, load.type.scalar};
}

std::string vector_store(Unit& unit, const Store& store) {
  const Type type = store.value->type, carrier = carrier_of(unit, type);
  const std::string place = place_of(unit, store.array, store.index, carrier, false);
  return place + " = " + reinterpreted(unit, carrier, type, text_of(unit, store.value));
}

void supply_vector_operator(Unit& unit, const Node& node) {
  if (!unit.is(Target::Cuda)) return;
  const bool binary = node.operands.size() == 2;
  const std::string symbol = binary ? symbol_of(node.op) : node.op == Op::Neg ? "-" : "~";
  const std::string type = unit.type(node.type), element = unit.type(storage_of(node.type.scalar));
  const bool small = size_of(node.type.scalar) < 4;
  const std::string widen = node.op == Op::Mul && node.type.scalar == Scalar::U16 ? "(unsigned)" : "";
  std::vector<std::string> lanes;
  for (int k = 0; k < node.type.lanes; ++k) {
    const std::string lane = lane_suffix(unit, node.type, k);
    const std::string value = binary ? widen + "x" + lane + " " + symbol + " y" + lane : symbol + "x" + lane;
    lanes.push_back(small ? "(" + element + ")(" + value + ")" : value);
  }
  unit.helper(type, "operator" + symbol, type + " x" + (binary ? ", " + type + " y" : ""),
              "  return " + packed(unit, node.type, lanes) + ";");
}

}  // namespace loft::emit::c
