// Finds a stencil: each point of a box stores its own element of one array, from the elements of another that lie at
// fixed offsets from it.
//
//   next[i * n + j] = k[i * n + j] * (u[(i - 1) * n + j] + u[i * n + j + 1])
//
// has the source `u`, with taps at (0, -1) and (1, 0). The cells around the box that taps reach are its border.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "schedule/domain.hpp"

namespace loft::schedule {

constexpr int most_rank = 3;
/// One for each dimension, the fastest first.
template <class T>
using Dimensions = std::array<T, most_rank>;

struct Tap {
  ir::Var var;  // stands for the load
  Dimensions<int> offset{};
};

struct Dimension {
  Axis axis;
  ir::Expr stride;            // host i64, in elements
  int before = 0, after = 0;  // how far taps reach
  ir::Expr closed;            // host: guards keep every tap within the box, so there is no border on this axis
};

struct Stencil {
  std::vector<Dimension> dimensions;  // the fastest first
  ir::ArrayRef source, destination;
  ir::Expr origin;  // host i64: the subscript of the first point
  std::vector<Tap> taps;
  /// Declares `result` and sets it, from the taps, the counters and arrays that are only read. It is safe at any
  /// point of the box whatever the taps hold.
  ir::Block body;
  ir::Var result;
  ir::Expr condition;  // host: both arrays are laid out alike, and no border cell is a cell of the box

  int rank() const { return int(dimensions.size()); }
};

/// Nothing if the user chose a tile.
std::optional<Stencil> find_stencil(const Domain& domain);

/// Marks a variant as taking `repeats` steps of the stencil.
void stand_for_launches(ir::Variant& variant, const Stencil& stencil, int repeats);
/// For `--remarks`: when such a variant runs.
std::string describe_repeats(const ir::Variant& variant);

}  // namespace loft::schedule
