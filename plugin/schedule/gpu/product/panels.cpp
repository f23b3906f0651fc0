#include "schedule/gpu/product/panels.hpp"

#include <algorithm>
#include <utility>

#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
using analysis::Polynomial;
namespace {

Expr is_multiple(const Expr& value, int unit) { return equals(value % unit, wide(0)); }

bool is_host(const Polynomial& polynomial) { return ir::is_host(polynomial.to_expr(Scalar::I64)); }

}  // namespace

Panels::Panels(Block& block, Draft& draft, const Domain& domain, const Contraction& contraction, const Tile& tile,
               Placement placement)
    : domain_(domain), contraction_(contraction), tile_(tile), placement_(std::move(placement)) {
  for (const Operand& operand : contraction.operands) {
    const std::string& name = operand.var->name;
    const Scalar type = operand.var->type.scalar;
    for_each_node(operand.value, [&](const Expr& node) {
      if (contraction.ragged && node->op == Op::Load) reaches_.try_emplace(node->array, node->array);
    });
    const Expr room = tile.extent[operand.side] * tile.depth / tile.threads + contraction.lanes();
    panels_.push_back({operand, draft.shared(name + "_tile", type, tile.pitch(operand.side) * tile.depth * 2),
                       registers(block, name + "_next", type, room),
                       macro("LOFT_ALIGNED_" + std::to_string(panels_.size()), alignment(operand), 0)});
  }
}

const Axis& Panels::run_axis(const Operand& operand) const {
  return operand.along_depth ? placement_.depth : axis_of(operand.side);
}

Expr Panels::alignment(const Operand& operand) const {
  const Axis& along = run_axis(operand);
  // A tile or chunk that has moved back starts a whole number of runs from the end.
  Expr all = along.trips ? is_multiple(along.trips, contraction_.lanes()) : boolean(true);
  for_each_node(operand.value, [&](const Expr& node) {
    if (node->op == Op::Load && uses(node, along.counter)) all = both(all, alignment(node, along));
  });
  return all;
}

Expr Panels::alignment(const Expr& load, const Axis& along) const {
  if (!has_known_reach(load->array) || load->type == Scalar::Bool) return boolean(false);
  const int lanes = contraction_.lanes();
  std::vector<Axis> axes = domain_.axes;
  axes.push_back(placement_.depth);
  Expr all = contraction_.ragged ? reaches_.at(load->array).is_aligned(lanes) : boolean(true);
  Polynomial first = analysis::polynomial_of(load->operands[0]);
  for (const Axis& axis : axes) {
    const Expr counter = ref(axis.counter);
    const auto stride = first.slope(counter, [&](const Expr& atom) { return uses(atom, axis.counter); });
    if (!stride || !is_host(*stride) || (axis.counter == along.counter && *stride != 1)) return boolean(false);
    if (axis.counter != along.counter) all = both(all, is_multiple(stride->to_expr(Scalar::I64), lanes));
    first = first + *stride * (analysis::polynomial_of(axis.begin) - analysis::polynomial_of(counter));
  }
  return is_host(first) ? both(all, is_aligned_at(load->array, first.to_expr(Scalar::I64), lanes)) : boolean(false);
}

/// Neighbouring threads take neighbouring runs, along the axis that suits the loads.
Block Panels::each_run(const Panel& panel, const Work& work) const {
  const bool deep = panel.operand.along_depth;
  const Expr& extent = tile_.extent[panel.operand.side];
  const Expr width = deep ? tile_.depth : extent, cells = extent * tile_.depth;
  const auto in_runs = [&](int lanes) {
    const Expr own = thread_index() * lanes, round = tile_.threads * lanes;
    const auto one = [&](const Expr& slot) {
      const Expr done = slot * tile_.threads;
      const Expr fast = own % width + done % width, slow = own / width + done / width;
      Block block;
      const Cell cell{let(block, "place", deep ? slow : fast), let(block, "iteration", deep ? fast : slow), slot};
      append_if(block, either(at_most(round, cells), less(own, cells)), work(cell, lanes));
      return block;
    };
    return Block{unrolled("slot", maximum(cells / tile_.threads, number(1)), lanes, one)};
  };
  if (is_integer(panel.aligned, 0)) return in_runs(1);
  return {If{panel.aligned, in_runs(contraction_.lanes()), in_runs(1)}};
}

