#include "memory/byte_set.hpp"

#include <algorithm>
#include <iterator>

#include "memory/pieces.hpp"

namespace loft::memory {
namespace {

using pieces::Operation;
using Piece = ByteSet::Piece;

/// Changes only the pieces near `other`, so that a small change to a large set is cheap.
void update(pieces::List& list, const ByteSet& other, const pieces::List& other_pieces, Operation operation) {
  if (other.empty()) return;
  const auto met = pieces::meeting(list, other.hull());
  auto first = list.begin() + (met.data() - list.data());
  auto last = first + std::ssize(met);
  if (first != list.begin()) --first;
  if (last != list.end()) ++last;
  pieces::List changed = pieces::combine({first, last}, other_pieces, operation);
  const auto common = std::min(last - first, std::ssize(changed));
  first = list.erase(std::move(changed.begin(), changed.begin() + common, first), last);
  list.insert(first, std::make_move_iterator(changed.begin() + common), std::make_move_iterator(changed.end()));
}

/// Adds the copies of `run`, a period apart, that lie in `range`; the first and last may be cut short.
void add_copies(std::vector<Rectangle>& result, Range run, std::int64_t period, Range range) {
  const auto add_cut = [&](Address begin) {
    const Range cut = {std::max(begin, range.begin), std::min(begin + run.size(), range.end)};
    if (!cut.empty()) result.push_back({cut.begin, cut.size()});
  };
  const Address first = pieces::round_up(range.begin - run.begin, period) + run.begin;
  const std::int64_t rows = first + run.size() > range.end ? 0 : (range.end - run.size() - first) / period + 1;
  add_cut(first - period);
  if (rows > 0) result.push_back({first, run.size(), rows, period});
  add_cut(first + rows * period);
}

}  // namespace

ByteSet::ByteSet(Range range) { pieces::append(pieces_, {range}); }

ByteSet::ByteSet(Range first, std::span<const Repeat> axes) {
  std::vector<Repeat> forward;
  for (const auto [count, stride] : axes) {
    if (count <= 0 || first.empty()) return;
    if (stride < 0) first = {first.begin + (count - 1) * stride, first.end + (count - 1) * stride};
    if (count > 1 && stride != 0) forward.push_back({count, std::abs(stride)});
  }
  std::ranges::sort(forward, {}, &Repeat::stride);
  *this = first;
  for (const Repeat axis : forward) *this = repeated(axis);
}

ByteSet ByteSet::repeated(Repeat axis) const {
  const Range one = hull(), all = {one.begin, one.end + (axis.count - 1) * axis.stride};
  if (axis.count == 1) return *this;
  if (axis.stride <= one.size() && size() == one.size()) return all;
  if (axis.stride < one.size()) {
    const ByteSet half = repeated({(axis.count + 1) / 2, axis.stride});
    return half | half.shifted(axis.count / 2 * axis.stride);
  }
  ByteSet result;
  std::int64_t run_count = 0;
  for (const Piece& piece : pieces_) run_count += pieces::run_count(piece, piece.range);
  const Piece& front = pieces_.front();
  if (pieces_.size() == 1 && axis.stride % front.period == 0 &&
      pieces::count(front, {one.end, one.begin + axis.stride}) == 0) {
    pieces::append(result.pieces_, {all, front.period, front.pattern});
  } else if (run_count <= axis.count) {
    std::vector<Range> runs;
    for (const Piece& piece : pieces_) std::ranges::copy(pieces::runs(piece, piece.range), std::back_inserter(runs));
    pieces::append(result.pieces_, {all, axis.stride, pieces::pattern_of(runs, axis.stride)});
  } else {
    for (std::int64_t copy = 0; copy < axis.count; ++copy)
      for (Piece& piece : shifted(copy * axis.stride).pieces_) pieces::append(result.pieces_, std::move(piece));
  }
  return result;
}

std::int64_t ByteSet::size() const {
  std::int64_t bytes = 0;
  for (const Piece& piece : pieces_) bytes += pieces::count(piece, piece.range);
  return bytes;
}

Range ByteSet::hull() const { return empty() ? Range{} : Range{pieces_.front().range.begin, pieces_.back().range.end}; }

bool ByteSet::meets(Range range) const {
  return std::ranges::any_of(pieces::meeting(pieces_, range), [&](const Piece& piece) {
    return pieces::count(piece, {std::max(range.begin, piece.range.begin), std::min(range.end, piece.range.end)}) > 0;
  });
}

ByteSet ByteSet::shifted(std::int64_t distance) const {
  ByteSet result = *this;
  const auto shift = [&](Range& range) { range = {range.begin + distance, range.end + distance}; };
  for (Piece& piece : result.pieces_) {
    shift(piece.range);
    std::ranges::for_each(piece.pattern, shift);
    if (!piece.pattern.empty()) piece.pattern = pieces::pattern_of(piece.pattern, piece.period);
  }
  return result;
}

ByteSet ByteSet::closed(std::int64_t gap) const {
  ByteSet result;
  for (const Piece& piece : pieces_) {
    std::vector<Range> pattern;
    for (const Range run : piece.pattern) {
      if (!pattern.empty() && run.begin - pattern.back().end <= gap)
        pattern.back().end = run.end;
      else
        pattern.push_back(run);
    }
    if (!pattern.empty() && pattern.front().begin + piece.period - pattern.back().end <= gap) {
      pattern.front().begin = 0;
      pattern.back().end = piece.period;
    }
    pieces::append(result.pieces_, {piece.range, piece.period, std::move(pattern)});
  }
  return result;
}

std::vector<Rectangle> ByteSet::rectangles() const {
  std::vector<Rectangle> result;
  for (const Piece& piece : pieces_) {
    std::span<const Range> pattern = piece.pattern;
    if (pattern.empty()) {
      result.push_back({piece.range.begin, piece.range.size()});
    } else if (pattern.front().begin == 0 && pattern.back().end == piece.period) {
      add_copies(result, {pattern.back().begin, piece.period + pattern.front().end}, piece.period, piece.range);
      pattern = pattern.subspan(1, pattern.size() - 2);
    }
    for (const Range run : pattern) add_copies(result, run, piece.period, piece.range);
  }
  return result;
}

ByteSet ByteSet::operator&(const ByteSet& other) const {
  ByteSet result;
  result.pieces_ = pieces::combine(pieces::meeting(pieces_, other.hull()), pieces::meeting(other.pieces_, hull()),
                                   Operation::Intersection);
  return result;
}

ByteSet ByteSet::operator|(const ByteSet& other) const {
  ByteSet result;
  result.pieces_ = pieces::combine(pieces_, other.pieces_, Operation::Union);
  return result;
}

ByteSet ByteSet::operator-(const ByteSet& other) const {
  ByteSet result;
  result.pieces_ = pieces::combine(pieces_, pieces::meeting(other.pieces_, hull()), Operation::Difference);
  return result;
}

ByteSet& ByteSet::operator|=(const ByteSet& other) {
  update(pieces_, other, other.pieces_, Operation::Union);
  return *this;
}

ByteSet& ByteSet::operator-=(const ByteSet& other) {
  update(pieces_, other, other.pieces_, Operation::Difference);
  return *this;
}

}  // namespace loft::memory
