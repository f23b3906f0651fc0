// Makes expressions, folding as it goes: `(i + 1) - 1` is built as `i`. Floating-point expressions fold
// only where every operand is a literal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/ir.hpp"

namespace loft::ir {

Var variable(std::string name, Type type);
Var temporary(Type type, std::string name = "t");
/// A kernel parameter that the runtime computes.
Var host_variable(std::string name, Expr definition);
/// A macro that the runtime sets to `wanted`. Kernels must also be right when it is `fallback`.
Var constant(std::string macro, Expr wanted, std::int64_t fallback);
bool is_constant(const Var& var);

Expr ref(const Var& var);
// Without these two, argument-dependent look-up would prefer `std::ref`.
inline Expr ref(Var& var) { return ref(std::as_const(var)); }
inline Expr ref(Var&& var) { return ref(std::as_const(var)); }
Expr literal(Scalar type, std::uint64_t bits);
/// The literal nearest to `value`, in an integer or floating-point type.
Expr integer(Scalar type, std::int64_t value);
Expr real(Scalar type, double value);
Expr boolean(bool value);
/// The value of an integer or boolean literal.
std::optional<std::int64_t> as_integer(const Expr& expr);
bool is_integer(const Expr& expr, std::int64_t value);

Expr unary(Op op, Expr operand);
Expr binary(Op op, Expr left, Expr right);
Expr cast(Scalar type, Expr operand);
Expr bitcast(Scalar type, Expr operand);
Expr select(Expr condition, Expr then, Expr otherwise);
Expr load(ArrayRef array, Expr index, int lanes = 1, Location at = {});
Expr math(std::string name, Scalar result, std::vector<Expr> operands);
Expr lane(Expr vector, int index);
Expr pack(std::vector<Expr> lanes);
/// Any other operation, such as `Op::Thread` or `Op::Units`.
Expr operation(Op op, Type type, std::vector<Expr> operands = {}, std::uint64_t bits = 0);
/// `expr` with other operands, folded again.
Expr rebuild(const Expr& expr, std::vector<Expr> operands);

// Expressions are shared pointers, so `==`, `<` and `!` keep their meaning for pointers.
Expr operator+(Expr left, Expr right);
Expr operator-(Expr left, Expr right);
Expr operator*(Expr left, Expr right);
Expr operator/(Expr left, Expr right);
Expr operator%(Expr left, Expr right);
Expr operator+(const Expr& left, std::int64_t right);
Expr operator-(const Expr& left, std::int64_t right);
Expr operator*(const Expr& left, std::int64_t right);
Expr operator/(const Expr& left, std::int64_t right);
Expr operator%(const Expr& left, std::int64_t right);
Expr less(Expr left, Expr right);
Expr at_most(Expr left, Expr right);
Expr equals(Expr left, Expr right);
Expr both(Expr left, Expr right);
Expr either(Expr left, Expr right);
Expr negation(Expr condition);
Expr minimum(Expr left, Expr right);
Expr maximum(Expr left, Expr right);
/// The quotient rounded up, for a dividend that is not negative.
Expr ceil_div(const Expr& dividend, const Expr& divisor);

}  // namespace loft::ir
