// What host code tells the runtime between loops, so that arrays can stay on the device.
//
// Each host thread has its own device copies, and every function here acts on the calling thread's. Unless a
// region is open, a launch leaves the host current and the device empty.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "memory/byte_set.hpp"

namespace loft::memory {

/// False if the thread has no device copies and no launch in flight. Then only the regions' depth matters.
[[gnu::visibility("default")]] extern __thread bool holding;

/// How many residency regions are open. Host code may set it; only `Workspace::end_launch` reads it.
[[gnu::visibility("default")]] extern __thread int region_depth;

enum class Intent : std::uint8_t {
  Read,       // the host's bytes become current
  Write,      // likewise, and the device's become stale: the host may change any of them
  Overwrite,  // the device's become stale without being fetched: the host sets all of them
};

/// Call it before the host uses these bytes. It waits for the device only if it must fetch something. A range
/// may be far larger than any object: only bytes that a loop wrote are touched.
void acquire(Range range, Intent intent);
void acquire(const ByteSet& bytes, Intent intent);

/// Whether the thread has a device copy of any of these bytes.
bool on_device(Range range);

/// The bytes are dead: forgets their device copy.
void discard(Range range) noexcept;

/// Waits for the device, makes all host memory current and forgets every device copy, even if it throws.
void synchronise();

/// Makes all host memory current, and keeps the device copies: for code that may read anything but writes nothing.
void acquire_all_for_reading();

/// Acquires, for writing, each buffer that may be a lone scalar.
void acquire_scalars();

/// Waits for the launches so far. Nothing moves.
void wait();

/// `memmove` on the device. If it returns false, nothing was done because too little of the data is there: acquire
/// both ranges and copy on the host.
bool copy_on_device(void* to, const void* from, std::size_t bytes);

/// Sets `count` elements to `element` on the device, or returns false as `copy_on_device` does.
bool fill_on_device(void* to, std::size_t count, std::span<const std::byte> element);

}  // namespace loft::memory
