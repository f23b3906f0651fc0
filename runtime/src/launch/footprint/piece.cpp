#include "launch/footprint/piece.hpp"

namespace loft::launch {
namespace {

using memory::Range;
using memory::Repeat;

/// The steps of a form over a box, finest first, with those that continue one another joined.
std::vector<Repeat> axes_of(const System& system, const Form& form) {
  std::vector<Repeat> axes;
  for (const Term& term : form.terms()) {
    const Wide count = system.bounds[term.variable].count();
    if (count > 1) axes.push_back({std::int64_t(count), std::abs(term.coefficient)});
  }
  std::ranges::sort(axes, {}, &Repeat::stride);
  std::vector<Repeat> joined;
  for (const Repeat& axis : axes) {
    Repeat* const last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && axis.stride % last->stride == 0 && axis.stride / last->stride <= last->count) {
      last->count += (axis.count - 1) * (axis.stride / last->stride);
    } else {
      joined.push_back(axis);
    }
  }
  return joined;
}

/// Nothing if the set would take too much memory.
std::optional<Coverage> cover_box(const System& system, const Form& offset, int size, bool loosely) {
  const Interval starts = system.box(offset);
  std::vector<Repeat> axes = axes_of(system, offset);
  Range run{Address(starts.low), Address(starts.low) + size};
  while (!axes.empty() && axes.front().stride <= run.size()) {
    run.end += (axes.front().count - 1) * axes.front().stride;
    axes.erase(axes.begin());
  }
  const bool certain = system.exact && system.is_box();
  if (axes.empty()) return Coverage{run, certain};

  constexpr double most_pieces = 1 << 16;
  double runs = 1;
  for (const Repeat& axis : axes) runs *= double(axis.count);
  const Range hull{run.begin, Address(starts.high) + size};
  constexpr std::int64_t page = 4096;
  const bool skips_no_page = axes.size() == 1 && axes.front().stride - run.size() < page;
  if (loosely && skips_no_page && 2 * runs * double(run.size()) >= double(hull.size())) return Coverage{hull, certain};
  if (runs / double(axes.front().count) > most_pieces) return std::nullopt;
  return Coverage{memory::ByteSet(run, axes), certain};
}

/// Every `step`th start in the range.
Coverage cover_range(const Form& offset, Interval starts, int size) {
  const std::int64_t step = std::max<std::int64_t>(offset.divisor(), 1);
  const Interval steps = (starts + -offset.constant).divided(step);
  if (steps.empty()) return {};
  const auto first = Address(offset.constant + steps.low * step);
  const Repeat axis{std::int64_t(steps.count()), step};
  return {memory::ByteSet({first, first + size}, {&axis, 1}), false};
}

Form renamed(const Form& form, const std::vector<int>& names) {
  Form result(form.constant);
  result.lost = form.lost;
  for (const Term& term : form.terms()) result.add(names[term.variable], term.coefficient);
  return result;
}

/// Adds the region `second` to a system that holds `first`, and gives the new number of each of its variables.
std::vector<int> join(System& system, const Region& first, const Region& second, const std::vector<bool>* same) {
  std::vector<int> names;
  names.reserve(second.origins.size());
  for (const Origin& origin : second.origins) {
    const Interval range = second.system.bounds[names.size()];
    const std::optional<int> twin = same != nullptr && (*same)[origin.id] ? first.find(origin) : std::nullopt;
    if (twin) system.require(Form::variable(*twin), range);
    names.push_back(twin ? *twin : system.add_variable(range));
  }
  for (const Constraint& each : second.system.constraints) system.require(renamed(each.form, names), each.range);
  for (const Form& form : second.system.nonzero) system.require_nonzero(renamed(form, names));
  system.exact &= second.system.exact;
  return names;
}

}  // namespace

Coverage cover(const System& system, const Form& offset, int size, bool loosely) {
  if (!system.constraints.empty() && system.exact) {
    // With `i = 100 * row + column` solved for `i`, the rest is often a box.
    System solved = system;
    Form rewritten = offset;
    while (solved.eliminate_equality(&rewritten)) solved.settle();
    if (solved.empty) return {};
    if (solved.is_box() && !rewritten.lost) return cover(solved, rewritten, size, loosely);
  }
  const Interval starts = system.range(offset) & address_space;
  if (starts == system.box(offset)) {
    if (std::optional<Coverage> coverage = cover_box(system, offset, size, loosely)) return std::move(*coverage);
  }
  return cover_range(offset, starts, size);
}

Answer meet(const Piece& a, const Piece& b, Wide distance, Pairing pairing) {
  const Interval overlap = Interval{1 - a.access->size, b.access->size - 1} + distance;
  if (((a.starts - b.starts) & overlap).empty()) return Answer::No;
  System system;
  system.bounds.reserve(a.region.origins.size() + b.region.origins.size());
  system = a.region.system;
  const std::vector<int> names = join(system, a.region, b.region, pairing.same);
  system.require(a.offset - renamed(b.offset, names), overlap);
  for (std::size_t level = 0; level < std::min(a.slots.size(), b.slots.size()); ++level) {
    system.require(a.slots[level] - renamed(b.slots[level], names), Interval::point(0));
  }
  const std::optional<int> left = a.region.find({pairing.differing}), right = b.region.find({pairing.differing});
  if (left && right) system.require_nonzero(Form::variable(*left) - Form::variable(names[*right]));
  return system.empty ? Answer::No : has_point(std::move(system));
}

bool may_reach(const Piece& piece, Range offsets) {
  const Interval starts{Wide(offsets.begin) - piece.access->size + 1, Wide(offsets.end) - 1};
  if ((piece.starts & starts).empty()) return false;
  System system = piece.region.system;
  system.require(piece.offset, starts);
  return has_point(std::move(system)) != Answer::No;
}

}  // namespace loft::launch
