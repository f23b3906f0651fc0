// Host copies and fills that are done on the device instead, because their arrays are there.
#include <algorithm>

#include "memory/device_workspace.hpp"

namespace loft::memory {
namespace {

/// A copy to memory that no loop uses is probably for the host to read, unless it is at least this large.
constexpr std::size_t smallest_new_array = 4096;

/// How many bytes of a range are in one of each mirror's sets.
template <class Set>
std::size_t bytes_in(Range range, Set Mirror::* set) {
  std::size_t total = 0;
  for (const Mirror& mirror : current_workspace()->mirrors().meeting(range))
    total += (ByteSet(range) & mirror.*set).size();
  return total;
}

/// Runs `work` as if it were a launch, or returns false if the device has no room.
template <class Work>
bool as_launch(std::span<Use> uses, Work work) {
  DeviceWorkspace& space = *current_workspace();
  try {
    space.flush_deferred();
    space.bind(uses);
    work(space);
  } catch (const device::OutOfMemory&) {
    return false;
  }
  space.wrote(uses);
  space.end_launch();
  return true;
}

/// The shortest start of `element` that makes all of it by repeating.
std::span<const std::byte> shortest_pattern(std::span<const std::byte> element) {
  for (const std::size_t size : {1, 2, 4})
    if (element.size() % size == 0 && std::ranges::equal(element.subspan(size), element.first(element.size() - size)))
      return element.first(size);
  return element;
}

}  // namespace

bool copy_on_device(void* to, const void* from, std::size_t bytes) {
  if (!holding || bytes == 0) return false;
  const Range source = Range::of(from, bytes), destination = Range::of(to, bytes);
  const bool worthwhile = 2 * bytes_in(destination, &Mirror::range) >= bytes ||
                          (bytes >= smallest_new_array && current_workspace()->affects(source, Intent::Read));
  if (!worthwhile || 2 * bytes_in(source, &Mirror::valid) < bytes) return false;

  const Range all = {0, std::int64_t(bytes)};
  const Footprint read(all, {}, {}), written({}, all, {});
  std::array uses = {Use{source.begin, &read}, Use{destination.begin, &written}};
  return as_launch(uses, [&](Workspace& space) {
    if (!source.meets(destination)) return space.queue().copy(uses[1].device, uses[0].device, {bytes});
    const Block between = space.allocate(bytes);
    space.queue().copy(between.pointer(), uses[0].device, {bytes});
    space.queue().copy(uses[1].device, between.pointer(), {bytes});
  });
}

bool fill_on_device(void* to, std::size_t count, std::span<const std::byte> element) {
  const std::size_t bytes = count * element.size();
  if (!holding || bytes == 0 || 2 * bytes_in(Range::of(to, bytes), &Mirror::range) < bytes) return false;

  const Footprint written({}, Range{0, std::int64_t(bytes)}, {});
  Use use = {address_of(to), &written};
  return as_launch({&use, 1}, [&](Workspace& space) {
    const auto pattern = shortest_pattern(element);
    if (4 % pattern.size() == 0 && use.address % pattern.size() == 0)
      return space.queue().fill(use.device, bytes, pattern);
    space.write(use.device, element.data(), element.size());
    for (std::size_t done = element.size(); done < bytes; done *= 2)
      space.queue().copy(use.device + std::int64_t(done), use.device, {std::min(done, bytes - done)});
  });
}

}  // namespace loft::memory
