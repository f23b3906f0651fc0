#include "memory/pieces.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace loft::memory::pieces {
namespace {

constexpr Address lowest = std::numeric_limits<Address>::min();
constexpr Address highest = std::numeric_limits<Address>::max();

bool keeps(Operation operation, bool in_left, bool in_right) {
  switch (operation) {
    case Operation::Union: return in_left || in_right;
    case Operation::Intersection: return in_left && in_right;
    default: return in_left && !in_right;
  }
}

Range range_of(Range range) { return range; }
Range range_of(const Piece& piece) { return piece.range; }

/// Cuts the line wherever an item of either list begins or ends. Calls `visit` with each stretch that an item covers,
/// and with the item of each list that covers it, or null.
template <class Item, class Visit>
void sweep(std::span<const Item> left, std::span<const Item> right, Visit visit) {
  Address at = lowest;
  const auto next = [&](std::span<const Item> list) {
    if (list.empty()) return Range{highest, highest};
    return Range{std::max(at, range_of(list.front()).begin), range_of(list.front()).end};
  };
  while (!left.empty() || !right.empty()) {
    const Range a = next(left), b = next(right);
    const Address begin = std::min(a.begin, b.begin);
    const bool in_left = a.begin == begin, in_right = b.begin == begin;
    at = std::min(in_left ? a.end : a.begin, in_right ? b.end : b.begin);
    visit(Range{begin, at}, in_left ? &left.front() : nullptr, in_right ? &right.front() : nullptr);
    if (in_left && a.end == at) left = left.subspan(1);
    if (in_right && b.end == at) right = right.subspan(1);
  }
}

void add_run(std::vector<Range>& list, Range run) {
  if (run.empty()) return;
  if (!list.empty() && list.back().end == run.begin)
    list.back().end = run.end;
  else
    list.push_back(run);
}

/// The members below `address`, counted from address zero.
std::int64_t rank(const Piece& piece, Address address) {
  const Address base = round_down(address, piece.period);
  std::int64_t in_period = 0, below = 0;
  for (const Range run : piece.pattern) {
    in_period += run.size();
    below += std::clamp<std::int64_t>(address - base - run.begin, 0, run.size());
  }
  return base / piece.period * in_period + below;
}

/// The range from the piece's first member to its last.
Range trimmed(const Piece& piece) {
  const auto [begin, end] = piece.range;
  const Address low = round_down(begin, piece.period), high = round_down(end - 1, piece.period);
  const auto first = std::ranges::partition_point(piece.pattern, [&](Range run) { return low + run.end <= begin; });
  const auto last = std::ranges::partition_point(piece.pattern, [&](Range run) { return high + run.begin < end; });
  return {first == piece.pattern.end() ? low + piece.period + piece.pattern.front().begin
                                       : std::max(begin, low + first->begin),
          last == piece.pattern.begin() ? high - piece.period + piece.pattern.back().end
                                        : std::min(end, high + std::prev(last)->end)};
}

/// Whether `model`'s pattern gives just the members of `other` and none in the gap between the two.
bool extends_over(const Piece& model, const Piece& other, Range gap) {
  if (model.pattern.empty()) return other.pattern.empty() && gap.empty();
  const bool agrees = other.pattern.empty() ? count(model, other.range) == other.range.size()
                                            : other.period == model.period && other.pattern == model.pattern;
  return agrees && count(model, gap) == 0;
}

/// Combines two pieces over a stretch that both cover, by way of a pattern that is a multiple of both.
void combine_patterns(List& result, Range stretch, const Piece& left, const Piece& right, std::int64_t period,
                      Operation operation) {
  std::vector<Range> pattern;
  sweep<Range>(runs(left, {0, period}), runs(right, {0, period}), [&](Range run, const Range* a, const Range* b) {
    if (keeps(operation, a != nullptr, b != nullptr)) add_run(pattern, run);
  });
  if (!pattern.empty()) append(result, {stretch, period, std::move(pattern)});
}

void combine_into(List& result, std::span<const Piece> left, std::span<const Piece> right, Operation operation);

void combine_both(List& result, Range stretch, const Piece& left, const Piece& right, Operation operation) {
  if (constexpr std::int64_t few_bytes = 64; stretch.size() <= few_bytes) {
    return sweep<Range>(runs(left, stretch), runs(right, stretch), [&](Range run, const Range* a, const Range* b) {
      if (keeps(operation, a != nullptr, b != nullptr)) append(result, {run});
    });
  }
  const bool left_is_coarser = run_count(left, stretch) < run_count(right, stretch);
  const Piece& coarse = left_is_coarser ? left : right;
  const Piece& fine = left_is_coarser ? right : left;
  if (left.pattern.empty() || right.pattern.empty() || left.period == right.period)
    return combine_patterns(result, stretch, left, right, std::max(left.period, right.period), operation);

  const std::int64_t factor = left.period / std::gcd(left.period, right.period);
  if (factor <= stretch.size() / right.period &&
      run_count(fine, {0, factor * right.period}) <= run_count(coarse, stretch))
    return combine_patterns(result, stretch, left, right, factor * right.period, operation);

  // The common pattern would be longer than the coarser piece written out run by run.
  List written_out;
  for (const Range run : runs(coarse, stretch)) written_out.push_back({run});
  const List clipped = {{stretch, fine.period, fine.pattern}};
  combine_into(result, left_is_coarser ? written_out : clipped, left_is_coarser ? clipped : written_out, operation);
}

void combine_into(List& result, std::span<const Piece> left, std::span<const Piece> right, Operation operation) {
  sweep(left, right, [&](Range stretch, const Piece* a, const Piece* b) {
    if (a && b) return combine_both(result, stretch, *a, *b, operation);
    const Piece& only = a ? *a : *b;
    if (keeps(operation, a != nullptr, b != nullptr)) append(result, {stretch, only.period, only.pattern});
  });
}

}  // namespace

