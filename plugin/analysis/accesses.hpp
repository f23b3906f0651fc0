// Lists the loads, stores and atomics of a loop, each with the loops and conditions around it.
#pragma once

#include <vector>

#include "ir/ir.hpp"

namespace loft::analysis {

/// Its pointers point into the loop that was listed.
struct Access {
  ir::ArrayRef array;
  ir::Expr index;
  int lanes = 1;
  plan::Mode mode = plan::Mode::Read;  // every `Atomic` is an `Update`
  std::vector<const ir::For*> loops;   // outermost first, beginning with the loop that was listed
  std::vector<ir::Expr> guards;        // of ifs, selects, `&&` and `||`; all held when they were evaluated
  bool uncertain = false;              // it is in a `While`, or in a loop with a `Break`
  const ir::Stmt* stmt = nullptr;
  ir::Expr load;  // the node itself, for a read
  ir::Location at;

  bool writes() const { return mode != plan::Mode::Read; }
  bool is_inside(const ir::Var& counter) const;
};

/// Accesses to every space, in order of execution. Those in the bounds of `loop` itself are left out.
std::vector<Access> accesses_in(const ir::For& loop);

/// `loop` and the counted loops in it, parents first.
std::vector<const ir::For*> loops_in(const ir::For& loop);

}  // namespace loft::analysis
