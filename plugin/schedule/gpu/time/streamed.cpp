// Level l is the grid after l steps. For each level a thread keeps its patch of the last few planes, and in each round
// every level gains a plane: level 0 from memory, and the others from the level below, `lag` planes behind it.
// Level -1 is the destination's border.
#include <algorithm>
#include <utility>

#include "schedule/gpu/time/passes.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

using Cell = Section::Cell;

/// The planes that a thread keeps of one level. Distances are from the plane that the next level computes.
struct Window {
  explicit Window(const Stencil& stencil) {
    const int along = stencil.rank() - 1;
    const Dimension& stream = stencil.dimensions[along];
    shared = -stream.before;
    for (const Tap& tap : stencil.taps) {
      const bool sideways = tap.offset[0] != 0 || (along > 1 && tap.offset[1] != 0);
      if (sideways) shared = std::max(shared, tap.offset[along]);
    }
    // What neighbours read was computed before the round's barrier.
    lag = std::max({stream.after, shared + 1, 1});
    behind = std::max(stream.before, lag);
  }
  int planes() const { return behind + 1 + lag; }

  int shared = 0;  // the plane whose edges pass between threads; halos of earlier planes are kept
  int lag = 0;     // the newest plane
  int behind = 0;  // the oldest plane. A border cell needs the one `lag` behind
};

class Streamer {
 public:
  Streamer(const Domain& domain, const Stencil& stencil, const SectionShape& shape)
      : stencil_(stencil),
        shape_(shape),
        stream_(stencil.dimensions.back()),
        window_(stencil),
        rounds_(window_.planes()),
        draft_(domain, "streamed", number(shape.threads[0] * shape.threads[1])),
        section_(draft_, stencil, shape, shape.repeats) {}

  Variant run() {
    const Expr sections = parameter("sections", section_.count()), length = parameter("length", run_length());
    Block block;
    section_.enter(block, group_index() % as_index(sections));
    first_ = let(block, "first", group_index() / as_index(sections) * as_index(length));
    end_ = let(block, "end", minimum(first_ + as_index(length), as_index(stream_.axis.trips)));
    const Expr start = let(block, "start", first_ - shape_.repeats * stream_.before);
    declare_registers(block);
    block.push_back(unrolled("round", number(rounds_), 1, [&](const Expr& k) { return fetch(start + k, k, false); }));

    // Away from the ends no plane needs a test. That puts barriers under a condition, which PoCL gets wrong.
    const Expr branches = macro("LOFT_GPU", operation(Op::IsGpu, Scalar::Bool), 0);
    // Unrolling as many rounds as a window has planes lets the compiler shift windows by renaming registers.
    For loop = count_up("planes", start, end_ + shape_.repeats * window_.lag, number(rounds_), [&](const Expr& first) {
      const auto rounds = [&](bool deep) {
        return Block{unrolled("round", number(rounds_), 1, [&](const Expr& k) { return round(first + k, k, deep); })};
      };
      const Expr deep = both(less(number(shape_.repeats * window_.lag), first),
                             less(first + 2 * rounds_, as_index(stream_.axis.trips)));
      return Block{If{both(branches, deep), rounds(true), rounds(false)}};
    });
    loop.hints.unroll = 1;
    block.push_back(std::move(loop));
    draft_.add_kernel("", std::move(block), sections * ceil_div(stream_.axis.trips, length));
    return draft_.finish(std::to_string(shape_.repeats) + " steps, streamed along '" + stream_.axis.counter->name +
                         "'");
  }

 private:
  /// The planes that one group stores: few enough to fill the device, and many more than it takes to get going.
  Expr run_length() const {
    const Expr groups = operation(Op::Units, Scalar::I64) * (shape_.rank == 1 ? 6 : 4);
    const Expr runs = maximum(groups / section_.count(), wide(1));
    return maximum(ceil_div(stream_.axis.trips, runs), wide(2 * shape_.repeats * (stream_.before + window_.lag)));
  }

  void declare_registers(Block& block) {
    const std::string& name = stencil_.source->name;
    const Scalar type = stencil_.source->element;
    const int cells = section_.cells();
    levels_ = registers(block, name + "_levels", type, number((shape_.repeats + 2) * window_.planes() * cells));
    source_ = registers(block, name + "_ahead", type, number(rounds_ * cells));
    border_ = registers(block, "border_ahead", type, number(rounds_ * cells));
    block.push_back(unrolled("cell", border_->size, 1,
                             [&](const Expr& cell) { return Block{Store{border_, cell, integer(type, 0), {}}}; }));
    block.push_back(each_level(-1, shape_.repeats + 1, [&](const Expr& level) {
      return Block{unrolled("cell", number(window_.planes() * cells), 1, [&](const Expr& cell) {
        return Block{Store{levels_, at(level, -window_.behind, cell), integer(type, 0), {}}};
      })};
    }));
  }

