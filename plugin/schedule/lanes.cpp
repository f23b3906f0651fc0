#include "schedule/lanes.hpp"

#include <algorithm>

#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
namespace {

using Lanes = std::vector<Expr>;

/// Whether the low bits of the result depend only on the low bits of the operands.
bool commutes_with_truncation(Op op) {
  return op == Op::Neg || op == Op::BitNot || (op >= Op::Add && op <= Op::Mul) ||
         (op >= Op::BitAnd && op <= Op::BitXor);
}

class Combiner {
 public:
  explicit Combiner(const Block& block) {
    const VarSet assigned = assigned_in(block);
    for_each_stmt(block, [&](const Stmt& stmt) {
      const auto* declare = stmt.as<Declare>();
      if (!declare || !declare->value || assigned.contains(declare->var) || declare->var->type.lanes > 1) return;
      const auto changes = [&](const Expr& node) { return node->op == Op::Load || assigned.contains(node->var); };
      if (!any_node(declare->value, changes)) values_[declare->var] = declare->value;
    });
  }

  /// The lanes as one vector, or null.
  Expr combine(Lanes lanes) {
    if (--budget_ < 0) return nullptr;
    const auto all = [&](const auto& test) { return std::ranges::all_of(lanes, test); };
    if (all([&](const Expr& lane) { return same(lane, lanes[0]); })) return pack(lanes);
    std::ranges::transform(lanes, lanes.begin(), [this](const Expr& lane) { return resolved(lane); });
    if (all([](const Expr& lane) { return depends_only_on(lane, {}); })) return pack(lanes);
    const Op op = lanes[0]->op;
    if (!all([&](const Expr& lane) { return lane->op == op; })) return nullptr;
    if (op == Op::Lane) return whole_vector(lanes);
    if (op == Op::Cast) return combine_narrowed(lanes);
    const bool supported = op == Op::Neg || (op >= Op::Add && op <= Op::BitXor);
    if (!supported) return nullptr;
    const Expr left = combine(operands(lanes, 0));
    if (!left || op == Op::Neg) return left ? unary(op, left) : nullptr;
    const Expr right = combine(operands(lanes, 1));
    return right ? binary(op, left, right) : nullptr;
  }

  /// Variables that are used many times could make the expression exponential.
  void start() { budget_ = 64; }

 private:
  Expr resolved(Expr expr) const {
    while (expr->op == Op::Variable && values_.contains(expr->var)) expr = values_.at(expr->var);
    return expr;
  }

  static Lanes operands(Lanes lanes, std::size_t which) {
    for (Expr& lane : lanes) lane = lane->operands[which];
    return lanes;
  }

  static Expr whole_vector(const Lanes& lanes) {
    const Expr& vector = lanes[0]->operands[0];
    if (vector->type.lanes != int(lanes.size())) return nullptr;
    for (std::size_t k = 0; k < lanes.size(); ++k) {
      if (lanes[k]->bits != k || !same(lanes[k]->operands[0], vector)) return nullptr;
    }
    return vector;
  }

  /// Undoes C++'s promotions: `char(int(a) + int(b))` is the sum of chars.
  Expr combine_narrowed(Lanes lanes) {
    for (Expr& lane : lanes) {
      const Scalar type = lane->type.scalar;
      const Expr inner = resolved(lane->operands[0]);
      const Scalar from = inner->type.scalar;
      const bool narrows = plan::is_integer(type) && plan::is_integer(from) && plan::size_of(type) < 4 &&
                           plan::size_of(type) <= plan::size_of(from);
      if (!narrows || !commutes_with_truncation(inner->op)) return nullptr;
      Lanes parts = inner->operands;
      for (Expr& part : parts) part = cast(type, resolved(part));
      lane = operation(inner->op, type, parts);
    }
    return combine(lanes);
  }

  Substitution values_;
  int budget_ = 0;
};

}  // namespace

void combine_lanes(Block& block) {
  Combiner combiner(block);
  edit_each_stmt(block, [&](Stmt& stmt) {
    auto* store = stmt.as<Store>();
    if (!store || store->value->op != Op::Pack) return;
    combiner.start();
    if (const Expr vector = combiner.combine(store->value->operands)) store->value = vector;
  });
}

}  // namespace loft::schedule
