#include "emit/c/expressions.hpp"

#include <array>
#include <stdexcept>

#include "emit/types.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::emit::c {

using namespace ir;

namespace {

struct Infix {
  Op op;
  const char* symbol;
  Precedence precedence;
};

const Infix& infix_of(Op op) {
  using enum Precedence;
  static constexpr auto table = std::to_array<Infix>({{Op::Add, "+", Sum},
                                                      {Op::Sub, "-", Sum},
                                                      {Op::Mul, "*", Product},
                                                      {Op::Div, "/", Product},
                                                      {Op::Rem, "%", Product},
                                                      {Op::Shl, "<<", Shift},
                                                      {Op::Shr, ">>", Shift},
                                                      {Op::BitAnd, "&", BitAnd},
                                                      {Op::BitOr, "|", BitOr},
                                                      {Op::BitXor, "^", BitXor},
                                                      {Op::Eq, "==", Comparison},
                                                      {Op::Ne, "!=", Comparison},
                                                      {Op::Lt, "<", Comparison},
                                                      {Op::Le, "<=", Comparison},
                                                      {Op::And, "&&", And},
                                                      {Op::Or, "||", Or}});
  for (const Infix& entry : table) {
    if (entry.op == op) return entry;
  }
  throw std::logic_error("emit: '" + std::string(name_of(op)) + "' cannot occur in a kernel");
}

bool is_bitwise(Op op) { return op >= Op::BitAnd && op <= Op::BitXor; }
bool is_shift(Op op) { return op == Op::Shl || op == Op::Shr; }
bool is_small(Type type) { return type.lanes == 1 && size_of(type.scalar) < 4; }
Scalar promoted(Scalar type) { return size_of(type) < 4 ? Scalar::I32 : type; }
bool computes_in(const Unit& unit, Scalar type, const Code& code) {
  return unit.actual(promoted(code.held)) == unit.actual(promoted(type));
}

Code widened(Unit& unit, Scalar type, const Code& code) {
  return computes_in(unit, type, code) ? code : cast_to(unit, type, code);
}

/// Beyond what the grammar needs, brackets go where compilers warn of their absence.
std::string operand_text(const Code& operand, Op op, bool left) {
  const Precedence own = infix_of(op).precedence;
  if (left && operand.precedence == own && !is_shift(op) && !is_comparison(op)) {
    return operand.text;
  }
  const bool bit_level = is_bitwise(op) || is_comparison(op);
  if (bit_level && operand.text.starts_with('!')) return "(" + operand.text + ")";
  if (is_bitwise(op) || is_shift(op)) return operand.at(Precedence::Unary);
  if (op == Op::Or) return operand.at(Precedence::BitOr);
  return operand.at(Precedence(int(own) + 1));
}

/// `operand` without a conversion to an unsigned type, which C makes by itself beside another operand of that type.
Expr left_to_convert(Op op, const Expr& operand) {
  const Scalar type = operand->type.scalar;
  if (op > Op::Mul || operand->op != Op::Cast || (type != Scalar::U32 && type != Scalar::U64)) return operand;
  const Scalar from = operand->operands[0]->type.scalar;
  return is_integer(from) && size_of(from) <= size_of(type) ? operand->operands[0] : operand;
}

Code right_operand(Unit& unit, Op op, const Expr& operand) {
  if (operand->op != Op::Literal) return code_of(unit, operand);
  if (is_shift(op)) return literal_code(unit, Scalar::I32, operand->bits & 63);
  return literal_code(unit, operand->type.scalar, operand->bits, is_bitwise(op));
}

/// Cuts a result that C computed as an `int` back to 8 or 16 bits.
Code wrapped(Unit& unit, const Node& node, Code code) {
  const bool stays_in_range = is_bitwise(node.op) || node.op == Op::Shr || node.op == Op::Rem ||
                              (node.op == Op::Div && !is_signed(node.type.scalar));
  return is_small(node.type) && !stays_in_range ? cast_to(unit, node.type.scalar, code) : std::move(code);
}

/// Arithmetic on macros and small literals alone. It is right when `Index` has 32 bits, so it needs no more.
bool is_tile_size(const Node& node) {
  if (node.op == Op::Literal) return node.bits < (1U << 16);
  if (node.op == Op::Variable) return is_constant(node.var);
  return node.op >= Op::Add && node.op <= Op::Rem && is_tile_size(*node.operands[0]) && is_tile_size(*node.operands[1]);
}

Code arithmetic_code(Unit& unit, const Node& node) {
  const Scalar type = node.type.scalar;
  const Op op = node.op;
  Code left = code_of(unit, node.operands[0]);
  const Code right = right_operand(unit, op, left_to_convert(op, node.operands[1]));
  // Two promoted 16-bit values can overflow an int, and compilers warn of shifting a negative literal.
  const bool negative_shift = op == Op::Shl && is_signed(type) && as_integer(node.operands[0]).value_or(0) < 0;
  const bool as_unsigned = negative_shift || (op == Op::Mul && node.type == Type(Scalar::U16));
  Scalar held = promoted(type);
  if (node.type.lanes > 1) {
    supply_vector_operator(unit, node);
  } else if (as_unsigned) {
    left = cast_to(unit, unsigned_like(promoted(type)), left);
  } else if (type == Scalar::Index && is_tile_size(node)) {
    held = Scalar::I32;
  } else if (is_shift(op) || !computes_in(unit, type, right)) {
    left = widened(unit, type, left);
  }
  const Code code{operand_text(left, op, true) + " " + symbol_of(op) + " " + operand_text(right, op, false),
                  infix_of(op).precedence, held};
  return as_unsigned ? cast_to(unit, type, code) : wrapped(unit, node, code);
}

/// Makes C compare or choose between two operands in a type that holds both values.
void agree(Unit& unit, Scalar type, Code& left, const Code& right) {
  const bool same_sign = is_signed(promoted(left.held)) == is_signed(promoted(right.held));
  if (!same_sign && !computes_in(unit, type, right)) left = widened(unit, type, left);
}

Code test_code(Unit& unit, const Node& node) {
  const bool ordering = node.op == Op::Lt || node.op == Op::Le;
  const bool mirrored = ordering && node.operands[0]->op == Op::Literal;
  Code left = code_of(unit, node.operands[mirrored ? 1 : 0]);
  Code right = code_of(unit, node.operands[mirrored ? 0 : 1]);
  // The compiler makes a minimum of a comparison and an assignment.
  if (ordering && !mirrored && node.operands[1]->op != Op::Literal) {
    left = keeping_sign(unit, node.operands[0], left);
    right = keeping_sign(unit, node.operands[1], right);
  }
  if (is_comparison(node.op)) agree(unit, node.operands[0]->type.scalar, left, right);
  const std::string symbol = !mirrored ? symbol_of(node.op) : node.op == Op::Lt ? ">" : ">=";
  return {operand_text(left, node.op, true) + " " + symbol + " " + operand_text(right, node.op, false),
          infix_of(node.op).precedence};
}

Code select_code(Unit& unit, const Node& node) {
  const Scalar type = node.type.scalar;
  const Code condition = code_of(unit, node.operands[0]);
  Code then = code_of(unit, node.operands[1]);
  const Code otherwise = code_of(unit, node.operands[2]);
  if (!computes_in(unit, type, otherwise) && promoted(then.held) != promoted(otherwise.held)) {
    then = widened(unit, type, then);
  }
  const bool bitwise = condition.precedence >= Precedence::BitOr && condition.precedence <= Precedence::BitAnd;
  return {condition.at(bitwise ? Precedence::Unary : Precedence::Or) + " ? " + then.at(Precedence::Or) + " : " +
              otherwise.text,
          Precedence::Conditional, promoted(computes_in(unit, type, otherwise) ? type : then.held)};
}

Code unary_code(Unit& unit, const Node& node) {
  Code operand = code_of(unit, node.operands[0]);
  if (node.op == Op::Not) return {"!" + operand.at(Precedence::Unary), Precedence::Unary};
  if (node.type.lanes > 1) supply_vector_operator(unit, node);
  if (node.type.lanes == 1) operand = widened(unit, node.type.scalar, operand);
  const bool truth_value =
      node.operands[0]->op == Op::Cast && node.operands[0]->operands[0]->type == Type(Scalar::Bool);
  if (truth_value && node.op == Op::BitNot) operand = cast_to(unit, promoted(node.type.scalar), operand);
  const std::string text = operand.at(operand.text.starts_with('-') ? Precedence::Primary : Precedence::Unary);
  return wrapped(unit, node, {(node.op == Op::Neg ? "-" : "~") + text, Precedence::Unary, promoted(node.type.scalar)});
}

Code cast_code(Unit& unit, const Node& node) {
  const Expr& operand = node.operands[0];
  const Scalar from = operand->type.scalar, to = node.type.scalar;
  if (from == Scalar::F16 || to == Scalar::F16) return half_cast_code(unit, node);
  if (to == Scalar::Bool) return code_of(unit, operation(Op::Ne, to, {operand, integer(from, 0)}));
  const Code code = code_of(unit, operand);
  if (from == Scalar::Bool && to != Scalar::I32) return cast_to(unit, to, code);
  return keeps_value(from, to) || (size_of(to) >= 4 && computes_in(unit, to, code)) ? code : cast_to(unit, to, code);
}

Code call_code(Unit& unit, const Node& node) {
  std::vector<std::string> arguments;
  arguments.reserve(node.operands.size());
  for (const Expr& operand : node.operands) arguments.push_back(text_of(unit, operand));
  return {unit.names.of(node.function.get(), node.function->name) + "(" + join(arguments) + ")", Precedence::Primary,
          node.type.scalar};
}

Code variable_code(Unit& unit, const Var& var) {
  const Scalar type = var->type.scalar;
  Code code{unit.names.of(var.get(), var->name), Precedence::Primary, type};
  if (!is_constant(var)) return code;
  // A macro is a bare integer.
  if (is_float(type) || (size_of(type) >= 4 && !is_signed(type))) return cast_to(unit, type, code);
  return {code.text, Precedence::Primary, Scalar::I32};
}

}  // namespace

