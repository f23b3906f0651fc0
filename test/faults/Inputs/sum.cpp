#include <cstdio>
#include <exception>
#include <vector>

#include "factor.hpp"

// Large enough for `auto` to launch it.
int main() try {
  const int n = 4000000;
  std::vector<int> a(n);
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] = scaled(i);
  std::printf("last %d\n", a[n - 1]);
} catch (const std::exception& failure) {
  std::printf("error: %s\n", failure.what());
  return 1;
}
