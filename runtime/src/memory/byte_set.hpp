// An exact set of byte addresses that stays small when it is regular.
//
// The interior of a grid, or one member of a billion structs, is one piece: a range and a pattern that repeats in it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace loft::memory {

/// A host address, or an offset from one.
using Address = std::int64_t;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

struct Range {
  Address begin = 0;
  Address end = 0;

  static Range of(const void* first, std::int64_t bytes) { return {address_of(first), address_of(first) + bytes}; }
  std::int64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool meets(Range other) const { return begin < other.end && other.begin < end; }
  bool covers(Range other) const { return begin <= other.begin && other.end <= end; }
  bool operator==(const Range&) const = default;
};

struct Repeat {
  std::int64_t count = 1;
  std::int64_t stride = 0;
};

/// `rows` runs of `width` bytes that start `pitch` apart.
struct Rectangle {
  Address begin = 0;
  std::int64_t width = 0;
  std::int64_t rows = 1;
  std::int64_t pitch = 0;
};

class ByteSet {
 public:
  ByteSet() = default;
  ByteSet(Range range);
  /// `first` and its copies along each axis. Axes may come in any order, run backwards or overlap.
  ByteSet(Range first, std::span<const Repeat> axes);

  bool empty() const { return pieces_.empty(); }
  /// The number of bytes.
  std::int64_t size() const;
  Range hull() const;
  bool meets(Range range) const;
  ByteSet shifted(std::int64_t distance) const;
  /// The set with the gaps inside each piece filled where they are no longer than `gap`.
  ByteSet closed(std::int64_t gap) const;
  /// Disjoint rectangles that make up the set.
  std::vector<Rectangle> rectangles() const;

  ByteSet operator&(const ByteSet& other) const;
  ByteSet operator|(const ByteSet& other) const;
  ByteSet operator-(const ByteSet& other) const;
  ByteSet& operator|=(const ByteSet& other);
  ByteSet& operator-=(const ByteSet& other);

  /// The addresses in `range` whose remainder by `period` lies in `pattern`. With no pattern, all of them.
  struct Piece {
    Range range;
    std::int64_t period = 1;
    std::vector<Range> pattern;
  };

 private:
  ByteSet repeated(Repeat axis) const;

  std::vector<Piece> pieces_;  // in order and disjoint; each range begins and ends with a member
};

}  // namespace loft::memory
