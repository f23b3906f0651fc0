// Counts what crosses the bus, for the profile and the trace.
#pragma once

#include <chrono>
#include <cstdint>

namespace loft::memory {

enum class Direction : std::uint8_t { ToDevice, ToHost };

/// The bytes of users' arrays and tables that all threads have moved so far.
std::uint64_t bytes_moved(Direction direction);

struct Transfer {
  Direction direction;
  std::uint64_t bytes;
  std::chrono::steady_clock::time_point start, end;
};

/// `observer` is called after each transfer, on the thread that asked for it.
void observe_transfers(void (*observer)(const Transfer&));

/// Counts a transfer that has just ended.
void record_transfer(Direction direction, std::uint64_t bytes, std::chrono::steady_clock::time_point start);

}  // namespace loft::memory
