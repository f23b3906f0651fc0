// What lowered IR holds that other IR does not. The passes in lower/ make these forms and the printer spells them.
//
// After lowering, an unsigned type only holds bits: each operation that depends on its having no sign, or on
// wrapping, is an `Op::Math` node that names a Fortran intrinsic or, if it begins with `loft_`, a helper.
#pragma once

#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "ir/build.hpp"

namespace loft::emit::fortran {

/// A call that may take and give vectors.
inline ir::Expr call(std::string name, ir::Type result, std::vector<ir::Expr> operands) {
  return std::make_shared<const ir::Node>(
      ir::Node{.op = ir::Op::Math, .type = result, .operands = std::move(operands), .name = std::move(name)});
}
inline bool is_call(const ir::Expr& expr, const char* name) { return expr->op == ir::Op::Math && expr->name == name; }

/// The subscripts of an array of several ranks, fastest first and counted from zero.
inline ir::Expr subscripts(std::vector<ir::Expr> each) { return call("subscripts", ir::Scalar::I64, std::move(each)); }
inline bool is_subscripts(const ir::Expr& index) { return is_call(index, "subscripts"); }

/// Statements that one thread at a time may run.
inline ir::If critical(ir::Block body) { return {call("critical", ir::Scalar::Bool, {}), std::move(body)}; }
inline bool is_critical(const ir::If& branch) { return is_call(branch.condition, "critical"); }

/// The extents of a table or private array, fastest first.
inline std::vector<std::int64_t> extents_of(const ir::Array& array) {
  const std::int64_t size =
      array.space == ir::Space::Table ? std::int64_t(array.values.size()) : ir::as_integer(array.size).value();
  const std::int64_t product =
      std::accumulate(array.shape.begin(), array.shape.end(), std::int64_t{1}, std::multiplies());
  constexpr std::size_t rank_limit = 15;
  if (array.shape.empty() || array.shape.size() > rank_limit || product != size) return {size};
  return {array.shape.rbegin(), array.shape.rend()};
}

}  // namespace loft::emit::fortran
