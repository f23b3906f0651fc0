// A CPU variant while it is being built. It has one kernel, whose body is the whole work.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/error.hpp"
#include "schedule/domain.hpp"

namespace loft::schedule::cpu {

class Draft {
 public:
  Draft(const Domain& domain, std::string name);

  const ir::Nest& nest() const { return *nest_; }
  void require(const ir::Expr& condition);
  /// `count` is a host value.
  ir::ArrayRef scratch(std::string name, ir::Scalar element, const ir::Expr& count);
  /// Adds a clause to the description, unless it is there.
  void describe(const std::string& clause);
  /// The variant, without targets.
  ir::Variant finish(const ir::Block& body);

  /// How many threads to use: a host i64, which a schedule may lower before it uses it.
  ir::Expr threads;
  std::vector<ir::Message> remarks;

 private:
  const ir::Nest* nest_;
  ir::Variant variant_;
  bool disjoint_ = false;
};

/// Runs `task(number, thread)` for each number below the host value `count`. Threads take turns, so that tasks of
/// growing length even out. `prologue` runs first on each thread.
ir::For deal_tasks(const Draft& draft, const std::string& name, const ir::Expr& count,
                   const std::function<ir::Block(const ir::Expr&, const ir::Expr&)>& task,
                   const std::function<ir::Block(const ir::Expr&)>& prologue = {});

ir::ArrayRef private_array(std::string name, ir::Scalar element, const ir::Expr& size);

/// The domain with its sums fused and its short loops unrolled, and, if `promote`, with elements kept in variables
/// while a loop updates them.
Domain tidied(Domain domain, bool promote);

}  // namespace loft::schedule::cpu
