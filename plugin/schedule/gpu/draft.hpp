// A GPU variant while it is being built: its group size, conditions, constants, memory and kernels.
//
// Groups and grids have one dimension, which no device limits in practice. Kernels count in `Index`, and the host
// in i64.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "schedule/domain.hpp"
#include "schedule/host.hpp"

namespace loft::schedule::gpu {

class Draft {
 public:
  /// `threads` is the group size to use if the device allows: a power of two, at least 16. The host value
  /// `limit` may lower it.
  Draft(const Domain& domain, std::string name, int threads, const ir::Expr& limit = nullptr);
  /// `threads` is such a size from literals and constants. The variant is offered where the device allows it.
  Draft(const Domain& domain, std::string name, const ir::Expr& threads);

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

/// An array that the compiler keeps in registers if every subscript is known once loops are unrolled. Appends its
/// declaration.
ir::ArrayRef registers(ir::Block& block, std::string name, ir::Scalar element, ir::Expr size);
/// A loop from zero to a constant, which the compiler unrolls.
ir::For unrolled(const std::string& name, const ir::Expr& end, int step,
                 const std::function<ir::Block(const ir::Expr&)>& body);
/// The bytes of shared memory that a kernel may declare, as a host value.
ir::Expr shared_room();

ir::Expr thread_index();
ir::Expr group_index();
ir::Expr group_count();

/// The greatest power of two from 1 to `most` that does not exceed a host value, or 1.
ir::Expr power_of_two_below(const ir::Expr& value, std::int64_t most);

/// How many threads the device runs at once, as a host value.
ir::Expr device_threads();

}  // namespace loft::schedule::gpu
