// Brings a product's operands into shared memory, one chunk of the loop at a time.
//
// Shared memory has two halves. Threads `fetch` the next chunk into registers, multiply from one half while those
// loads are in flight, and then `put` the chunk in the other half.
#pragma once

#include <vector>

#include "schedule/gpu/draft.hpp"
#include "schedule/gpu/product/tile.hpp"
#include "schedule/speculate.hpp"

namespace loft::schedule::gpu {

/// Where a tile lies in the domain. All are steps of type `Index`.
struct Placement {
  Sides<ir::Expr> origin;
  Sides<ir::Expr> overhangs;  // constants: the axis is shorter than the tile
  Axis depth;                 // of the loop; if that is ragged, it begins at zero and has no trips
};

class Panels {
 public:
  /// Appends the declarations that the other members use. The counters of the batch must be in scope.
  Panels(ir::Block& block, Draft& draft, const Domain& domain, const Contraction& contraction, const Tile& tile,
         Placement placement);

  /// `step` is that of the chunk's first iteration.
  ir::Block fetch(const ir::Expr& step) const;
  ir::Block put(const ir::Expr& half) const;
  /// Runs `work` on each value that the thread has fetched.
  ir::Block each_value(const std::function<ir::Block(const ir::Expr&)>& work) const;
  /// Operand number `operand`, at `place` along its side and `lanes` - 1 places after it.
  ir::Expr read(std::size_t operand, const ir::Expr& half, const ir::Expr& iteration, const ir::Expr& place,
                int lanes) const;

 private:
  struct Panel {
    Operand operand;
    ir::ArrayRef shared, held;
    ir::Expr aligned;  // a constant or false: a thread fetches runs of `Contraction::lanes` values
  };
  /// The first of a run of values, and where the thread holds it.
  struct Cell {
    ir::Expr place, iteration, slot;
  };
  using Work = std::function<ir::Block(const Cell&, int lanes)>;

  const Axis& axis_of(Side side) const { return domain_.axes[contraction_.axes[side]]; }
  const Axis& run_axis(const Operand& operand) const;
  ir::Expr alignment(const Operand& operand) const;
  ir::Expr alignment(const ir::Expr& load, const Axis& along) const;
  ir::Block each_run(const Panel& panel, const Work& work) const;
  ir::Block fetch_run(const Panel& panel, const Cell& cell, int lanes, const ir::Expr& step) const;
  ir::Expr safe_load(const ir::ArrayRef& array, const ir::Expr& index, int lanes) const;
  ir::Expr subscript(const Panel& panel, const ir::Expr& half, const ir::Expr& iteration, const ir::Expr& place) const;

  const Domain& domain_;
  const Contraction& contraction_;
  const Tile& tile_;
  Placement placement_;
  std::vector<Panel> panels_;
  std::unordered_map<ir::ArrayRef, Reach> reaches_;
};

}  // namespace loft::schedule::gpu
