#include "schedule/gpu/results.hpp"
#include "schedule/gpu/schedules.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;

Variant serial(const Domain& outer) {
  const Nest& nest = *outer.nest;
  Draft draft(outer, "serial", 16);
  Block work;
  std::vector<Var> vars;
  for (const Carried& carried : nest.carried) {
    if (carried.final) continue;
    vars.push_back(carried.var);
    work.push_back(Declare{carried.var, initial_value(nest, carried.var)});
  }
  work.push_back(outer.axes[0].loop(outer.body));
  store_results(work, nest, vars, values_of(vars));
  draft.add_kernel("", {If{equals(thread_index(), number(0)), work, {}}}, wide(1));
  return draft.finish("one thread, in order");
}

}  // namespace loft::schedule::gpu