Expr Panels::safe_load(const ArrayRef& array, const Expr& index, int lanes) const {
  return contraction_.ragged ? reaches_.at(array).load(index, lanes) : load(array, index, lanes);
}

Block Panels::fetch_run(const Panel& panel, const Cell& cell, int lanes, const Expr& step) const {
  const Operand& operand = panel.operand;
  const Axis &axis = axis_of(operand.side), &depth = placement_.depth;
  const Expr last = as_index(axis.trips) - (operand.along_depth ? 1 : lanes);
  const Expr wanted = placement_.origin[operand.side] + cell.place;
  const Expr place = select(placement_.overhangs[operand.side], minimum(wanted, last), wanted);
  Block block{Declare{axis.counter, axis.counter_at(place)},
              Declare{depth.counter, depth.counter_at(step + cell.iteration)}};
  const Var& along = run_axis(operand).counter;
  Replacements vectors;
  for_each_node(operand.value, [&](const Expr& node) {
    if (lanes == 1 || node->op != Op::Load || !uses(node, along)) return;
    vectors[node.get()] = let(block, node->array->name + "_run", safe_load(node->array, node->operands[0], lanes));
  });
  for (int k = 0; k < lanes; ++k) {
    Replacements lanes_of = vectors;
    for (auto& [node, vector] : lanes_of) vector = lane(vector, k);
    const Expr value = rewrite(replace_nodes(operand.value, lanes_of), [&](const Expr& node) {
      if (node->op == Op::Load) return safe_load(node->array, node->operands[0], 1);
      return node->var == along ? node + k : node;
    });
    block.push_back(Store{panel.held, cell.slot + k, value, {}});
  }
  return clone(block);
}

Block Panels::fetch(const Expr& step) const {
  Block block;
  for (const Panel& panel : panels_) {
    append(block, each_run(panel, [&](const Cell& cell, int lanes) { return fetch_run(panel, cell, lanes, step); }));
  }
  return block;
}

Block Panels::put(const Expr& half) const {
  Block block;
  for (const Panel& panel : panels_) {
    const auto put_run = [&](const Cell& cell, int lanes) {
      Block stores;
      std::vector<Expr> values;
      for (int k = 0; k < lanes; ++k) {
        values.push_back(load(panel.held, cell.slot + k));
        stores.push_back(Store{panel.shared, subscript(panel, half, cell.iteration + k, cell.place), values[k], {}});
      }
      if (lanes == 1 || panel.operand.along_depth) return stores;
      return Block{Store{panel.shared, subscript(panel, half, cell.iteration, cell.place), pack(values), {}}};
    };
    append(block, each_run(panel, put_run));
  }
  return block;
}

Block Panels::each_value(const std::function<Block(const Expr&)>& work) const {
  Block block;
  for (const Panel& panel : panels_) {
    const auto in_run = [&](const Cell& cell, int lanes) {
      Block run;
      for (int k = 0; k < lanes; ++k) append(run, work(load(panel.held, cell.slot + k)));
      return run;
    };
    append(block, each_run(panel, in_run));
  }
  return block;
}

Expr Panels::subscript(const Panel& panel, const Expr& half, const Expr& iteration, const Expr& place) const {
  return (half * tile_.depth + iteration) * tile_.pitch(panel.operand.side) + place;
}

Expr Panels::read(std::size_t operand, const Expr& half, const Expr& iteration, const Expr& place, int lanes) const {
  const Panel& panel = panels_[operand];
  return load(panel.shared, subscript(panel, half, iteration, place), lanes);
}

}  // namespace loft::schedule::gpu
