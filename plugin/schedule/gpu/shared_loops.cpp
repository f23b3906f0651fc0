#include "schedule/gpu/shared_loops.hpp"

#include <algorithm>
#include <utility>

#include "analysis/independence.hpp"
#include "schedule/collapse.hpp"
#include "schedule/gpu/fold.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
using analysis::Pattern;
namespace {

class Finder {
 public:
  explicit Finder(const Domain& domain) : domain_(domain), carried_(assigned_outside(domain.body)) {}

  bool search(Block& block) {
    return std::ranges::all_of(block, [this](Stmt& stmt) {
      if (!has_long_loop(stmt)) return true;
      if (auto* branch = stmt.as<If>()) return search(branch->then) && search(branch->otherwise);
      return stmt.as<For>() && share(*stmt.as<For>());
    });
  }

  SharedLoops found{.condition = boolean(true)};

 private:
  bool share(For& loop) {
    if (!is_independent(loop)) {
      auto swapped = interchanged(*domain_.nest, loop, found.condition);
      if (!swapped) return false;
      loop = std::move(*swapped);
    }
    const analysis::Patterns patterns = analysis::find_patterns(loop);
    const auto feeds_on_scan = [](const Pattern& pattern) { return pattern.scan && pattern.stage > 0; };
    if (patterns.obstacle || std::ranges::any_of(patterns.list, feeds_on_scan)) return false;
    for (const Pattern& pattern : patterns.list) {
      // A position would have to count the iterations of both the user's loop and this one.
      if (carried_.contains(pattern.state[0]) && !is_plain_reduction(pattern.state[0])) return false;
    }
    found.bytes += bytes_of(patterns.list);
    found.loops.push_back(loop);
    return true;
  }

  bool is_plain_reduction(const Var& var) const {
    return std::ranges::any_of(domain_.patterns, [&](const Pattern& pattern) {
      return std::ranges::count(pattern.state, var) > 0 && (!pattern.position || pattern.every_iteration);
    });
  }

  bool is_independent(const For& loop) {
    if (breaks(loop.body)) return false;
    if (domain_.independent.contains(loop.counter) || !contains<Store>(loop.body)) {
      return true;
    }
    const auto independence = analysis::independence(*domain_.nest, loop.counter);
    if (independence) found.condition = both(found.condition, independence.condition);
    return bool(independence);
  }

  const Domain& domain_;
  VarSet carried_;
};

}  // namespace

SharedLoops find_shared_loops(const Domain& domain) {
  Finder finder(domain);
  Block body = domain.body;
  if (!finder.search(body)) return {};
  finder.found.body = std::move(body);
  return std::move(finder.found);
}

}  // namespace loft::schedule::gpu
