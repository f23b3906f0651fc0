// Finds the structure of a matrix product in the work of a point: one long loop, in which no load depends on both of
// two axes.
//
//   for k: best = min(best, scale * a[i][k] + b[k][j])
//
// has the operands `scale * a[i][k]` for the rows and `b[k][j]` for the columns. What the loop does with them does not
// matter, since each point still takes its iterations in order.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "schedule/domain.hpp"

namespace loft::schedule::gpu {

/// The two axes of a tile. The domain's other axes are a batch.
enum Side : std::uint8_t { Rows, Columns };
constexpr std::array sides{Rows, Columns};
template <class T>
using Sides = std::array<T, 2>;

struct Operand {
  ir::Var var;     // stands for it in the term; it has 4 or 8 bytes
  ir::Expr value;  // of counters and loads
  Side side = Rows;
  bool along_depth = false;  // its loads are closer together along the loop than along its side
};

struct Contraction {
  Sides<std::size_t> axes{};  // positions in the domain
  /// Its bounds use only counters. Its body, the term, reads no memory and is safe on any values.
  ir::For loop;
  std::vector<Operand> operands;
  std::vector<ir::Var> accumulators;  // all that the term assigns
  ir::Expr guard;                     // of counters: the point reaches the loop
  ir::Block start;                    // declares the accumulators as they enter the loop, and stores nothing
  ir::Expr condition;                 // host
  /// Points differ in their iterations or loads, so that a tile holds elements which the loop never reads.
  bool ragged = false;

  int accumulator_bytes() const;
  int operand_bytes(Side side) const;
  /// How many values of every operand fit 16 bytes.
  int lanes() const;
};

std::optional<Contraction> find_contraction(const Domain& domain);

}  // namespace loft::schedule::gpu
