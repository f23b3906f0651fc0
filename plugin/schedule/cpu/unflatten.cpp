#include "schedule/cpu/unflatten.hpp"

#include <algorithm>
#include <utility>

#include "ir/simplify.hpp"
#include "schedule/host.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::cpu {
using namespace ir;
namespace {

bool divides(const Expr& node, const Var& counter) {
  constexpr std::int64_t shortest_row = 32;
  if ((node->op != Op::Div && node->op != Op::Rem) || !plan::is_integer(node->type.scalar)) return false;
  const Expr &dividend = node->operands[0], &divisor = node->operands[1];
  const bool widens =
      dividend->op == Op::Cast && plan::size_of(node->type.scalar) > plan::size_of(counter->type.scalar);
  return (widens ? dividend->operands[0] : dividend)->var == counter && is_host(divisor) &&
         as_integer(divisor).value_or(shortest_row) >= shortest_row;
}

}  // namespace

std::optional<Unflattened> unflatten(const For& loop, const Axis& axis) {
  std::vector<Expr> divisors;
  for_each_node(loop.body, [&](const Expr& node) {
    if (divides(node, loop.counter)) divisors.push_back(as_wide(node->operands[1]));
  });
  if (divisors.empty() || contains<Atomic>(loop.body)) return std::nullopt;
  Expr least = divisors[0];
  for (const Expr& divisor : divisors) least = same(least, divisor) ? least : minimum(least, divisor);
  const Expr width = parameter("row_length", least);
  Expr condition = both(at_most(wide(0), as_wide(axis.begin)), less(wide(0), width));
  for (const Expr& divisor : divisors) condition = both(condition, equals(divisor % width, wide(0)));

  const Scalar type = loop.counter->type.scalar;
  const Expr begin = as_wide(loop.begin), end = as_wide(loop.end);
  const auto run_row = [&](const Expr& row) {
    Block block;
    const Expr start = let(block, "row_start", row * width);
    For along = loop;
    along.counter = variable("column", type);
    along.begin = let(block, "first_column", cast(type, maximum(begin - start, wide(0))));
    along.end = let(block, "end_column", cast(type, minimum(end - start, width)));
    rewrite(along.body, [&](const Expr& node) {
      if (!divides(node, loop.counter)) return node;
      const Scalar result = node->type.scalar;
      const Expr divisor = as_wide(node->operands[1]), column = cast(result, ref(along.counter));
      if (same(divisor, least)) return node->op == Op::Div ? cast(result, row) : column;
      const Expr at_start = let(block, "of_row", cast(result, binary(node->op, start, divisor)));
      return node->op == Op::Div ? at_start : at_start + column;
    });
    along.body = clone(along.body, {{loop.counter, cast(type, start) + ref(along.counter)}});
    simplify(along.body);
    block.push_back(std::move(along));
    return block;
  };
  return {{count_up("row", begin / width, ceil_div(end, width), wide(1), run_row), condition}};
}

}  // namespace loft::schedule::cpu
