// Scans over many tiles and groups: staged through shared memory, feeding each other, and beside reductions.
//
// RUN: %loft %s -o %t.out --targets=cuda,opencl --remarks -- -std=c++20 2>&1 | FileCheck %s
// RUN: %gxx %t.out/scans.loft.cpp -I%S -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: env LOFT_BACKEND=opencl %t 2>&1 | diff %t.expected -
#include <cmath>

#include "Inputs/data.hpp"

void offsets(std::vector<int>& a) {
  int offset = 7;
  long twice = 0, total = 0;
  // CHECK: scans.cpp:[[@LINE+3]]:{{.*}}CUDA: a scan over 'i', in one pass
  // CHECK: scans.cpp:[[@LINE+2]]:{{.*}}OpenCL: a scan over 'i', in two passes
  [[loft::parallel]]
  for (std::size_t i = 0; i < a.size(); ++i) {
    const int count = a[i];
    offset += count;
    twice += offset;
    total += count % 3;
    a[i] = int(twice % 1000);
  }
  std::printf("%d %ld %ld\n", offset, twice, total);
}

void keep_bright(std::vector<int>& places, const std::vector<int>& image, int rows, int columns) {
  int found = 2;
  [[loft::parallel]]
  for (int y = 1; y < rows; ++y)
    for (int x = 1; x < columns; ++x)
      if (image[y * columns + x] > 600) places[found++] = y * 1000 + x;
  std::printf("%d\n", found);
}

// A NaN restarts this maximum, so its parts cannot trade places.
void restarting_maximum(const std::vector<float>& a) {
  float top = 0;
  [[loft::parallel]]
  for (std::size_t i = 0; i < a.size(); ++i)
    top = top > a[i] ? top : a[i];
  std::printf("%.1f\n", top);
}

int main() {
  const int n = 300007;
  std::vector<int> a = numbers<int>(n, 17), places(n, -1);
  offsets(a);
  show("offsets", a);
  keep_bright(places, a, 399, 701);
  show("places", places);
  std::vector<float> values = numbers<float>(n, 1000);
  values[n / 3] = 5000;
  values[n / 2] = NAN;
  restarting_maximum(values);
}
