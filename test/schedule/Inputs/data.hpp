// Inputs whose sums are exact in any order, and a digest of outputs to compare with the serial run's.
#pragma once

#include <cstdio>
#include <vector>

template <class T>
std::vector<T> numbers(int count, int limit, unsigned seed = 1) {
  std::vector<T> values(count);
  for (T& value : values) value = T(((seed = seed * 1664525U + 1013904223U) >> 10) % limit);
  return values;
}

template <class T>
void show(const char* name, const std::vector<T>& values) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(values.data());
  unsigned long long digest = 0;
  for (std::size_t k = 0; k < values.size() * sizeof(T); ++k) digest = digest * 1000003 + bytes[k];
  std::printf("%s %llx\n", name, digest);
}
