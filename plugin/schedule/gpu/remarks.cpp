#include "schedule/gpu/remarks.hpp"

#include <algorithm>

#include "analysis/independence.hpp"
#include "schedule/gpu/shared_loops.hpp"
#include "schedule/stencil.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

std::string why_serial(const Domain& domain, const For& loop, bool inside_shared) {
  if (!has_long_loop(loop)) return "it is short";
  const analysis::Patterns patterns = analysis::find_patterns(loop);
  if (patterns.obstacle) return patterns.obstacle->text;

  if (breaks(loop.body)) return "it may leave early";
  if (const auto independence = analysis::independence(*domain.nest, loop.counter); !independence) {
    return independence.obstacle;
  }
  if (literal_trips(loop).value_or(32) < 32) return "it is short";
  return inside_shared ? "the loops around it already have the threads"
                       : "the code beside it cannot be shared by threads";
}

}  // namespace

std::vector<Message> make_remarks(const Domain& domain, const std::vector<Variant>& variants) {
  std::vector<Message> remarks;
  for (const Variant& variant : variants) {
    const std::string where = variant.targets.size() > 1                 ? "GPU"
                              : variant.targets[0] == plan::Target::Cuda ? "CUDA"
                                                                         : "OpenCL";
    const bool only = std::ranges::none_of(variants, [](const Variant& other) { return other.condition != nullptr; });
    const char* when = only ? ": " : variant.condition ? ", if the launch allows: " : ", otherwise: ";
    remarks.push_back({domain.nest->loop.at, where + when + variant.description});
  }
  const bool has_teams = std::ranges::count(variants, "teams", &Variant::name) > 0;
  const std::vector<For> shared = has_teams ? find_shared_loops(domain).loops : std::vector<For>();
  for_each_stmt(domain.body, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<For>();
    if (const auto* uncounted = stmt.as<While>()) {
      remarks.push_back({uncounted->at, "GPU: this loop stays serial: its iterations cannot be counted beforehand"});
    }
    if (!loop || std::ranges::count(shared, loop->counter, &For::counter) > 0) return;
    const auto holds = [&](const For& outer) { return declared_in(outer.body).contains(loop->counter); };
    remarks.push_back({loop->at, "GPU: loop '" + loop->counter->name + "' stays serial: " +
                                     why_serial(domain, *loop, std::ranges::any_of(shared, holds))});
  });
  return remarks;
}

Message remark_on_repeats(const Nest& nest, const std::vector<Variant>& variants) {
  const Variant& longest = *std::ranges::max_element(variants, {}, &Variant::repeats);
  return {nest.loop.at, "GPU, " + describe_repeats(longest)};
}

}  // namespace loft::schedule::gpu
