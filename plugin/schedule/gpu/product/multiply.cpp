#include "schedule/gpu/product/multiply.hpp"

#include <algorithm>
#include <utility>

#include "ir/matrix.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

/// Takes apart the new value of one accumulator.
class SumParser {
 public:
  SumParser(const Contraction& contraction, std::size_t accumulator, std::vector<Summand>& summands)
      : contraction_(contraction), accumulator_(accumulator), summands_(summands) {}

  bool parse(const Expr& value) { return add(value, false) && old_values_ == 1; }

 private:
  bool add(const Expr& value, bool subtracted) {
    if (value->op == Op::Add || value->op == Op::Sub) {
      return add(value->operands[0], subtracted) && add(value->operands[1], subtracted != (value->op == Op::Sub));
    }
    if (value->op == Op::Mul) return add_product(value, subtracted);
    ++old_values_;
    return value->var == contraction_.accumulators[accumulator_] && !subtracted;
  }

  bool add_product(const Expr& product, bool subtracted) {
    const std::vector<Operand>& operands = contraction_.operands;
    Summand summand{.accumulator = accumulator_, .subtracted = subtracted};
    Sides<bool> seen{};
    for (const Expr& factor : product->operands) {
      const auto operand = std::ranges::find(operands, factor->var, &Operand::var);
      if (operand == operands.end() || std::exchange(seen[operand->side], true)) return false;
      summand.operands[operand->side] = operand - operands.begin();
    }
    summands_.push_back(summand);
    return true;
  }

  const Contraction& contraction_;
  std::size_t accumulator_;
  std::vector<Summand>& summands_;
  int old_values_ = 0;
};

}  // namespace

std::optional<std::vector<Summand>> find_summands(const Contraction& contraction) {
  std::vector<Summand> summands;
  const std::vector<Var>& sums = contraction.accumulators;
  for (const Stmt& stmt : contraction.loop.body) {
    const auto* assign = stmt.as<Assign>();
    if (!assign || assign->var->type != Scalar::F64) return std::nullopt;
    const std::size_t accumulator = std::ranges::find(sums, assign->var) - sums.begin();
    if (!SumParser(contraction, accumulator, summands).parse(assign->value)) return std::nullopt;
  }
  return summands;
}

Multiplier::Multiplier(Block& block, const Domain& domain, const Contraction& contraction, const Tile& tile,
                       const Layout& layout, const Placement& placement, const Panels& panels)
    : domain_(domain), contraction_(contraction), tile_(tile), layout_(layout), placement_(placement), panels_(panels) {
  for (const Var& var : contraction.accumulators) {
    accumulators_.push_back(
        registers(block, var->name + "_all", var->type.scalar, tile.each[Rows] * tile.each[Columns]));
  }
}

Expr Multiplier::index_of(const Expr& row, const Expr& column) const { return row * tile_.each[Columns] + column; }

Block Multiplier::each_point(const std::function<Block(const Point&)>& work) const {
  Point point;
  const auto along = [&](Side side, const std::function<Block()>& inner) {
    return Block{unrolled(side == Rows ? "row" : "column", tile_.each[side], 1, [&](const Expr& slot) {
      const Axis& axis = domain_.axes[contraction_.axes[side]];
      Block block;
      point.slots[side] = slot;
      point.steps[side] = let(block, axis.counter->name + "_step", placement_.origin[side] + layout_.place(side, slot));
      block.push_back(Declare{axis.counter, axis.counter_at(point.steps[side])});
      append(block, inner());
      return block;
    })};
  };
  return clone(along(Rows, [&] {
    return along(Columns, [&] {
      point.index = index_of(point.slots[Rows], point.slots[Columns]);
      return work(point);
    });
  }));
}

