#include "schedule/gpu/time/section.hpp"

#include <algorithm>
#include <utility>

#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

/// Without short circuits, which become branches.
Expr all_of(const Expr& left, const Expr& right) {
  return as_integer(left) || as_integer(right) ? both(left, right) : binary(Op::BitAnd, left, right);
}

Expr is_within(const Expr& value, const Expr& first, const Expr& end) {
  return both(at_most(first, value), less(value, end));
}

/// Whether `value` is one of `count` numbers from `first` on, in one comparison.
Expr is_among(const Expr& value, const Expr& first, const Expr& count) {
  return less(cast(Scalar::U32, value - first), cast(Scalar::U32, count));
}

}  // namespace

int SectionShape::core(const Stencil& stencil, int d) const {
  return extent(d) - repeats * (stencil.dimensions[d].before + stencil.dimensions[d].after);
}

Section::Section(Draft& draft, const Stencil& stencil, const SectionShape& shape, int planes)
    : stencil_(stencil), shape_(shape), reach_(stencil.source) {
  margin_ = std::max(before(1), after(1)) * shape.threads[0] + std::max(before(0), after(0));
  const int slots = planes * shape.extent(0) * shape.extent(1) + 2 * margin_;
  const Scalar type = stencil.source->element;
  shared_ = draft.shared(stencil.source->name + "_edges", type, number(slots));
  draft.require(both(stencil.condition, at_most(wide(slots * plan::size_of(type)), shared_room())));

  // Subscripts are formed for cells far outside the box, before they are tested.
  constexpr int most_overrun = 128;
  draft.count_to(reach_.end + stencil.dimensions.back().stride * (most_overrun + shape.extent(1)));
  for (int d = 0; d < stencil.rank(); ++d) {
    const Dimension& dimension = stencil.dimensions[d];
    draft.require(less(dimension.axis.trips, wide(1 << 30)));
    closed_.push_back(macro("LOFT_CLOSED_" + std::to_string(d), dimension.closed, 0));
    // If the macro cannot be set, it must be right as it is.
    draft.require(equals(closed_.back(), dimension.closed));
    if (d >= shape.rank) continue;
    counts_.push_back(parameter(dimension.axis.counter->name + "_sections",
                                ceil_div(dimension.axis.trips, wide(shape.core(stencil, d)))));
  }
}

Expr Section::count() const { return shape_.rank == 1 ? counts_[0] : counts_[0] * counts_[1]; }

void Section::enter(Block& block, const Expr& section) {
  const Expr across = as_index(counts_[0]);
  const std::array digits{shape_.rank == 1 ? section : section % across, section / across};
  const std::array threads{thread_index() % shape_.threads[0], thread_index() / shape_.threads[0]};
  place_ = first_ = {number(0), number(0)};

  for (int d = 0; d < shape_.rank; ++d) {
    const Axis& axis = stencil_.dimensions[d].axis;
    const std::string& name = axis.counter->name;
    const Expr corner = let(block, name + "_corner", digits[d] * shape_.core(stencil_, d) - shape_.repeats * before(d));
    place_[d] = let(block, name + "_place", threads[d] * shape_.each[d]);
    first_[d] = let(block, name + "_first", corner + place_[d]);
  }
}

Block Section::visit(bool halo, const Work& work) const {
  Cell cell;
  const auto along = [&](int d, const std::function<Block()>& inner) {
    const auto one = [&](const Expr& offset) {
      cell.offset[d] = offset;
      if (d < shape_.rank) cell.steps[d] = first_[d] + offset;
      return inner();
    };
    const int first = halo ? -before(d) : 0, end = shape_.each[d] + (halo ? after(d) : 0);
    if (end - first == 1) return one(number(0));
    return Block{count_up(d == 0 ? "x" : "y", number(first), number(end), number(1), one, For::Run::Unrolled)};
  };
  return along(1, [&] {
    return along(0, [&] {
      cell.index = (cell.offset[1] + before(1)) * width(0) + cell.offset[0] + before(0);
      return work(cell);
    });
  });
}

Block Section::each_cell(const Work& work) const { return visit(false, work); }

// The cells that have one place in their patches lie side by side, so no access meets a bank twice.
Expr Section::slot(const Cell& cell, const Expr& plane) const {
  Expr own = plane, thread = thread_index() + margin_;
  for (int d = 2; d-- > 0;) {
    const Expr shifted = cell.offset[d] + before(d) * shape_.each[d];  // not negative
    own = own * shape_.each[d] + shifted % shape_.each[d];
    thread = thread + (shifted / shape_.each[d] - before(d)) * (d == 0 ? 1 : shape_.threads[0]);
  }
  return thread + own * (shape_.threads[0] * shape_.threads[1]);
}

