// Reads memory that may not be there, without a fault and without a signal handler.
#pragma once

#include <cstddef>

#include "memory/byte_set.hpp"

namespace loft::memory {

/// Copies the bytes and returns true if all of them are readable. It costs a system call.
bool try_read(void* to, const void* from, std::size_t bytes);

/// The part of a range that this process can read.
ByteSet readable_part(Range range);

}  // namespace loft::memory
