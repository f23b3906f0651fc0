// A GPU variant while it is being built: its group size, conditions, constants, memory and kernels.
//
// Groups and grids have one dimension, which no device limits in practice. Kernels count in `Index`, and the host
// in i64.
#pragma once

#include <string>
#include <vector>

#include "schedule/gpu/domain.hpp"

namespace loft::schedule::gpu {

class Draft {
 public:
  /// `threads` is the group size to use if the device allows: a power of two, at least 16.
  Draft(const Domain& domain, std::string name, int threads);

  const ir::Nest& nest() const { return *nest_; }
  /// The group size, a constant.
  const ir::Expr& threads() const { return threads_; }

  void require(const ir::Expr& condition);
  /// Says that kernels count up to this host value, so that `Index` must hold it.
  void count_to(const ir::Expr& count);
  /// True where `Index` has 32 bits.
  ir::Expr narrow() const;

  /// An array for the next kernel that is added.
  ir::ArrayRef shared(std::string name, ir::Scalar element, ir::Expr size);
  void declare(const ir::ArrayRef& shared);
  ir::ArrayRef scratch(std::string name, ir::Scalar element, const ir::Expr& count,
                       plan::Scratch::Fill fill = plan::Scratch::Fill::None);
  /// `suffix` tells the variant's kernels apart. The body is simplified, and fused where that is allowed.
  void add_kernel(const std::string& suffix, ir::Block body, const ir::Expr& groups);

  /// The variant, for CUDA and OpenCL.
  ir::Variant finish(std::string description);

 private:
  const ir::Nest* nest_;
  ir::Variant variant_;
  ir::Expr threads_, fits_;
  ir::Var narrow_;
  ir::Block declarations_;
};

/// Of no kernel until it is declared.
ir::ArrayRef shared_array(std::string name, ir::Scalar element, ir::Expr size);

ir::Expr thread_index();
ir::Expr group_index();
ir::Expr group_count();

/// A host value that kernels can use. It stays an i64; see `as_index`.
ir::Expr parameter(std::string name, const ir::Expr& value);
/// A macro of type `Index`, or a bool if `wanted` is one.
ir::Expr macro(std::string name, const ir::Expr& wanted, std::int64_t fallback);
/// The tuner's choice, as a host i64; the first unless it has run.
ir::Expr tunable(std::string name, const std::vector<std::int64_t>& choices);
/// The greatest power of two from 1 to `most` that does not exceed a host value, or 1.
ir::Expr power_of_two_below(const ir::Expr& value, std::int64_t most);

/// Host values: how many threads the device runs at once, and the bytes of a buffer that the loop can reach.
ir::Expr device_threads();
ir::Expr first_element(const ir::ArrayRef& array);
ir::Expr reachable_elements(const ir::ArrayRef& array);
ir::Expr disjoint();

}  // namespace loft::schedule::gpu
