#include "launch/tuning/stability.hpp"

namespace loft::launch {

double Stability::observe(const plan::Parameter& parameter, std::uint64_t bits, double work,
                          const device::Properties& device) {
  History& history = histories_.try_emplace(parameter.index, History{bits, total_work}).first->second;
  if (history.bits != bits) history = {bits, total_work, history.changes + 1};
  constexpr std::uint64_t largest_plain_literal = std::numeric_limits<std::int32_t>::max();
  if (bits > largest_plain_literal) return never;
  const double huge = device.is_gpu ? 0x1p35 : 0x1p31;
  constexpr int few_changes = 1;
  if (work >= huge && history.changes <= few_changes) return 0;
  // Fixing it from the first launch on costs no further compilation unless it changes.
  constexpr std::uint64_t longest_short_loop = 32;
  constexpr double considerable = 0x1p22;
  if (parameter.bounds_loop && bits <= longest_short_loop && history.changes == 0 && work >= considerable) return 0;
  constexpr double huge_launches = 16, own_launches = 3;
  return history.since + std::max(huge_launches * huge, own_launches * work);
}

}  // namespace loft::launch
