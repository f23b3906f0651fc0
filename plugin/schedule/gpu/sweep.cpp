#include "schedule/gpu/sweep.hpp"

#include <numeric>
#include <utility>

#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;

std::vector<Digit> digits_of(const Domain& domain, const std::vector<std::size_t>& order,
                             const std::function<Expr(std::size_t)>& extent) {
  std::vector<Digit> digits;
  for (const std::size_t k : order) {
    const Axis& axis = domain.axes[k];
    const Expr weight = extent ? extent(k) : number(1);
    digits.push_back({k, parameter(axis.counter->name + "_tiles", ceil_div(axis.trips, as_wide(weight))), weight});
  }
  return digits;
}

std::vector<std::size_t> serial_order(const Domain& domain) {
  std::vector<std::size_t> order(domain.axes.size());
  std::iota(order.rbegin(), order.rend(), 0);
  return order;
}

Expr count_items(const std::vector<Digit>& digits) {
  Expr count = wide(1);
  for (const Digit& digit : digits) count = count * digit.radix;
  return parameter("items", count);
}

std::vector<Expr> unravel(const Domain& domain, const std::vector<Digit>& digits, const Expr& item) {
  std::vector<Expr> steps(domain.axes.size(), number(0));
  Expr rest = item;
  for (const Digit& digit : digits) {
    const Expr radix = as_index(digit.radix);
    steps[digit.axis] = steps[digit.axis] + (&digit == &digits.back() ? rest : rest % radix) * digit.weight;
    rest = rest / radix;
  }
  return steps;
}

Block at_point(const Domain& domain, const std::vector<Expr>& steps, const Block& body) {
  Block block;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    block.push_back(Declare{domain.axes[k].counter, domain.axes[k].counter_at(steps[k])});
  }
  append(block, body);
  return clone(block);
}

Block at_least_once(For loop) {
  const Expr counter = ref(loop.counter);
  loop.body.push_back(Assign{loop.counter, counter + loop.step, {}});
  append_if(loop.body, at_most(loop.end, counter), {Break{}});
  return {Declare{loop.counter, loop.begin}, While{std::move(loop.body), loop.hints, loop.at}};
}

Sweep::Sweep(Draft& draft, const Domain& domain, bool in_order, bool privatise)
    : draft_(draft), results_(draft, domain), body_(results_.track(in_order)) {
  if (privatise) bins_ = privatise_updates(draft, domain, body_);
}

void Sweep::by_threads(const Expr& items, const Work& work) {
  add_kernels("item", items, draft_.threads(), thread_index(), work);
}

void Sweep::by_groups(const Expr& items, const Expr& width, const Work& work) {
  add_kernels("tile", items, width, number(0), work);
}

void Sweep::add_kernels(const std::string& name, const Expr& items, const Expr& width, const Expr& offset,
                        const Work& work) {
  constexpr std::int64_t most_groups = (std::int64_t(1) << 31) - 1;
  const bool stays = results_.reduces() || !bins_.start.empty();
  draft_.count_to(items);
  For loop = count_up(name, group_index() * width + offset, as_index(items), group_count() * width, work);
  loop.hints.unroll = 1;
  // With 32-bit indices there is a group for every step. Saying so lets the compiler remove the loop.
  if (!stays) append_if(loop.body, draft_.narrow(), {Break{}});

  Block body = bins_.start;
  append(body, contains<Barrier>(loop.body) ? at_least_once(std::move(loop)) : Block{std::move(loop)});
  append(body, bins_.finish);
  Expr limit = wide(most_groups);
  if (stays) {
    // Several waves even out the groups' running times. A step must not exceed what `Op::Narrow` leaves to spare.
    const Expr waves = bins_.start.empty() ? tunable("waves", {4, 1, 2, 8}) : tunable("waves", {2, 1, 4});
    limit = minimum(device_threads() * waves / as_wide(draft_.threads()), wide(1 << 23) / as_wide(width));
  }
  results_.add_kernels(std::move(body), minimum(ceil_div(items, as_wide(width)), limit));
}

}  // namespace loft::schedule::gpu
