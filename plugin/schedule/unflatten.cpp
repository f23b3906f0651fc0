#include "schedule/unflatten.hpp"

#include <algorithm>
#include <utility>

#include "ir/simplify.hpp"
#include "schedule/host.hpp"
#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
namespace {

constexpr std::int64_t shortest_row = 16;

bool divides(const Expr& node, const Var& counter) {
  if ((node->op != Op::Div && node->op != Op::Rem) || !plan::is_integer(node->type.scalar)) return false;
  const Expr &dividend = node->operands[0], &divisor = node->operands[1];
  const bool widens =
      dividend->op == Op::Cast && plan::size_of(node->type.scalar) > plan::size_of(counter->type.scalar);
  return (widens ? dividend->operands[0] : dividend)->var == counter && is_host(divisor) &&
         as_integer(divisor).value_or(shortest_row) >= shortest_row;
}

/// Whether `product` is written as a multiple of `factor`, as `n * m` is of `n`.
bool is_factor(const Expr& factor, const Expr& product) {
  const Expr& atom = factor->op == Op::Cast ? factor->operands[0] : factor;
  const auto slope = analysis::polynomial_of(product).slope(atom, [](const Expr&) { return false; });
  return slope && !slope->is_zero();
}

/// Rows as long as the least of the counter's divisors, of which the others must be multiples.
struct Cut {
  Var counter;
  Expr least, width;  // host i64: as the program has it, and as a parameter
  Expr condition;

  /// `body` in terms of a row and a column, both of the counter's type.
  Block apply(Block body, const Expr& row, const Expr& column) const {
    rewrite(body, [&](const Expr& node) {
      if (!divides(node, counter)) return node;
      const Scalar type = node->type.scalar;
      const Expr divisor = as_wide(node->operands[1]);
      if (same(divisor, least)) return cast(type, node->op == Op::Div ? row : column);
      const Expr rows = cast(type, parameter("rows", divisor / maximum(width, wide(1))));
      return node->op == Op::Div ? cast(type, row) / rows
                                 : cast(type, row) % rows * cast(type, width) + cast(type, column);
    });
    const Expr length = cast(counter->type.scalar, least->op == Op::Cast ? least : width);
    rewrite(body, [&](const Expr& node) { return node->var == counter ? row * length + column : node; });
    simplify(body);
    return body;
  }
};

std::optional<Cut> find_cut(const Block& body, const Axis& axis) {
  std::vector<Expr> divisors;
  for_each_node(body, [&](const Expr& node) {
    if (divides(node, axis.counter)) divisors.push_back(as_wide(node->operands[1]));
  });
  if (divisors.empty() || contains<Atomic>(body) || plan::size_of(axis.counter->type.scalar) < 4) return std::nullopt;
  Expr least = divisors[0];
  for (const Expr& divisor : divisors) {
    if (!same(least, divisor) && !is_factor(least, divisor))
      least = is_factor(divisor, least) ? divisor : minimum(least, divisor);
  }
  Cut cut{axis.counter, least, parameter("row_length", least)};
  cut.condition = both(at_most(wide(0), as_wide(axis.begin)), less(wide(0), cut.width));
  for (const Expr& divisor : divisors) {
    if (!same(divisor, least))
      cut.condition = both(cut.condition, both(less(wide(0), divisor), equals(divisor % cut.width, wide(0))));
  }
  return cut;
}

}  // namespace

std::optional<Unflattened> unflatten(const For& loop, const Axis& axis) {
  const std::optional<Cut> cut = find_cut(loop.body, axis);
  if (!cut) return std::nullopt;
  const Scalar type = loop.counter->type.scalar;
  const Expr begin = as_wide(loop.begin), end = as_wide(loop.end);
  const auto run_row = [&](const Expr& row) {
    Block block;
    const Expr start = let(block, "row_start", row * cut->width);
    For along = loop;
    along.counter = variable("column", type);
    along.begin = let(block, "first_column", cast(type, maximum(begin - start, wide(0))));
    along.end = let(block, "end_column", cast(type, minimum(end - start, cut->width)));
    along.body = cut->apply(loop.body, cast(type, row), ref(along.counter));
    block.push_back(std::move(along));
    return block;
  };
  return {{count_up("row", begin / cut->width, ceil_div(end, cut->width), wide(1), run_row), cut->condition}};
}

std::optional<Domain> unflatten(const Domain& domain) {
  const Axis& whole = domain.axes[0];
  const Hints& hints = whole.hints;
  if (domain.is_ordered() || !hints.tile.empty() || hints.unroll || hints.vectorize) return std::nullopt;
  const std::optional<Cut> cut = find_cut(domain.body, whole);
  if (!cut) return std::nullopt;
  const Scalar type = whole.counter->type.scalar;
  const Expr zero = integer(type, 0), first = as_wide(whole.begin), length = maximum(cut->width, wide(1));
  const bool is_first_cut = domain.axes.size() == 1;
  const Axis column = make_axis(variable(is_first_cut ? "column" : "row", type), zero, cast(type, cut->width));
  const Expr first_row = first / length;
  Domain result = domain;
  result.axes[0] = make_axis(variable(is_first_cut ? "row" : "plane", type), cast(type, first_row),
                             cast(type, first_row + whole.trips / length));
  result.axes.insert(result.axes.begin() + 1, column);
  result.body = cut->apply(domain.body, ref(result.axes[0].counter), ref(column.counter));
  const Expr are_whole = both(equals(first % length, wide(0)), equals(whole.trips % length, wide(0)));
  const Expr is_long = is_first_cut ? at_most(wide(shortest_row), cut->width) : boolean(true);
  result.condition = both(both(domain.condition, cut->condition), both(are_whole, is_long));
  result.sliced = false;
  return is_first_cut ? unflatten(result).value_or(result) : result;
}

}  // namespace loft::schedule
