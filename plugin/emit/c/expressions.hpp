// Expressions in the C family. The IR promotes nothing and C promotes silently, so each piece of text records the
// type that C gives it, and a cast is printed only where the two would otherwise compute different values.
#pragma once

#include <string>

#include "emit/c/unit.hpp"

namespace loft::emit::c {

enum class Precedence : std::uint8_t {
  Conditional,
  Or,
  And,
  BitOr,
  BitXor,
  BitAnd,
  Comparison,
  Shift,
  Sum,
  Product,
  Unary,
  Primary,
};

struct Code {
  std::string text;
  Precedence precedence = Precedence::Primary;
  /// Its type in C: the IR's, or a narrower one with the same value.
  ir::Scalar held = ir::Scalar::I32;

  /// The text as an operand that must bind at least this tightly.
  std::string at(Precedence least) const { return precedence < least ? "(" + text + ")" : text; }
};

Code code_of(Unit& unit, const ir::Expr& expr);
/// For where C converts to the IR's type by itself, as in an assignment.
inline std::string text_of(Unit& unit, const ir::Expr& expr) { return code_of(unit, expr).text; }
/// With exactly the IR's type, as an overloaded function needs.
Code exact_code_of(Unit& unit, const ir::Expr& expr);
Code cast_to(Unit& unit, ir::Scalar type, const Code& code);
/// `a[i]`
std::string element_of(Unit& unit, const ir::ArrayRef& array, const ir::Expr& index);
/// `target = value`, or `target += x` and the like. `current` reads the target.
std::string assignment(Unit& unit, const std::string& target, const ir::Expr& current, const ir::Expr& value);
/// `+` for `Op::Add`, and so on.
std::string symbol_of(ir::Op op);

// literals.cpp
Code literal_code(Unit& unit, ir::Scalar type, std::uint64_t bits, bool as_mask = false);

// builtins.cpp
Code maths_code(Unit& unit, const ir::Expr& call);
/// `code`, hidden from the compiler if `value` may be one of the unit's negations.
Code keeping_sign(Unit& unit, const ir::Expr& value, const Code& code);
Code extreme_code(Unit& unit, const ir::Node& min_or_max);
Code bitcast_code(Unit& unit, const ir::Node& bitcast);
Code half_cast_code(Unit& unit, const ir::Node& cast);
/// `Op::Thread` to `Op::Groups`.
Code thread_code(Unit& unit, const ir::Node& node);

// vectors.cpp
Code lane_code(Unit& unit, const ir::Node& lane);
Code pack_code(Unit& unit, const ir::Node& pack);
Code vector_load_code(Unit& unit, const ir::Node& load);
std::string vector_store(Unit& unit, const ir::Store& store);
/// Defines the operator that `node` applies to vectors, if the target lacks it.
void supply_vector_operator(Unit& unit, const ir::Node& node);

// atomics.cpp
/// A call that makes the update and yields the old value.
std::string atomic_call(Unit& unit, const ir::Atomic& atomic);

}  // namespace loft::emit::c