Block Section::publish(const ArrayRef& values, const Place& place, const Expr& plane) const {
  return each_cell([&](const Cell& cell) {
    Expr hidden = boolean(true);
    for (int d = 0; d < shape_.rank; ++d) {
      hidden = both(hidden, is_within(cell.offset[d], number(after(d)), number(shape_.each[d] - before(d))));
    }
    Block block;
    append_if(block, negation(hidden), {Store{shared_, slot(cell, plane), load(values, place(cell.index)), {}}});
    return block;
  });
}

Block Section::gather(const ArrayRef& values, const Place& place, const Expr& plane) const {
  return visit(true, [&](const Cell& cell) {
    Expr own = boolean(true);
    for (int d = 0; d < shape_.rank; ++d) own = both(own, is_within(cell.offset[d], number(0), number(shape_.each[d])));
    Block block;
    append_if(block, negation(own), {Store{values, place(cell.index), load(shared_, slot(cell, plane)), {}}});
    return block;
  });
}

Expr Section::subscript(const Cell& cell) const {
  Expr index = as_index(stencil_.origin);
  for (int d = stencil_.rank(); d-- > 0;) index = index + cell.steps[d] * as_index(stencil_.dimensions[d].stride);
  return index;
}

Expr Section::is_in_box(const Cell& cell) const {
  Expr inside = boolean(true);
  for (int d = 0; d < doubtful(cell); ++d) {
    inside = all_of(inside, is_among(cell.steps[d], number(0), as_index(stencil_.dimensions[d].axis.trips)));
  }
  return inside;
}

Expr Section::load_source(const Cell& cell) const {
  return load(stencil_.source, minimum(maximum(subscript(cell), as_index(reach_.first)), as_index(reach_.end) - 1));
}

// Other groups are storing to the box, so this must not read it, even by running over the end of a row.
Block Section::load_border(const Cell& cell, const ArrayRef& values, const Expr& slot) const {
  Expr wanted = negation(is_in_box(cell));
  for (int d = 0; d < doubtful(cell); ++d) {
    const Dimension& dimension = stencil_.dimensions[d];
    const auto border = [&](int reach) { return select(closed_[d], number(0), number(reach)); };
    wanted = all_of(wanted, is_among(cell.steps[d], border(-dimension.before),
                                     as_index(dimension.axis.trips) + border(dimension.before + dimension.after)));
  }
  const Expr index = subscript(cell);
  if (!cell.deep) wanted = both(wanted, reach_.holds(index));
  return {If{wanted, {Store{values, slot, load(stencil_.destination, index), {}}}, {}}};
}

// A cell outside the box runs the body at the nearest point, where its other loads are safe.
Expr Section::apply(Block& block, const Cell& cell, const std::function<Expr(const Expr&, const Tap&)>& tap) const {
  Block body;
  for (int d = 0; d < stencil_.rank(); ++d) {
    const Axis& axis = stencil_.dimensions[d].axis;
    const Expr steps = minimum(maximum(cell.steps[d], number(0)), as_index(axis.trips) - 1);
    body.push_back(Declare{axis.counter, axis.counter_at(steps)});
  }
  for (const Tap& each : stencil_.taps) {
    const int shift = (shape_.rank > 1 ? each.offset[1] * width(0) : 0) + each.offset[0];
    body.push_back(Declare{each.var, tap(cell.index + shift, each)});
  }
  append(body, stencil_.body);
  hold(body, ref(stencil_.result));
  append(block, clone(body));
  return ref(block.back().as<Declare>()->var);
}

Block Section::store(const Cell& cell, const Expr& value) const {
  Expr wanted = boolean(true);
  for (int d = 0; d < shape_.rank; ++d) {
    const Expr first = number(shape_.repeats * before(d)), core = number(shape_.core(stencil_, d));
    wanted = all_of(wanted, is_among(place_[d] + cell.offset[d], first, core));
    wanted = all_of(wanted, less(cell.steps[d], as_index(stencil_.dimensions[d].axis.trips)));
  }
  return {If{wanted, {Store{stencil_.destination, subscript(cell), value, {}}}, {}}};
}

}  // namespace loft::schedule::gpu
