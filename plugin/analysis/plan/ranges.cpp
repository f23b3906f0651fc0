#include "analysis/plan/ranges.hpp"

#include <algorithm>
#include <cstring>

#include "ir/build.hpp"

namespace loft::analysis {
namespace {

using namespace ir;
using MaybeRange = std::optional<Range>;

Expr wide(const Expr& node) { return cast(Scalar::I64, node); }
Expr number(std::int64_t value) { return integer(Scalar::I64, value); }
Range point(const Expr& node) { return {wide(node), wide(node)}; }

MaybeRange hull(const MaybeRange& a, const MaybeRange& b) {
  if (!a || !b) return std::nullopt;
  return Range{minimum(a->low, b->low), maximum(a->high, b->high)};
}

MaybeRange range_of_table(const Array& array) {
  std::vector<std::int64_t> values(array.values.begin(), array.values.end());
  const std::size_t size = plan::size_of(array.element);
  for (std::size_t at = 0; array.space == Space::Global && at + size <= array.buffer->table.size(); at += size) {
    std::uint64_t stored = 0;
    std::memcpy(&stored, &array.buffer->table[at], size);
    values.push_back(std::int64_t(plan::from_storage(array.element, stored)));
  }
  if (values.empty()) return std::nullopt;
  const auto [low, high] = std::ranges::minmax(values);
  return Range{number(low), number(high)};
}

class RangeFinder {
 public:
  explicit RangeFinder(Flow& flow) : flow_(flow) {}

  MaybeRange of_opaque(const Expr& node) {
    if (!plan::is_integer(node->type.scalar) || --budget_ < 0) return std::nullopt;
    if (node->op == Op::Load) return range_of_table(*node->array);
    const auto origin = flow_.origins.find(node);
    if (origin == flow_.origins.end()) return std::nullopt;
    const FlowLoop& loop = *origin->second.loop;
    const Recurrence& recurrence = loop.recurrences[origin->second.recurrence];
    const Carry& carry = recurrence.members[origin->second.member];
    const bool running = node == carry.before;
    if (recurrence.form == Recurrence::Form::Operator && recurrence.op == Op::Add) return of_sum(loop, carry, running);
    if (recurrence.form != Recurrence::Form::Selection && recurrence.form != Recurrence::Form::Last)
      return std::nullopt;
    const MaybeRange taken = over(loop, flow_.graph.replace(carry.after, {{carry.before, carry.entry}}));
    return running ? hull(taken, point(carry.entry)) : taken;
  }

 private:
  MaybeRange of_sum(const FlowLoop& loop, const Carry& carry, bool running) {
    if (plan::size_of(carry.before->type.scalar) < 4) return std::nullopt;
    const MaybeRange step = of_step(loop, carry.after, carry.before);
    if (!step) return std::nullopt;
    MaybeRange total;
    if (loop.counter) {
      const Expr trips = wide(loop.counter->operands[1]) - wide(loop.counter->operands[0]);
      const Expr steps = maximum(running ? trips - 1 : trips, number(0));
      total = Range{minimum(step->low, number(0)) * steps, maximum(step->high, number(0)) * steps};
    } else {
      total = until_limit(loop, carry, *step);
    }
    if (!total || !running) return total;
    return Range{wide(carry.entry) + total->low, wide(carry.entry) + total->high};
  }

  /// How far the variable gets in `while (k < limit) { ...; k += step; }`, or its mirror image.
  MaybeRange until_limit(const FlowLoop& loop, const Carry& carry, const Range& step) {
    const std::int64_t least = as_integer(step.low).value_or(-1), most = as_integer(step.high).value_or(1);
    for (const Expr& exit : loop.exits) {
      if (exit->op != Op::Lt && exit->op != Op::Le) continue;
      const bool rises = exit->operands[1] == carry.before && least >= 0;
      if (!rises && (exit->operands[0] != carry.before || most > 0)) continue;
      const MaybeRange limit = over(loop, exit->operands[rises ? 0 : 1]);
      if (!limit) continue;
      const int slack = exit->op == Op::Le ? 1 : 0;
      if (rises) return Range{number(0), maximum(limit->high - slack + step.high - wide(carry.entry), number(0))};
      return Range{minimum(limit->low + slack + step.low - wide(carry.entry), number(0)), number(0)};
    }
    return std::nullopt;
  }

  /// Of `value - before`, for a value that a sum has made of `before`.
  MaybeRange of_step(const FlowLoop& loop, const Expr& value, const Expr& before) {
    if (value == before) return point(number(0));
    if (--budget_ < 0) return std::nullopt;
    const std::vector<Expr>& operands = value->operands;
    if (value->op == Op::Cast) return of_step(loop, operands[0], before);
    if (value->op == Op::Select) return hull(of_step(loop, operands[1], before), of_step(loop, operands[2], before));
    if (value->op != Op::Add && value->op != Op::Sub) return std::nullopt;
    if (const MaybeRange left = of_step(loop, operands[0], before))
      return combine(value->op, left, over(loop, operands[1]));
    return combine(Op::Add, over(loop, operands[0]), of_step(loop, operands[1], before));
  }

  static MaybeRange combine(Op op, const MaybeRange& a, const MaybeRange& b) {
    if (!a || !b) return std::nullopt;
    if (op == Op::Sub) return Range{a->low - b->high, a->high - b->low};
    if (op != Op::Mul) return Range{binary(op, a->low, b->low), binary(op, a->high, b->high)};
    return hull(hull(point(a->low * b->low), point(a->low * b->high)),
                hull(point(a->high * b->low), point(a->high * b->high)));
  }

  /// Over all iterations of `loop`.
  MaybeRange over(const FlowLoop& loop, const Expr& expr) {
    const Expr node = flow_.graph.intern(expr);
    if (plan::is_float(node->type.scalar) || --budget_ < 0) return std::nullopt;
    if (flow_.graph.is_invariant(node, loop.first)) return point(node);
    if (node->type == Scalar::Bool) return Range{number(0), number(1)};
    const auto operand = [&](int k) { return over(loop, node->operands[k]); };
    switch (node->op) {
      case Op::Counter: return widened(loop, Range{wide(node->operands[0]), wide(node->operands[1]) - 1});
      case Op::Load:
      case Op::Unknown: return widened(loop, of_opaque(node));
      case Op::Cast: return plan::size_of(node->type.scalar) >= 4 ? operand(0) : std::nullopt;
      case Op::Select: return hull(operand(1), operand(2));
      case Op::Add:
      case Op::Sub:
      case Op::Mul:
      case Op::Min:
      case Op::Max: return combine(node->op, operand(0), operand(1));
      default: return std::nullopt;
    }
  }

  MaybeRange widened(const FlowLoop& loop, const MaybeRange& range) {
    const MaybeRange low = range ? over(loop, range->low) : range, high = range ? over(loop, range->high) : range;
    return low && high ? MaybeRange(Range{low->low, high->high}) : std::nullopt;
  }

  Flow& flow_;
  int budget_ = 300;
};

}  // namespace

std::optional<Range> range_of(Flow& flow, const Expr& node) {
  const MaybeRange range = RangeFinder(flow).of_opaque(node);
  return range ? MaybeRange(Range{flow.graph.intern(range->low), flow.graph.intern(range->high)}) : range;
}

}  // namespace loft::analysis
