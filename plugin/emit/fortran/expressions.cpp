#include "emit/fortran/expressions.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>

#include "emit/fortran/forms.hpp"
#include "emit/text.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

enum class Precedence : std::uint8_t { Equivalence, Or, And, Not, Comparison, Sum, Product, Power, Primary };

struct Code {
  std::string text;
  Precedence precedence = Precedence::Primary;
  bool exact = true;  // it has the IR's kind, and not merely the value

  std::string at(Precedence least) const { return precedence < least ? "(" + text + ")" : text; }
};

struct Infix {
  const char* symbol;
  Precedence precedence;
};

Code code_of(Unit& unit, const Expr& expr);

bool fits_default_kind(std::int64_t value) {
  return -std::numeric_limits<std::int32_t>::max() <= value && value <= std::numeric_limits<std::int32_t>::max();
}

std::string kind_argument(Scalar type) { return fortran_kind(type) == "c_int" ? "" : ", " + fortran_kind(type); }

Code integer_code(Scalar type, std::uint64_t bits, bool exact) {
  const auto value = std::int64_t(plan::from_storage(signed_like(type), bits));
  const bool bare = size_of(type) == 4 || (!exact && fits_default_kind(value));
  const std::string suffix = bare ? "" : "_" + fortran_kind(type);
  const bool is_least = value == std::int64_t(~std::uint64_t{0} << (bits_of(type) - 1));
  if (is_least && (!bare || size_of(type) == 4)) return {"-huge(0" + suffix + ") - 1" + suffix, Precedence::Sum};
  return {std::to_string(value) + suffix, value < 0 ? Precedence::Sum : Precedence::Primary,
          !bare || size_of(type) == 4};
}

Code literal_code(Scalar type, std::uint64_t bits, bool exact) {
  if (type == Scalar::Bool) {
    return {std::string(bits != 0 ? ".true." : ".false.") + (exact ? "_c_bool" : ""), Precedence::Primary, exact};
  }
  if (type != Scalar::F32 && type != Scalar::F64) return integer_code(type, plan::to_storage(type, bits), exact);
  const auto value = std::bit_cast<double>(bits);
  const std::string suffix = "_" + fortran_kind(type);
  if (value == 0 || (type == Scalar::F32 ? std::isnormal(float(value)) : std::isnormal(value))) {
    return {decimal(type, value) + suffix, std::signbit(value) ? Precedence::Sum : Precedence::Primary};
  }
  return {"transfer(" + integer_code(type, plan::to_storage(type, bits), true).text + ", 0.0" + suffix + ")"};
}

Code exact_code_of(Unit& unit, const Expr& expr) {
  const Scalar type = expr->type.scalar;
  if (expr->op == Op::Literal) return literal_code(type, expr->bits, true);
  Code code = code_of(unit, expr);
  if (code.exact) return code;
  return {(type == Scalar::Bool ? "logical(" : "int(") + code.text + kind_argument(type) + ")"};
}

Code function_code(Unit& unit, const std::string& name, const std::vector<Expr>& operands) {
  std::vector<std::string> arguments;
  arguments.reserve(operands.size());
  for (const Expr& operand : operands) arguments.push_back(exact_text_of(unit, operand));
  return {name + "(" + join(arguments) + ")"};
}

Infix infix_of(Op op, Scalar operands) {
  using enum Precedence;
  const bool logical = operands == Scalar::Bool;
  switch (op) {
    case Op::Add: return {"+", Sum};
    case Op::Sub: return {"-", Sum};
    case Op::Mul: return {"*", Product};
    case Op::Div: return {"/", Product};
    case Op::Eq: return logical ? Infix{".eqv.", Equivalence} : Infix{"==", Comparison};
    case Op::Ne: return logical ? Infix{".neqv.", Equivalence} : Infix{"/=", Comparison};
    case Op::Lt: return {"<", Comparison};
    case Op::Le: return {"<=", Comparison};
    case Op::And: return {".and.", And};
    case Op::Or: return {".or.", Or};
    default: throw std::logic_error("emit: '" + std::string(name_of(op)) + "' cannot occur in a Fortran kernel");
  }
}

Code infix_code(Unit& unit, const Node& node) {
  Infix infix = infix_of(node.op, node.operands[0]->type.scalar);
  const bool mirrored = (node.op == Op::Lt || node.op == Op::Le) && node.operands[0]->op == Op::Literal;
  if (mirrored) infix.symbol = node.op == Op::Lt ? ">" : ">=";
  const Expr &first = node.operands[mirrored ? 1 : 0], &second = node.operands[mirrored ? 0 : 1];
  Code left = code_of(unit, first);
  const Code right = code_of(unit, second);
  const bool test = node.type == Scalar::Bool;
  if (!test && !left.exact && !right.exact) left = {"int(" + left.text + kind_argument(node.type.scalar) + ")"};
  return {left.at(infix.precedence) + " " + infix.symbol + " " + right.at(Precedence(int(infix.precedence) + 1)),
          infix.precedence, !test};
}

Code cast_code(Unit& unit, const Node& node) {
  const Scalar from = node.operands[0]->type.scalar, to = node.type.scalar;
  Code code = code_of(unit, node.operands[0]);
  if (fortran_kind(from) == fortran_kind(to)) return code;
  if (!is_float(from) && !is_float(to) && size_of(from) < size_of(to)) return {code.text, code.precedence, false};
  return {(is_float(to) ? "real(" : "int(") + code.text + kind_argument(to) + ")"};
}

