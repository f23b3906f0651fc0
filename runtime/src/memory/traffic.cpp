#include "memory/traffic.hpp"

#include <array>
#include <atomic>

namespace loft::memory {
namespace {

std::array<std::atomic<std::uint64_t>, 2> totals;
std::atomic<void (*)(const Transfer&)> current_observer;

}  // namespace

std::uint64_t bytes_moved(Direction direction) { return totals[std::size_t(direction)]; }

void observe_transfers(void (*observer)(const Transfer&)) { current_observer = observer; }

void record_transfer(Direction direction, std::uint64_t bytes, std::chrono::steady_clock::time_point start) {
  totals[std::size_t(direction)] += bytes;
  if (const auto observer = current_observer.load())
    observer({direction, bytes, start, std::chrono::steady_clock::now()});
}

}  // namespace loft::memory