  static For each_level(int first, int end, const std::function<Block(const Expr&)>& work) {
    return count_up("level", number(first), number(end), number(1), work, For::Run::Unrolled);
  }

  /// The subscript in `levels_` of a cell of one plane of a window.
  Expr at(const Expr& level, int plane, const Expr& index) const {
    return ((level + 1) * window_.planes() + (window_.behind + plane)) * section_.cells() + index;
  }

  Cell in_plane(Cell cell, const Expr& plane, bool deep) const {
    cell.steps[stencil_.rank() - 1] = plane;
    cell.deep = deep;
    return cell;
  }

  /// Starts the loads that the round for `plane` needs.
  Block fetch(const Expr& plane, const Expr& turn, bool deep) const {
    return section_.each_cell([&](const Cell& cell) {
      const Expr slot = turn * section_.cells() + cell.index;
      Block block{Store{source_, slot, section_.load_source(in_plane(cell, plane, deep)), {}}};
      append(block, section_.load_border(in_plane(cell, plane - window_.lag, deep), border_, slot));
      return block;
    });
  }

  /// Drops the oldest plane of a level, and shows the neighbours their part of it.
  Block shift(const Expr& level) const {
    Block block{unrolled("cell", number((window_.planes() - 1) * section_.cells()), 1, [&](const Expr& cell) {
      return Block{
          Store{levels_, at(level, -window_.behind, cell), load(levels_, at(level, 1 - window_.behind, cell)), {}}};
    })};
    append(block,
           section_.publish(levels_, [&](const Expr& index) { return at(level, window_.shared, index); }, level));
    return block;
  }

  /// Computes the newest plane of the level above `level`.
  Block advance(const Expr& level, const Expr& newest, bool deep) const {
    const int along = stencil_.rank() - 1;
    const auto tap = [&](const Expr& index, const Tap& each) {
      return load(levels_, at(level, each.offset[along], index));
    };
    const auto compute = [&](const Cell& own) {
      const Cell cell = in_plane(own, newest - (level + 1) * window_.lag, deep);
      Block body;
      const Expr value = section_.apply(body, cell, tap),
                 older = load(levels_, at(level - 1, -window_.lag, cell.index));
      const Expr inside = section_.is_in_box(cell);
      body.push_back(Store{levels_, at(level + 1, window_.lag, cell.index), select(inside, value, older), {}});
      return body;
    };
    Block block = section_.gather(levels_, [&](const Expr& index) { return at(level, window_.shared, index); }, level);
    append(block, section_.each_cell(compute));
    return block;
  }

  Block round(const Expr& plane, const Expr& turn, bool deep) const {
    const int last = shape_.repeats;
    Block block;
    const Expr newest = let(block, "newest", plane), oldest = newest - last * window_.lag;
    block.push_back(each_level(0, last, [&](const Expr& level) { return shift(level); }));
    const auto receive = [&](const Cell& cell) {
      const Expr slot = turn * section_.cells() + cell.index;
      return Block{Store{levels_, at(number(0), window_.lag, cell.index), load(source_, slot), {}},
                   Store{levels_, at(number(-1), -window_.lag, cell.index), load(border_, slot), {}}};
    };
    append(block, section_.each_cell(receive));
    append(block, fetch(newest + rounds_, turn, deep));
    block.push_back(Barrier{});

    block.push_back(each_level(0, last, [&](const Expr& level) { return advance(level, newest, deep); }));
    const auto store = [&](const Cell& cell) {
      return section_.store(in_plane(cell, oldest, deep), load(levels_, at(number(last), window_.lag, cell.index)));
    };
    append_if(block, both(at_most(first_, oldest), less(oldest, end_)), section_.each_cell(store));
    block.push_back(Barrier{});
    return block;
  }

  const Stencil& stencil_;
  const SectionShape& shape_;
  const Dimension& stream_;
  Window window_;
  int rounds_;  // in one iteration of the loop. A load starts that many rounds early
  Draft draft_;
  Section section_;
  Expr first_, end_;  // the planes that the group stores
  ArrayRef levels_, source_, border_;
};

}  // namespace

Variant streamed_steps(const Domain& domain, const Stencil& stencil, const SectionShape& shape) {
  return Streamer(domain, stencil, shape).run();
}

int streamed_values(const Stencil& stencil, const SectionShape& shape) {
  const Window window(stencil);
  const int cells = shape.each[0] * shape.each[1];
  return shape.repeats * cells * (window.planes() - 1) * (window.shared > 0 ? 3 : 2) / 2;
}

}  // namespace loft::schedule::gpu