std::int64_t count(const Piece& piece, Range range) {
  if (range.empty()) return 0;
  return piece.pattern.empty() ? range.size() : rank(piece, range.end) - rank(piece, range.begin);
}

std::vector<Range> runs(const Piece& piece, Range range) {
  if (piece.pattern.empty()) return {range};
  std::vector<Range> result;
  for (Address base = round_down(range.begin, piece.period); base < range.end; base += piece.period)
    for (const Range run : piece.pattern)
      add_run(result, {std::max(base + run.begin, range.begin), std::min(base + run.end, range.end)});
  return result;
}

std::int64_t run_count(const Piece& piece, Range range) {
  return piece.pattern.empty() ? 1 : (range.size() / piece.period + 1) * std::ssize(piece.pattern);
}

std::vector<Range> pattern_of(std::span<const Range> runs, std::int64_t period) {
  const Address wrap = round_down(runs.front().begin, period) + period;
  std::vector<Range> pattern;
  for (const Range run : runs) add_run(pattern, {std::max(run.begin, wrap) - wrap, run.end - wrap});
  for (const Range run : runs) add_run(pattern, {run.begin - wrap + period, std::min(run.end, wrap) - wrap + period});
  return pattern;
}

void append(List& list, Piece piece) {
  if (!piece.range.empty() && !piece.pattern.empty()) piece.range = trimmed(piece);
  if (piece.range.empty()) return;
  if (count(piece, piece.range) == piece.range.size()) piece = {piece.range};
  while (!list.empty()) {
    Piece& last = list.back();
    const Range gap = {last.range.end, piece.range.begin}, both = {last.range.begin, piece.range.end};
    if (extends_over(last, piece, gap))
      piece = std::move(last);
    else if (!extends_over(piece, last, gap))
      break;
    piece.range = both;
    list.pop_back();
  }
  list.push_back(std::move(piece));
}

std::span<const Piece> meeting(std::span<const Piece> list, Range range) {
  const auto first = std::ranges::partition_point(list, [&](const Piece& p) { return p.range.end <= range.begin; });
  return {first, std::partition_point(first, list.end(), [&](const Piece& p) { return p.range.begin < range.end; })};
}

List combine(std::span<const Piece> left, std::span<const Piece> right, Operation operation) {
  List result;
  combine_into(result, left, right, operation);
  return result;
}

}  // namespace loft::memory::pieces
