// Shared by the residency tests: few kernels, so that few are compiled.
#pragma once

#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <vector>

using Ints = std::vector<int>;

inline void stir(int* a, int count) {
  [[loft::parallel]] for (int i = 0; i < count; ++i)
    a[i] = (a[i] * 3 + i) % 10007;
}

inline void blend(int* to, const int* from, int count) {
  [[loft::parallel]] for (int i = 0; i < count; ++i)
    to[i] = (to[i] + 2 * from[i] + 1) % 10007;
}

inline long long total(const int* a, int count) {
  long long sum = 0;
  [[loft::parallel]] for (int i = 0; i < count; ++i)
    sum += (i % 7 + 1LL) * a[i];
  return sum;
}

inline void stir(Ints& a) { stir(a.data(), int(a.size())); }
inline long long total(const Ints& a) { return total(a.data(), int(a.size())); }

struct Scenario {
  const char* name;
  long long (*run)();
};
#define SCENARIO(name) {#name, name}

/// Runs all, or the one that is named.
inline int run(std::initializer_list<Scenario> scenarios, const char* only) {
  for (const Scenario& one : scenarios)
    if (!only || std::strcmp(only, one.name) == 0) std::printf("%s %lld\n", one.name, one.run());
  return 0;
}
