#include "launch/row_census.hpp"

#include <algorithm>
#include <bit>
#include <memory>

#include "launch/footprint/placement.hpp"
#include "launch/slices.hpp"
#include "memory/residency.hpp"

namespace loft::launch {
namespace {

/// For one row, in the plan's rough operations.
struct Cost {
  double first_launch, later_launch;
};
constexpr Cost in_place_cost{0x1p12, 0x1p5}, copied_cost{0x1p14, 0x1p9};

constexpr Wide sampled_iterations = 4;
constexpr double fewest_rows = 256;  // that are worth a thought

}  // namespace

void RowCensus::sample(Evaluator& values) {
  const std::optional<Interval> all = counter_range(values);
  if (!all) return;
  const Wide first = all->low + all->count() / 2;
  const Interval slice = Interval{first, first + sampled_iterations - 1} & *all;
  const Placement placement(values, std::make_shared<Shape>(values, slice));
  double bytes = 0;
  for (std::size_t use = placement.addresses.size(); use < placement.uses.size(); ++use) {
    bytes += double(placement.hull_of(use).size());
  }
  rows_each_ = double(placement.rows.size()) / double(slice.count());
  bytes_each_ = bytes / double(slice.count());
}

double RowCensus::take(Evaluator& values, double work) {
  if (std::ranges::none_of(values.plan.buffers, [](const plan::Buffer& buffer) { return buffer.parent >= 0; }))
    return work;
  if (std::has_single_bit(++runs_) || work > 2 * sampled_work_ || 2 * work < sampled_work_) {
    sample(values);
    sampled_work_ = work;
  }
  const auto trips = double(values.number(values.plan.trips));
  rows_ = trips * rows_each_;
  work_ = std::max(work, trips * bytes_each_ / 2);
  total_work_ += work_;
  return work_;
}

bool RowCensus::is_repaid(bool in_place) const {
  const Cost cost = in_place ? in_place_cost : copied_cost;
  return rows_ < fewest_rows || memory::holding ||
         (work_ >= rows_ * cost.later_launch && total_work_ >= rows_ * cost.first_launch);
}

}  // namespace loft::launch
