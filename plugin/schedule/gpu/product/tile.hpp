// The shape of a product's tile, chosen at launch, and the points of it that each thread holds in registers.
//
// A thread's rows, and likewise its columns, come in runs that one access to shared memory covers. The runs of
// neighbouring threads lie side by side.
#pragma once

#include "schedule/gpu/product/contraction.hpp"

namespace loft::schedule::gpu {

/// What multiplies: ordinary instructions, or the one of ir/matrix.hpp, which dictates where points lie.
enum class Engine : std::uint8_t { Scalar, Matrix };

/// Its sizes are constants, and powers of two.
struct Tile {
  Sides<ir::Expr> extent;  // points of the group
  Sides<ir::Expr> each;    // points of a thread
  ir::Expr threads;        // of the group
  ir::Expr resident;       // groups on a multiprocessor
  ir::Expr depth;          // iterations of the loop that shared memory holds, twice over
  ir::Expr condition;      // host: it fits the device, and is worth using

  ir::Expr threads_along(Side side) const;
  /// Elements from one iteration to the next in shared memory. The padding spreads them over the banks.
  ir::Expr pitch(Side side) const;
};
Tile choose_tile(const Domain& domain, const Contraction& contraction, Engine engine);

/// Where the calling thread's points lie in the tile.
class Layout {
 public:
  /// Appends the declarations that the other members use.
  Layout(ir::Block& block, const Tile& tile, Engine engine, int lanes);

  /// The place along a side of the thread's row or column number `slot`.
  ir::Expr place(Side side, const ir::Expr& slot) const;
  int run(Side side) const { return run_[side]; }
  /// The place of the first point of the thread's warp.
  const ir::Expr& warp_place(Side side) const { return warp_place_[side]; }

 private:
  Sides<int> run_;
  Sides<ir::Expr> warp_place_, first_, stride_;
};

}  // namespace loft::schedule::gpu
