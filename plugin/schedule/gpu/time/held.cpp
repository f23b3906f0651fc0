#include <utility>

#include "schedule/gpu/time/passes.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;

Variant held_steps(const Domain& domain, const Stencil& stencil, const SectionShape& shape) {
  using Cell = Section::Cell;
  Draft draft(domain, "held", number(shape.threads[0] * shape.threads[1]));
  Section section(draft, stencil, shape, 2);
  Block block;
  section.enter(block, group_index());
  const auto values = [&](const char* suffix) {
    return registers(block, stencil.source->name + suffix, stencil.source->element, number(section.cells()));
  };
  const ArrayRef older = values("_older"), now = values("_now");
  const auto start = [&](const Cell& cell) {
    Block body{Store{now, cell.index, section.load_source(cell), {}},
               Store{older, cell.index, integer(older->element, 0), {}}};
    append(body, section.load_border(cell, older, cell.index));
    return body;
  };
  append(block, section.each_cell(start));

  const auto advance = [&](const Cell& cell) {
    Block body;
    const Expr value = section.apply(body, cell, [&](const Expr& index, const Tap&) { return load(now, index); });
    body.push_back(Store{older, cell.index, select(section.is_in_box(cell), value, load(older, cell.index)), {}});
    return body;
  };
  const auto exchange = [&](const Cell& cell) {
    Block body;
    const Expr newest = let(body, "newest", load(older, cell.index));
    append(body, {Store{older, cell.index, load(now, cell.index), {}}, Store{now, cell.index, newest, {}}});
    return body;
  };
  For steps = count_up("step", number(0), number(shape.repeats), number(1), [&](const Expr& step) {
    // Steps take turns with two planes of shared memory, so one barrier is enough.
    Block body = section.publish(now, std::identity(), step % 2);
    body.push_back(Barrier{});
    append(body, section.gather(now, std::identity(), step % 2));
    append(body, section.each_cell(advance));
    append(body, section.each_cell(exchange));
    return body;
  });
  steps.hints.unroll = 2;
  block.push_back(std::move(steps));
  append(block, section.each_cell([&](const Cell& cell) { return section.store(cell, load(now, cell.index)); }));
  draft.add_kernel("", std::move(block), section.count());
  return draft.finish(std::to_string(shape.repeats) + " steps on overlapping tiles in registers");
}

}  // namespace loft::schedule::gpu