ArrayRef Multiplier::read_operand(Block& block, std::size_t operand, const Expr& half, const Expr& iteration) const {
  const Var& var = contraction_.operands[operand].var;
  const Side side = contraction_.operands[operand].side;
  const int lanes = layout_.run(side);
  const Expr& count = tile_.each[side];
  ArrayRef values = registers(block, var->name + "_own", var->type.scalar, count);
  block.push_back(unrolled("slot", count, lanes, [&](const Expr& slot) {
    Block body;
    const Expr place = layout_.place(side, slot);
    const Expr run = let(body, "run", panels_.read(operand, half, iteration, place, lanes));
    for (int k = 0; k < lanes; ++k) body.push_back(Store{values, slot + k, lanes == 1 ? run : lane(run, k), {}});
    return body;
  }));
  return values;
}

For Multiplier::run_term(const Block& term, const Expr& half, const Expr& step, const Expr& first) const {
  const std::vector<Operand>& operands = contraction_.operands;
  const std::vector<Var>& vars = contraction_.accumulators;
  return count_up("iteration", first, tile_.depth, number(1), [&](const Expr& iteration) {
    Block block{Declare{placement_.depth.counter, placement_.depth.counter_at(step + iteration)}};
    std::vector<ArrayRef> values;
    values.reserve(operands.size());
    for (std::size_t k = 0; k < operands.size(); ++k) values.push_back(read_operand(block, k, half, iteration));
    const auto at_point = [&](const Point& point) {
      Block body;
      for (std::size_t k = 0; k < operands.size(); ++k) {
        body.push_back(Declare{operands[k].var, load(values[k], point.slots[operands[k].side])});
      }
      for (std::size_t k = 0; k < vars.size(); ++k)
        body.push_back(Declare{vars[k], load(accumulators_[k], point.index)});
      append(body, term);
      for (std::size_t k = 0; k < vars.size(); ++k)
        body.push_back(Store{accumulators_[k], point.index, ref(vars[k]), {}});
      return body;
    };
    append(block, each_point(at_point));
    return clone(block);
  });
}

Block Multiplier::add_product(const Summand& summand, const std::vector<ArrayRef>& values, const Expr& row,
                              const Expr& column) const {
  const ArrayRef &sums = accumulators_[summand.accumulator], &left = values[summand.operands[Rows]];
  const Expr right = load(values[summand.operands[Columns]], column / 2);
  const std::array indices{index_of(row, column), index_of(row, column) + 1, index_of(row + 1, column),
                           index_of(row + 1, column) + 1};
  std::vector<Expr> before(indices.size());
  std::ranges::transform(indices, before.begin(), [&](const Expr& index) { return load(sums, index); });
  Block block;
  const Expr after = let(block, "added",
                         multiply_add(load(left, row), load(left, row + 1),
                                      summand.subtracted ? unary(Op::Neg, right) : right, pack(before)));
  for (int k = 0; k < int(indices.size()); ++k) block.push_back(Store{sums, indices[k], lane(after, k), {}});
  return block;
}

// See ir/matrix.hpp for the elements that each lane supplies.
For Multiplier::run_matrices(const std::vector<Summand>& summands, const Expr& half) const {
  return unrolled("iterations", tile_.depth, 4, [&](const Expr& first) {
    Block block;
    const Expr iteration = let(block, "iteration", first + thread_index() % 4);
    std::vector<ArrayRef> values;
    for (const Operand& operand : contraction_.operands) {
      const Expr count = tile_.each[operand.side] / layout_.run(operand.side);
      const ArrayRef own = registers(block, operand.var->name + "_own", Scalar::F64, count);
      block.push_back(unrolled("slot", count, 1, [&](const Expr& slot) {
        const Expr place = layout_.warp_place(operand.side) + thread_index() % 32 / 4 + slot * 8;
        return Block{Store{own, slot, panels_.read(values.size(), half, iteration, place, 1), {}}};
      }));
      values.push_back(own);
    }
    for (const Summand& summand : summands) {
      block.push_back(unrolled("row", tile_.each[Rows], 2, [&](const Expr& row) {
        return Block{unrolled("column", tile_.each[Columns], 2,
                              [&](const Expr& column) { return add_product(summand, values, row, column); })};
      }));
    }
    return block;
  });
}

}  // namespace loft::schedule::gpu
