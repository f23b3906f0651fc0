#include "schedule/gpu/product/extremes.hpp"

#include <algorithm>
#include <limits>

#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;

std::optional<Extremes> Extremes::find(const Contraction& contraction) {
  const Block& body = contraction.loop.body;
  const auto* assign = body.size() == 1 ? body[0].as<Assign>() : nullptr;
  if (!assign || assign->var->type != Scalar::F32 || assign->value->op != Op::Select) return std::nullopt;
  const std::vector<Expr>& choice = assign->value->operands;
  const Expr &test = choice[0], best = ref(assign->var), &sum = choice[same(choice[1], best) ? 2 : 1];
  const auto is_operand = [&](const Expr& value) {
    return std::ranges::count(contraction.operands, value->var, &Operand::var) > 0;
  };
  if ((test->op != Op::Lt && test->op != Op::Le) || !(same(choice[1], best) || same(choice[2], best)) ||
      sum->op != Op::Add || !std::ranges::all_of(sum->operands, is_operand)) {
    return std::nullopt;
  }
  Extremes extremes;
  extremes.least_ = same(test->operands[0], choice[1]);
  if (!same(test->operands[0], choice[extremes.least_ ? 1 : 2])) return std::nullopt;
  if (!same(test->operands[1], choice[extremes.least_ ? 2 : 1])) return std::nullopt;
  extremes.term_ = {Assign{assign->var, math(extremes.least_ ? "fmin" : "fmax", Scalar::F32, {best, sum}), {}}};
  return extremes;
}

void Extremes::start(Block& block, Draft& draft) {
  doubt_ = variable("doubt", Scalar::Bool);
  announced_ = draft.shared("doubts", Scalar::I32, number(2));
  block.push_back(Declare{doubt_, boolean(false)});
  append_if(block, less(thread_index(), number(2)), {Store{announced_, thread_index(), integer(Scalar::I32, 0), {}}});
  block.push_back(Barrier{});
}

Block Extremes::watch(const Expr& value) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Expr ordinary = least_ ? less(real(Scalar::F32, -infinity), value) : less(value, real(Scalar::F32, infinity));
  const Expr minus_zero = equals(bitcast(Scalar::U32, value), literal(Scalar::U32, 1U << 31));
  return {Assign{doubt_, binary(Op::BitOr, ref(doubt_), binary(Op::BitOr, negation(ordinary), minus_zero)), {}}};
}

Block Extremes::announce(const Expr& half) const {
  return {If{ref(doubt_), {Atomic{Atomic::Kind::Or, announced_, half, integer(Scalar::I32, 1)}}, {}}};
}

Expr Extremes::is_safe(Block& block, const Expr& half) const {
  block.push_back(Assign{doubt_, either(ref(doubt_), cast(Scalar::Bool, load(announced_, half))), {}});
  return negation(ref(doubt_));
}

}  // namespace loft::schedule::gpu
