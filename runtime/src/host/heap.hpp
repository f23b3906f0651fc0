// `free(p)` and `delete[] p` do not say how much memory dies. The allocator knows.
#pragma once

#include <cstdint>
#include <optional>

#include "memory/byte_set.hpp"

namespace loft::host {

/// The size of a live block from malloc or new, or nothing if the program has an allocator that cannot tell.
std::optional<std::int64_t> block_size(memory::Address block, bool from_new);

}  // namespace loft::host
