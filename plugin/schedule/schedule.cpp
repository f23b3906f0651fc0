#include "schedule/schedule.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "schedule/cpu/schedule.hpp"
#include "schedule/failures.hpp"
#include "schedule/gpu/schedule.hpp"

namespace loft::schedule {
namespace {

using plan::Target;

void add(Scheduled& all, Scheduled more, std::span<const Target> targets) {
  for (ir::Variant& variant : more.variants) {
    std::erase_if(variant.targets, [&](Target target) { return std::ranges::count(targets, target) == 0; });
    if (variant.targets.empty()) continue;
    report_failures(variant);
    all.variants.push_back(std::move(variant));
  }
  std::ranges::move(more.remarks, std::back_inserter(all.remarks));
}

bool is_gpu(Target target) { return target == Target::Cuda || target == Target::OpenCl; }

}  // namespace

Scheduled schedule(ir::Nest& nest, std::span<const Target> targets) {
  const ir::Nest checked = with_bounds_checks(nest);
  Scheduled all;
  if (std::ranges::any_of(targets, is_gpu)) add(all, gpu::schedule(nest, checked), targets);
  if (!std::ranges::all_of(targets, is_gpu)) add(all, cpu::schedule(nest, checked), targets);
  return all;
}

}  // namespace loft::schedule
