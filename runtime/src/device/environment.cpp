#include "device/environment.hpp"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "loft/error.hpp"

namespace loft::environment {

std::string text(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool flag(const char* name) {
  const std::string value = text(name);
  if (value.empty() || value == "0" || value == "1") return value == "1";
  throw error(std::string(name) + " is '" + value + "'; set it to 0 or 1");
}

std::optional<std::size_t> bytes(const char* name) {
  const std::string value = text(name);
  if (value.empty()) return std::nullopt;
  std::size_t number = 0;
  const auto [rest, status] = std::from_chars(value.data(), value.data() + value.size(), number);
  const std::string_view unit = rest;
  const int shift = unit == "K" ? 10 : unit == "M" ? 20 : unit == "G" ? 30 : 0;
  if (status != std::errc() || (shift == 0 && !unit.empty()) || number > (SIZE_MAX >> shift))
    throw error(std::string(name) + " is '" + value + "'; set it to a number of bytes, such as 4096, 64K, 512M or 2G");
  return number << shift;
}

std::optional<int> leading_number(const char* name) {
  const std::string value = text(name);
  int number = 0;
  if (std::from_chars(value.data(), value.data() + value.size(), number).ec != std::errc() || number < 0) return {};
  return number;
}

int processors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, int(std::thread::hardware_concurrency()));
}

void warn(const std::string& message) { std::fprintf(stderr, "loft: %s\n", message.c_str()); }

}  // namespace loft::environment