std::string symbol_of(Op op) { return infix_of(op).symbol; }

Code cast_to(Unit& unit, Scalar type, const Code& code) {
  return {"(" + unit.type(type) + ")" + code.at(Precedence::Unary), Precedence::Unary, type};
}

Code code_of(Unit& unit, const Expr& expr) {
  const Node& node = *expr;
  if (node.type.scalar == Scalar::F64) unit.type(Scalar::F64);
  switch (node.op) {
    case Op::Literal: return literal_code(unit, node.type.scalar, node.bits);
    case Op::Variable: return variable_code(unit, node.var);
    case Op::Load:
      if (node.type.lanes > 1) return vector_load_code(unit, node);
      return {element_of(unit, node.array, node.operands[0]), Precedence::Primary, storage_of(node.type.scalar)};
    case Op::Cast: return cast_code(unit, node);
    case Op::Bitcast: return bitcast_code(unit, node);
    case Op::Neg:
    case Op::Not:
    case Op::BitNot: return unary_code(unit, node);
    case Op::Min:
    case Op::Max: return extreme_code(unit, node);
    case Op::Select: return select_code(unit, node);
    case Op::Math: return maths_code(unit, expr);
    case Op::Call: return call_code(unit, node);
    case Op::Lane: return lane_code(unit, node);
    case Op::Pack: return pack_code(unit, node);
    case Op::Thread:
    case Op::Group:
    case Op::Groups: return thread_code(unit, node);
    default: break;
  }
  const bool test = infix_of(node.op).precedence <= Precedence::And || is_comparison(node.op);
  return test ? test_code(unit, node) : arithmetic_code(unit, node);
}

