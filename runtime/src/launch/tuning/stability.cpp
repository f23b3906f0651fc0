#include "launch/tuning/stability.hpp"

namespace loft::launch {

double Stability::observe(plan::Id parameter, std::uint64_t bits, double work, const device::Properties& device) {
  History& history = histories_.try_emplace(parameter, History{bits, total_work}).first->second;
  if (history.bits != bits) history = {bits, total_work, history.changes + 1};
  constexpr std::uint64_t largest_plain_literal = std::numeric_limits<std::int32_t>::max();
  if (bits > largest_plain_literal) return never;
  const double huge = device.is_gpu ? 0x1p35 : 0x1p31;
  constexpr int few_changes = 1;
  if (work >= huge && history.changes <= few_changes) return 0;
  constexpr double huge_launches = 16, own_launches = 3;
  return history.since + std::max(huge_launches * huge, own_launches * work);
}

}  // namespace loft::launch
