// Reads the LOFT_ variables that steer devices and the cache. A bad value throws `loft::error`.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace loft::environment {

/// Empty if it is not set.
std::string text(const char* name);
/// `1` or `0`; unset is false.
bool flag(const char* name);
/// A number with an optional K, M or G.
std::optional<std::size_t> bytes(const char* name);
/// The value of a variable that is not Loft's own, if it begins with a number.
std::optional<int> leading_number(const char* name);

/// The processors that this thread may run on.
int processors();

/// Prints a line on stderr.
void warn(const std::string& message);

}  // namespace loft::environment
