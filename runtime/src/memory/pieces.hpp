// The arithmetic behind `ByteSet`: ordered lists of ranges, each with a pattern that repeats.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "memory/byte_set.hpp"

namespace loft::memory::pieces {

using Piece = ByteSet::Piece;
using List = std::vector<Piece>;

enum class Operation : std::uint8_t { Union, Intersection, Difference };

/// The greatest multiple of `step` that is not above `address`.
inline Address round_down(Address address, std::int64_t step) { return address - ((address % step) + step) % step; }
inline Address round_up(Address address, std::int64_t step) { return round_down(address + step - 1, step); }

/// How many addresses of `range` the piece would hold if it had no ends.
std::int64_t count(const Piece& piece, Range range);

/// The runs of such addresses, in order.
std::vector<Range> runs(const Piece& piece, Range range);
/// About how many of them there are.
std::int64_t run_count(const Piece& piece, Range range);

/// The pattern that `runs` make when they repeat. They lie within one period of each other.
std::vector<Range> pattern_of(std::span<const Range> runs, std::int64_t period);

/// Adds a piece that lies after all others: trims it, and joins it to the last if one pattern describes both.
void append(List& list, Piece piece);

/// The pieces whose ranges meet `range`.
std::span<const Piece> meeting(std::span<const Piece> list, Range range);

List combine(std::span<const Piece> left, std::span<const Piece> right, Operation operation);

}  // namespace loft::memory::pieces