Code maths_code(Unit& unit, const Node& node) {
  const std::vector<Expr>& operands = node.operands;
  if (node.name == "pow") {
    const std::string base = code_of(unit, operands[0]).at(Precedence::Primary);
    return {base + "**" + code_of(unit, operands[1]).at(Precedence::Primary), Precedence::Power};
  }
  if (node.name.starts_with("shift")) {
    const std::string value = exact_text_of(unit, operands[0]);
    return {node.name + "(" + value + ", " + text_of(unit, operands[1]) + ")"};
  }
  Code code = function_code(unit, node.name.starts_with("loft_") ? unit.helper_for(node) : node.name, operands);
  code.exact = node.type != Scalar::Bool;
  return code;
}

Code select_code(Unit& unit, const Node& node) {
  const std::vector<Expr>& operands = node.operands;
  const std::string then = exact_text_of(unit, operands[1]), otherwise = exact_text_of(unit, operands[2]);
  return {"merge(" + then + ", " + otherwise + ", " + text_of(unit, operands[0]) + ")"};
}

Code code_of(Unit& unit, const Expr& expr) {
  const Node& node = *expr;
  const std::vector<Expr>& operands = node.operands;
  switch (node.op) {
    case Op::Literal: return literal_code(node.type.scalar, node.bits, false);
    case Op::Variable: return {unit.names.of(node.var.get(), node.var->name)};
    case Op::Load: return {element_of(unit, node.array, operands[0], node.type.lanes)};
    case Op::Cast: return cast_code(unit, node);
    case Op::Bitcast:
      return {"transfer(" + exact_text_of(unit, operands[0]) + ", " + literal_text(node.type.scalar, 0, true) + ")"};
    case Op::Neg: return {"-" + exact_code_of(unit, operands[0]).at(Precedence::Power), Precedence::Sum};
    case Op::Not: return {".not. " + code_of(unit, operands[0]).at(Precedence::Primary), Precedence::Not, false};
    case Op::BitNot: return function_code(unit, "not", operands);
    case Op::BitAnd: return function_code(unit, "iand", operands);
    case Op::BitOr: return function_code(unit, "ior", operands);
    case Op::BitXor: return function_code(unit, "ieor", operands);
    case Op::Rem: return function_code(unit, "mod", operands);
    case Op::Min: return function_code(unit, "min", operands);
    case Op::Max: return function_code(unit, "max", operands);
    case Op::Select: return select_code(unit, node);
    case Op::Math: return maths_code(unit, node);
    case Op::Call: return function_code(unit, unit.names.of(node.function.get(), node.function->name), operands);
    case Op::Lane:
      return {text_of(unit, operands[0]) + "(" + std::to_string(node.bits + unit.style.fortran_lower_bound) + ")"};
    case Op::Pack: {
      const std::string list = function_code(unit, "", operands).text;
      return {"[" + list.substr(1, list.size() - 2) + "]"};
    }
    default: return infix_code(unit, node);
  }
}

/// `a + (b - 1)` as `a + b` and -1.
std::pair<Expr, std::int64_t> without_addend(const Expr& expr) {
  if (expr->op != Op::Add && expr->op != Op::Sub) return {expr, 0};
  const std::int64_t sign = expr->op == Op::Add ? 1 : -1;
  const Expr &left = expr->operands[0], &right = expr->operands[1];
  if (const auto value = as_integer(right)) {
    return fits_default_kind(*value) ? std::pair(left, sign * *value) : std::pair(expr, std::int64_t{0});
  }
  const bool widens = right->op == Op::Cast && right->operands[0]->type == Scalar::I32;
  const auto [base, addend] = without_addend(widens ? right->operands[0] : right);
  if (addend == 0) return {expr, 0};
  return {operation(expr->op, expr->type, {left, widens ? operation(Op::Cast, right->type, {base}) : base}),
          sign * addend};
}

}  // namespace

std::string text_of(Unit& unit, const Expr& expr) { return code_of(unit, expr).text; }

std::string exact_text_of(Unit& unit, const Expr& expr) { return exact_code_of(unit, expr).text; }

std::string literal_text(Scalar type, std::uint64_t bits, bool exact) { return literal_code(type, bits, exact).text; }

std::string offset_text_of(Unit& unit, const Expr& expr, std::int64_t offset) {
  if (const auto value = as_integer(expr)) return literal_text(Scalar::I64, std::uint64_t(*value) + offset, false);
  const auto [base, addend] = without_addend(expr);
  const std::int64_t total = offset + addend;
  if (total == 0) return text_of(unit, base);
  const Code code = code_of(unit, base);
  // A sum that the IR makes in 64 bits must not be made in 32.
  const bool widen = !code.exact && std::abs(addend) > 0 && std::abs(total) > 1;
  return code.at(Precedence::Sum) + (total < 0 ? " - " : " + ") + literal_text(Scalar::I64, std::abs(total), widen);
}

std::string element_of(Unit& unit, const ArrayRef& array, const Expr& index, int lanes) {
  const int base = unit.style.fortran_lower_bound;
  std::vector<std::string> each;
  for (const Expr& subscript : is_subscripts(index) ? index->operands : std::vector{index}) {
    const bool section = each.empty() && lanes > 1;
    each.push_back(offset_text_of(unit, subscript, base));
    if (section) each.back() += ":" + offset_text_of(unit, subscript, base + lanes - 1);
  }
  return unit.names.of(array.get(), array->name) + "(" + join(each) + ")";
}

}  // namespace loft::emit::fortran