Code exact_code_of(Unit& unit, const Expr& expr) {
  const Code code = code_of(unit, expr);
  const Scalar type = expr->type.scalar;
  return expr->type.lanes > 1 || unit.actual(code.held) == unit.actual(type) ? code : cast_to(unit, type, code);
}

std::string element_of(Unit& unit, const ArrayRef& array, const Expr& index) {
  Code subscript = code_of(unit, index);
  if (subscript.held == Scalar::I8) subscript = cast_to(unit, Scalar::I32, subscript);
  return unit.names.of(array.get(), array->name) + "[" + subscript.text + "]";
}

std::string assignment(Unit& unit, const std::string& target, const Expr& current, const Expr& value) {
  const bool compound = value->op >= Op::Add && value->op <= Op::BitXor && same(value->operands[0], current) &&
                        !(value->type.lanes > 1 && unit.is(plan::Target::Cuda)) &&
                        !(value->op == Op::Mul && value->type == Type(Scalar::U16));
  if (!compound) return target + " = " + text_of(unit, value);
  const Op op = value->op;
  const Expr& operand = value->operands[1];
  if ((op == Op::Add || op == Op::Sub) && is_integer(operand, 1)) return symbol_of(op) + symbol_of(op) + target;
  return target + " " + symbol_of(op) + "= " + right_operand(unit, op, operand).text;
}

}  // namespace loft::emit::c
