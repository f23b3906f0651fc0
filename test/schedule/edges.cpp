// Clamps, wraps and edge tests are left out of the iterations that do not need them, at any size.
//
// RUN: %loft %s -o %t.out --remarks -- -std=c++20 2>&1 | FileCheck %s
// RUN: %gxx %t.out/edges.loft.cpp -I%S -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: for backend in c fortran opencl; do env LOFT_BACKEND=$backend %t 2>&1 | diff %t.expected - || exit 1; done
#include <algorithm>
#include <cstdint>

#include "Inputs/data.hpp"

void blur(int rows, int columns) {
  const std::vector<std::uint8_t> in = numbers<std::uint8_t>(rows * columns, 256);
  std::vector<std::uint8_t> out(in.size());
  // CHECK: edges.cpp:[[@LINE+2]]:{{.*}}CPU{{.*}}the edges of 'x' apart; SIMD along 'x'
  [[loft::parallel]]
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < columns; ++x) {
      int sum = 0;
      for (int p = -1; p <= 1; ++p)
        for (int q = 0; q < 5; ++q)
          sum += (q + 1) * in[std::clamp(y + p, 0, rows - 1) * columns + std::clamp(x + q - 2, 0, columns - 1)];
      out[y * columns + x] = sum / 45;
    }
  show("blur", out);
}

// With an unsigned counter, `i - 1 < limit` is false at zero.
template <class Counter>
void ring(Counter n, Counter limit) {
  const std::vector<int> in = numbers<int>(n, 1000);
  std::vector<int> out(n);
  long total = 0;
  // CHECK: edges.cpp:[[@LINE+2]]:{{.*}}CPU{{.*}}the edges of 'i' apart
  [[loft::parallel]]
  for (Counter i = 0; i < n; ++i) {
    out[i] = in[(i + 1) % n] - in[(i + n - 1) % n] + (i == n - 1 ? 7 : in[i + 1]);
    if (i - 1 < limit) total += out[i];
  }
  std::printf("%ld ", total);
  show("ring", out);
}

int main() {
  for (const int size : {1, 2, 5, 301}) {
    blur(size, 3);
    blur(150, size);
    ring<int>(size, 100);
    ring<std::size_t>(size * size, -1);
  }
}
