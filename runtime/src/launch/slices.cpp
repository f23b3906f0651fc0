#include "launch/slices.hpp"

#include <cstring>
#include <numeric>

#include "memory/probe.hpp"
#include "memory/residency.hpp"

namespace loft::launch {
namespace {

class Slicer {
 public:
  Slicer(Preparer& preparer, Roots roots, const Launch& whole) : preparer_(preparer), roots_(roots), whole_(whole) {}

  std::optional<Launch::Outcome> run(Interval all) {
    memory::synchronise();
    constexpr Wide most_slices = 4096;
    for (Wide count = 2; count <= std::min(most_slices, 2 * all.count() - 1); count *= 2) {
      const Wide length = ceil_divide(all.count(), count);
      std::vector<Interval> slices;
      for (Wide low = all.low; low <= all.high; low += length) slices.push_back(Interval{low, low + length - 1} & all);
      const std::shared_ptr<Launch> largest = find_largest(slices);
      if (largest == nullptr) return std::nullopt;
      if (fits(*largest)) return run(slices);
    }
    return std::nullopt;
  }

 private:
  std::shared_ptr<Launch> prepare(Interval slice) {
    preparer_.values.start(roots_);
    return preparer_.prepare(whole_.library, {.slice = slice});
  }

  /// Null if one of them cannot run.
  std::shared_ptr<Launch> find_largest(const std::vector<Interval>& slices) {
    std::shared_ptr<Launch> largest;
    for (const Interval slice : slices) {
      const std::shared_ptr<Launch> launch = prepare(slice);
      if (launch->refusal) return nullptr;
      if (largest == nullptr || bytes_needed(*launch) > bytes_needed(*largest)) largest = launch;
    }
    return largest;
  }

  /// Tries, with room to spare: once a slice has run, there is no going back.
  static bool fits(Launch& launch) {
    bool room = true;
    try {
      launch.bind();
      const auto scratch = std::reduce(launch.dispatch.scratch_bytes.begin(), launch.dispatch.scratch_bytes.end());
      launch.scratchpad->space.allocate(bytes_needed(launch) / 8 + scratch + 1);
    } catch (const device::OutOfMemory&) {
      room = false;
    }
    memory::synchronise();
    return room;
  }

  Launch::Outcome run(const std::vector<Interval>& slices) {
    for (const Interval slice : slices) {
      const std::shared_ptr<Launch> launch = prepare(slice);
      // What the host computes is a value after the whole loop.
      if (slice != slices.back())
        std::erase_if(launch->assignments, [](const Assignment& each) { return each.after.has_value(); });
      const Launch::Outcome outcome = launch->run();
      memory::synchronise();
      if (outcome == Launch::Outcome::Done) continue;
      for (const Assignment& assignment : whole_.assignments) {
        if (assignment.before) store_if_different(assignment.range, *assignment.before);
      }
      return outcome;
    }
    return Launch::Outcome::Done;
  }

  static void store_if_different(memory::Range range, std::uint64_t stored) {
    std::uint64_t now = 0;
    void* const at = reinterpret_cast<void*>(range.begin);
    if (memory::try_read(&now, at, range.size()) && now != stored) std::memcpy(at, &stored, range.size());
  }

  Preparer& preparer_;
  Roots roots_;
  const Launch& whole_;
};

}  // namespace

std::int64_t bytes_needed(const Launch& launch) {
  std::int64_t bytes = 0;
  for (const memory::Use& use : launch.placement.uses) bytes += use.footprint->hull().size();
  return bytes;
}

std::optional<Interval> counter_range(Evaluator& values) {
  const plan::Plan& plan = values.plan;
  if (plan.accesses.empty() || plan.accesses.front().counters.empty()) return std::nullopt;
  const std::vector<plan::Id>& ends = plan.values[plan.accesses.front().counters.front()].operands;
  return Interval{values.number(ends[0]), values.number(ends[1]) - 1};
}

std::optional<Launch::Outcome> run_in_slices(Preparer& preparer, Roots roots, const Launch& whole) {
  preparer.values.start(roots);
  const std::optional<Interval> all = counter_range(preparer.values);
  return all ? Slicer(preparer, roots, whole).run(*all) : std::nullopt;
}

}  // namespace loft::launch
