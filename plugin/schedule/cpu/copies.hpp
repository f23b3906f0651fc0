// Gives each thread its own copy of the arrays that iterations update, so that no update needs to be atomic. The
// copies are merged in the order of the threads, and floating-point results repeat.
#pragma once

#include <vector>

#include "analysis/updates.hpp"
#include "schedule/cpu/draft.hpp"

namespace loft::schedule::cpu {

class Copies {
 public:
  /// Lowers the number of threads until the copies cost less than the loop, and to one if updates that must keep
  /// their order have no copies.
  Copies(Draft& draft, const Domain& domain);

  bool empty() const { return copies_.empty(); }
  ir::Block clear(const ir::Expr& thread) const;
  /// Turns the atomics into plain updates of the thread's copies.
  void redirect(ir::Block& block, const ir::Expr& thread) const;
  ir::Block merge() const;

 private:
  struct Copy {
    analysis::ArrayUpdate update;
    ir::ArrayRef array;
    ir::Expr first, count, pitch;  // host, in elements
  };
  ir::Block merge_element(const Copy& copy, const ir::Expr& element) const;

  Draft& draft_;
  std::vector<Copy> copies_;
};

/// Whether the domain has floating-point updates whose order must be the same in every run.
bool has_ordered_updates(const Domain& domain);

}  // namespace loft::schedule::cpu
