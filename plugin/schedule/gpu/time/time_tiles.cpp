// Chooses the shapes for a stencil: as many steps as registers and shared memory allow.
#include <algorithm>
#include <utility>

#include "schedule/gpu/schedules.hpp"
#include "schedule/gpu/time/passes.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

/// Shapes, best first, for grids of some size. The bounds are points for each multiprocessor.
struct Use {
  int rank = 1;
  std::vector<SectionShape> shapes;
  std::int64_t least_points = 0, most_points = 0;
  int most_overlap = 0;  // cells that a pass computes, in hundredths of the points
};

/// A small grid is limited by its launches, so it takes many steps at any cost in overlap. The short passes also
/// take the launches that are left over from a long one.
std::vector<Use> uses() {
  return {
      {1, {{1, {256, 1}, {4, 1}, 31}}},
      {1, {{1, {256, 1}, {4, 1}, 7}}},
      {2, {{2, {16, 16}, {4, 4}, 15}, {2, {16, 16}, {3, 3}, 11}}, 0, 1200},
      {2, {{2, {32, 8}, {2, 8}, 7}, {2, {32, 8}, {2, 4}, 5}}, 0, 0, 250},
      {2, {{1, {128, 1}, {3, 1}, 11}, {1, {128, 1}, {2, 1}, 11}}, 1 << 14, 0, 200},
      {3, {{2, {32, 16}, {2, 2}, 3}, {2, {32, 8}, {1, 4}, 3}}, 1 << 15, 0, 200},
  };
}

bool is_streamed(const Stencil& stencil, const SectionShape& shape) { return shape.rank < stencil.rank(); }

int registers_of(const Stencil& stencil, const SectionShape& shape) {
  const int values = is_streamed(stencil, shape) ? streamed_values(stencil, shape) : 2 * shape.each[0] * shape.each[1];
  return values * std::max(plan::size_of(stencil.source->element) / 4, 1);
}

bool fits(const Stencil& stencil, const SectionShape& shape) {
  constexpr int most_registers = 72, most_shared_bytes = 40 << 10;
  const int planes = is_streamed(stencil, shape) ? shape.repeats : 2;
  const int bytes = planes * shape.extent(0) * shape.extent(1) * plan::size_of(stencil.source->element);
  for (int d = 0; d < shape.rank; ++d) {
    if (2 * shape.core(stencil, d) < shape.extent(d)) return false;
  }
  return bytes <= most_shared_bytes && registers_of(stencil, shape) <= most_registers;
}

/// The first shape that fits, or else the last with fewer steps.
std::optional<SectionShape> choose_shape(const Stencil& stencil, const std::vector<SectionShape>& shapes) {
  const auto found = std::ranges::find_if(shapes, [&](const SectionShape& shape) { return fits(stencil, shape); });
  if (found != shapes.end()) return *found;
  for (SectionShape shape = shapes.back(); shape.repeats > 1; shape.repeats -= 2) {
    if (fits(stencil, shape)) return shape;
  }
  return std::nullopt;
}

Expr suits(const Domain& domain, const Stencil& stencil, const Use& use, const SectionShape& shape) {
  const Expr points = domain.points(), units = operation(Op::Units, Scalar::I64);
  Expr condition = at_most(units * use.least_points, points);
  if (use.most_points > 0) condition = both(condition, at_most(points, units * use.most_points));
  Expr cells = is_streamed(stencil, shape) ? stencil.dimensions.back().axis.trips : wide(1);
  for (int d = 0; d < shape.rank; ++d) {
    cells = cells * ceil_div(stencil.dimensions[d].axis.trips, wide(shape.core(stencil, d))) * shape.extent(d);
  }
  if (use.most_overlap == 0) return condition;
  // Overlap costs nothing until every multiprocessor has a section.
  const Expr spare = units * (shape.extent(0) * shape.extent(1));
  return both(condition, at_most(cells, maximum(points * use.most_overlap / 100, spare)));
}

/// How many groups the registers of a multiprocessor hold, if a thread needs some besides the stencil's values.
int resident_groups(const Stencil& stencil, const SectionShape& shape) {
  constexpr int registers = 1 << 16, others = 80;
  return std::max(registers / (shape.threads[0] * shape.threads[1]) / (registers_of(stencil, shape) + others), 1);
}

}  // namespace

std::vector<Variant> time_tiles(const Domain& domain) {
  const std::optional<Stencil> stencil = find_stencil(domain);
  if (!stencil) return {};
  std::vector<Variant> variants;
  for (const Use& use : uses()) {
    const auto shape = use.rank == stencil->rank() ? choose_shape(*stencil, use.shapes) : std::nullopt;
    if (!shape) continue;
    const bool streamed = is_streamed(*stencil, *shape);
    Variant variant = (streamed ? streamed_steps : held_steps)(domain, *stencil, *shape);
    if (streamed) variant.kernels[0].resident = number(resident_groups(*stencil, *shape));
    variant.condition = both(variant.condition, suits(domain, *stencil, use, *shape));
    stand_for_launches(variant, *stencil, shape->repeats);
    variants.push_back(std::move(variant));
  }
  return variants;
}

}  // namespace loft::schedule::gpu
