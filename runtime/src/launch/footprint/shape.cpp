#include "launch/footprint/shape.hpp"

namespace loft::launch {
namespace {

using plan::Access;
using plan::Id;
using plan::Mode;

constexpr Interval narrow_range{-(Wide(1) << 31) + (1 << 24), (Wide(1) << 31) - (1 << 24)};

/// With more iterations than places, two read one element, whatever data the subscript depends on.
bool is_crowded(const Piece& piece) {
  if (!piece.access->revised || !piece.slots.empty() || piece.offset.lost) return false;
  const std::optional<int> counter = piece.region.find({piece.access->counters.front()});
  const std::int64_t step = std::max<std::int64_t>(piece.offset.divisor(), 1);
  return counter && piece.region.system.bounds[*counter].count() > ceil_divide(piece.starts.count(), step);
}

}  // namespace

Shape::Shape(Evaluator& values, Interval slice)
    : plan_(values.plan), reaches_(plan_.buffers.size()), separate_(plan_.separations.size()) {
  Lineariser lineariser(values, premises_, slice);
  std::vector<Region> regions;
  const Access* last = nullptr;
  for (const Access& access : plan_.accesses) {
    if (last == nullptr || last->guard != access.guard || last->counters != access.counters) {
      regions = lineariser.where(access.guard, access.counters);
    }
    for (const Region& region : regions) add_piece(values, lineariser, {.access = &access, .region = region});
    last = &access;
  }
  for (int buffer = 0; buffer < int(reaches_.size()); ++buffer) {
    if (plan_.buffers[buffer].parent < 0) find_footprint(buffer);
    if (!conflict_ && has_conflict(buffer)) conflict_ = buffer;
  }
}

void Shape::add_piece(Evaluator& values, Lineariser& lineariser, Piece piece) {
  const Access& access = *piece.access;
  for (const Access* row = &access; row->parent_access >= 0; row = &plan_.accesses[row->parent_access]) {
    piece.slots.insert(piece.slots.begin(), lineariser.offset(piece.region, row->slot));
  }
  piece.offset = lineariser.offset(piece.region, access.offset);
  piece.region.shared = {};
  piece.starts = piece.region.system.range(piece.offset);
  const Id size = plan_.buffers[access.buffer].size;
  if (size != plan::none) clip(piece, std::int64_t(premises_.use(values, size)));
  if (piece.region.system.empty || piece.starts.empty()) return;
  Reach& reach = reaches_[access.buffer];
  reach.writes |= piece.writes();
  reach.pieces.push_back(std::move(piece));
}

void Shape::clip(Piece& piece, std::int64_t size) {
  const Interval inside{0, Wide(size) - piece.access->size};
  if (inside.covers(piece.starts)) return;
  System& system = piece.region.system;
  for (const Interval outside : {Interval::at_most(-1), Interval::at_least(inside.high + 1)}) {
    if (!system.exact) break;
    System beyond = system;
    beyond.require(piece.offset, outside);
    if (has_point(std::move(beyond)) != Answer::Yes) continue;
    overrun_ = piece.access->buffer;
    return;
  }
  system.require(piece.offset, inside);
  system.settle();
  piece.starts = system.range(piece.offset) & inside;
}

void Shape::find_footprint(int buffer) {
  Reach& reach = reaches_[buffer];
  if (reach.pieces.empty()) return;
  const bool has_size = plan_.buffers[buffer].size != plan::none;
  memory::ByteSet read, written, maybe_written, reached, in_doubt;
  for (const Piece& piece : reach.pieces) {
    const Access& access = *piece.access;
    const auto [bytes, certain] = cover(piece.region.system, piece.offset, access.size, !piece.writes());
    if (access.mode != Mode::Write) read |= bytes;
    // An update may stand for a conditional store, as a minimum does.
    if (piece.writes()) (certain && access.mode == Mode::Write ? written : maybe_written) |= bytes;
    if (!has_size) (certain ? reached : in_doubt) |= bytes;
  }
  constexpr std::int64_t under_a_page = 4095;
  const bool may_fault = !in_doubt.empty() && !(in_doubt - reached.closed(under_a_page)).empty();
  const auto own = has_size ? std::nullopt : std::optional(reached.hull());
  reach.footprint = memory::Footprint(read, std::move(written), maybe_written, may_fault, own);
}

void Shape::inherit_footprints(const Shape& earlier) {
  const auto are_equal = [](const memory::ByteSet& a, const memory::ByteSet& b) {
    return a.hull() == b.hull() && a.size() == b.size() && (a.size() == a.hull().size() || (a - b).empty());
  };
  for (std::size_t buffer = 0; buffer < reaches_.size(); ++buffer) {
    memory::Footprint& own = reaches_[buffer].footprint;
    const memory::Footprint& old = earlier.reaches_[buffer].footprint;
    if (own.may_fault() == old.may_fault() && are_equal(own.needed(), old.needed()) &&
        are_equal(own.stray(), old.stray()) && are_equal(own.written(), old.written()) &&
        are_equal(own.maybe_written(), old.maybe_written())) {
      own = old;
    }
  }
}

bool Shape::has_conflict(int buffer) const {
  const std::vector<Piece>& pieces = reaches_[buffer].pieces;
  if (!reaches_[buffer].writes) return false;
  if (std::ranges::any_of(pieces, is_crowded)) return true;
  for (auto a = pieces.begin(); a != pieces.end(); ++a) {
    for (auto b = a; b != pieces.end(); ++b) {
      const Access &first = *a->access, &second = *b->access;
      if (first.mode == second.mode && first.mode != Mode::Write) continue;
      if (first.scanned != second.scanned && meet(*a, *b, 0, {}) != Answer::No) return true;
      const bool must_prove = first.accumulates && second.accumulates;
      const bool can_show = a->region.system.exact && b->region.system.exact;
      if (first.counters.empty() || !(must_prove || can_show)) continue;
      const Answer answer = meet(*a, *b, 0, {first.counters.front()});
      if (must_prove ? answer != Answer::No : answer == Answer::Yes) return true;
    }
  }
  return false;
}

bool Shape::may_meet(const Alias& alias) const {
  for (const Piece& a : reaches_[alias.first].pieces) {
    for (const Piece& b : reaches_[alias.second].pieces) {
      if ((a.writes() || b.writes()) && meet(a, b, alias.distance, {}) != Answer::No) return true;
    }
  }
  return false;
}

bool Shape::is_harmless(const Alias& alias) const {
  // Kernels may delay an update or a scanned store, so those must not meet another access even within an iteration.
  const auto keeps_its_place = [](const Access& access) {
    return access.mode != Mode::Update && !access.scanned && !access.counters.empty();
  };
  for (const Piece& a : reaches_[alias.first].pieces) {
    for (const Piece& b : reaches_[alias.second].pieces) {
      if (!a.writes() && !b.writes()) continue;
      const bool in_order = keeps_its_place(*a.access) && keeps_its_place(*b.access);
      if (meet(a, b, alias.distance, {in_order ? a.access->counters.front() : plan::none}) != Answer::No) return false;
    }
  }
  return true;
}

bool Shape::is_separate(const plan::Separation& separation, const std::vector<bool>& same, const Alias& alias) const {
  const auto is_listed = [&](const Piece& piece) {
    return std::ranges::count(separation.accesses, piece.access - plan_.accesses.data()) != 0;
  };
  const bool one_buffer = alias.first == alias.second;
  for (const Piece& a : reaches_[alias.first].pieces) {
    if (!is_listed(a)) continue;
    for (const Piece& b : reaches_[alias.second].pieces) {
      const bool commute = a.access->mode == b.access->mode && a.access->mode != Mode::Write;
      if (commute || (one_buffer && &b < &a) || !is_listed(b)) continue;
      if (meet(a, b, alias.distance, {separation.differing, &same}) != Answer::No) return false;
    }
  }
  return true;
}

bool Shape::is_separate(Evaluator& values, int separation, std::span<const Alias> aliases) {
  std::optional<bool>& within_buffers = separate_[separation];
  if (within_buffers && (aliases.empty() || !*within_buffers)) return *within_buffers;
  const plan::Separation& claim = plan_.separations[separation];
  const std::vector<bool>& same = values.same_in(separation);
  const auto holds = [&](const Alias& alias) { return is_separate(claim, same, alias); };
  if (!within_buffers) {
    bool all = true;
    for (int buffer = 0; all && buffer < int(reaches_.size()); ++buffer) {
      all = !reaches_[buffer].writes || holds({buffer, buffer, 0});
    }
    within_buffers = all;
  }
  return *within_buffers && std::ranges::all_of(aliases, holds);
}

bool Shape::counter_is_narrow(Evaluator& values, Id counter) {
  const auto fits_in = [&](const Region& region) {
    const std::optional<int> variable = region.find({counter});
    return variable && narrow_range.covers(region.system.bounds[*variable]);
  };
  if (std::ranges::all_of(Lineariser(values, premises_).where(plan::none, {counter}), fits_in)) return true;
  // Limits that come from data, as in a sparse row, are bounded by the size of what the counter subscripts.
  if (!values.roles[counter].has_unknown) return false;
  return std::ranges::any_of(reaches_, [&](const Reach& reach) {
    return std::ranges::any_of(reach.pieces, [&](const Piece& piece) {
      const Id guard = piece.access->guard;
      const bool guard_hides = guard != plan::none && values.roles[guard].has_counter;
      return !guard_hides && fits_in(piece.region);
    });
  });
}

bool Shape::is_narrow(Evaluator& values) {
  if (narrow_) return *narrow_;
  bool narrow = true;
  for (const Reach& reach : reaches_) {
    for (const Piece& piece : reach.pieces) {
      const int element = std::min(piece.access->size, plan::size_of(plan::Scalar(piece.access->element)));
      narrow = narrow && piece.slots.empty() && (narrow_range * element).covers(piece.starts);
    }
  }
  for (Id id = 0; narrow && id < Id(plan_.values.size()); ++id) {
    narrow = plan_.values[id].op != plan::Op::Counter || counter_is_narrow(values, id);
  }
  return narrow_.emplace(narrow);
}

bool Shape::never_fails(Evaluator& values) {
  if (never_fails_) return *never_fails_;
  Lineariser lineariser(values, premises_);
  const auto is_unreachable = [](const Region& region) { return has_point(region.system) == Answer::No; };
  return never_fails_.emplace(std::ranges::all_of(plan_.checks, [&](const plan::Check& check) {
    return std::ranges::all_of(lineariser.where(check.guard, check.counters), is_unreachable);
  }));
}

}  // namespace loft::launch
