// The rectangle of cells that a group steps through time, and the patch of it that each thread holds in registers.
//
// Sections overlap. Every step spoils a rim as wide as the taps reach, so a group stores only its core. A patch has a
// halo for the neighbours' cells, which pass through shared memory.
//
// The two buffers keep their own borders. So at any step, a cell outside the box has the value that it had two steps
// before: the source's at step 0, and the destination's at step 1.
#pragma once

#include <functional>
#include <vector>

#include "schedule/gpu/draft.hpp"
#include "schedule/speculate.hpp"
#include "schedule/stencil.hpp"

namespace loft::schedule::gpu {

struct SectionShape {
  int rank = 1;  // it takes the stencil's fastest dimensions, one or two
  std::array<int, 2> threads{1, 1}, each{1, 1};
  int repeats = 3;

  int extent(int d) const { return threads[d] * each[d]; }
  int core(const Stencil& stencil, int d) const;
};

class Section {
 public:
  /// A cell of the patch or its halo.
  struct Cell {
    std::array<ir::Expr, 2> offset;  // from the patch's first cell
    Dimensions<ir::Expr> steps;      // from the box's first point; the caller sets the one that the section lacks
    ir::Expr index;                  // among `cells()`
    bool deep = false;               // the box has the cell's plane, and planes before and after it
  };
  using Work = std::function<ir::Block(const Cell&)>;
  /// Gives the subscript of a cell in an array of registers.
  using Place = std::function<ir::Expr(const ir::Expr& index)>;

  /// Shared memory holds `planes` copies of the section.
  Section(Draft& draft, const Stencil& stencil, const SectionShape& shape, int planes);
  /// How many sections cover the box, as a host i64.
  ir::Expr count() const;
  /// Appends the declarations that place the calling thread in the section with this number.
  void enter(ir::Block& block, const ir::Expr& number);
  /// Of a patch with its halo.
  int cells() const { return width(0) * width(1); }

  ir::Block each_cell(const Work& work) const;
  /// Stores the cells that neighbours need in a plane of shared memory, and after a barrier fills the halo from it.
  ir::Block publish(const ir::ArrayRef& values, const Place& place, const ir::Expr& plane) const;
  ir::Block gather(const ir::ArrayRef& values, const Place& place, const ir::Expr& plane) const;

  ir::Expr is_in_box(const Cell& cell) const;
  /// Any value, if no tap reaches the cell.
  ir::Expr load_source(const Cell& cell) const;
  /// Sets a register to the destination's value, if the cell is in its border.
  ir::Block load_border(const Cell& cell, const ir::ArrayRef& values, const ir::Expr& slot) const;
  /// Appends the stencil's body, and gives its result. `tap` loads the cell with this index and offset.
  ir::Expr apply(ir::Block& block, const Cell& cell,
                 const std::function<ir::Expr(const ir::Expr& index, const Tap&)>& tap) const;
  /// Stores to the destination, if the cell is in the core and the box. Only the section's dimensions are tested.
  ir::Block store(const Cell& cell, const ir::Expr& value) const;

 private:
  int before(int d) const { return d < shape_.rank ? stencil_.dimensions[d].before : 0; }
  int after(int d) const { return d < shape_.rank ? stencil_.dimensions[d].after : 0; }
  int width(int d) const { return before(d) + shape_.each[d] + after(d); }
  /// How many dimensions can put the cell outside the box.
  int doubtful(const Cell& cell) const { return cell.deep ? shape_.rank : stencil_.rank(); }
  ir::Block visit(bool halo, const Work& work) const;
  ir::Expr slot(const Cell& cell, const ir::Expr& plane) const;
  ir::Expr subscript(const Cell& cell) const;

  const Stencil& stencil_;
  SectionShape shape_;
  Reach reach_;
  int margin_ = 0;  // slots at either end of shared memory, for the halos of the outermost threads
  ir::ArrayRef shared_;
  std::vector<ir::Expr> counts_, closed_;
  std::array<ir::Expr, 2> place_, first_;  // of the patch: in the section, and in the box
};

}  // namespace loft::schedule::gpu
