// Contractions of every kind get tiles, at sizes that fit no tile.
//
// RUN: %loft %s -o %t.out --targets=cuda,opencl --remarks -- -std=c++20 2>&1 | FileCheck %s
// RUN: %gxx %t.out/products.loft.cpp -I%S -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: env LOFT_BACKEND=opencl LOFT_POISON=1 %t 2>&1 | diff %t.expected -
// RUN: %races %t | diff %t.expected -
#include <algorithm>
#include <cstdlib>
#include <limits>

#include "Inputs/data.hpp"

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

struct Sizes {
  int m, n, depth;
};

// The padding of `c` must stay as it is, and no infinity may reach another row.
void scaled(Sizes s) {
  const int pitch = s.n + 4;
  Floats a = numbers<float>(s.m * s.depth, 9), b = numbers<float>(s.depth * s.n, 7), c(s.m * pitch, 5);
  for (float& x : b) x += 1;
  a.back() = std::numeric_limits<float>::infinity();
  // CHECK: products.cpp:[[@LINE+2]]:{{.*}}tiles of 'i' and 'j', which share the loads of 'k'
  [[loft::parallel]]
  for (int i = 0; i < s.m; ++i)
    for (int j = 0; j < s.n; ++j) {
      float sum = i;
      for (int k = 0; k < s.depth; ++k) sum += a[i * s.depth + k] * b[k * s.n + j];
      c[i * pitch + j] = 2 * sum + 3 * c[i * pitch + j];
    }
  show("scaled", c);
}

void transposed_batch(Sizes s) {
  const Doubles a = numbers<double>(2 * s.m * s.depth, 1 << 26), b = numbers<double>(s.depth * s.n, 7);
  Doubles c(2 * s.m * s.n, 1);
  // CHECK: products.cpp:[[@LINE+2]]:{{.*}}CUDA{{.*}}tiles of 'i' and 'j'{{.*}}on the matrix units
  [[loft::parallel]]
  for (int p = 0; p < 2; ++p)
    for (int i = 0; i < s.m; ++i)
      for (int k = 0; k < s.depth; ++k)
        for (int j = 0; j < s.n; ++j) c[(p * s.m + i) * s.n + j] -= a[(p * s.depth + k) * s.m + i] * b[j * s.depth + k];
  show("transposed_batch", c);
}

void nearest(Sizes s) {
  const auto a = numbers<unsigned char>(s.m * s.depth, 200), b = numbers<unsigned char>(s.depth * s.n, 90, 2);
  std::vector<int> where(s.m * s.n);
  long long total = 0;
  // CHECK: products.cpp:[[@LINE+2]]:{{.*}}tiles of 'i' and 'j', which share
  [[loft::parallel]] [[loft::tile(16, 20)]]
  for (int i = 0; i < s.m; ++i)
    for (int j = 0; j < s.n; ++j) {
      int best = 1000, at = -1;
      for (int k = 1; k < s.depth; ++k) {
        const int distance = a[i * s.depth + k] + b[k * s.n + j];
        if (distance < best) best = distance, at = k;
      }
      where[i * s.n + j] = at;
      total += best;
    }
  std::printf("%lld\n", total);
  show("nearest", where);
}

// Only the first of several zeros, with its sign, is the least; and a NaN never is.
void min_plus(Sizes s) {
  Floats a = numbers<float>(s.m * s.depth, 9), b = numbers<float>(s.depth * s.n, 7, 2), c(s.m * s.n);
  for (int k = 20; k < s.depth; ++k) a[k] = b[k * s.n + k % 8] = -0.0F;
  a[s.depth + 19] = std::numeric_limits<float>::quiet_NaN();
  // CHECK: products.cpp:[[@LINE+2]]:{{.*}}tiles of 'i' and 'j', which share
  [[loft::parallel]]
  for (int i = 0; i < s.m; ++i) {
    for (int j = 0; j < s.n; ++j) c[i * s.n + j] = 100;
    for (int k = 0; k < s.depth; ++k) {
      const float first = a[i * s.depth + k];
      for (int j = 0; j < s.n; ++j) c[i * s.n + j] = std::min(c[i * s.n + j], first + b[k * s.n + j]);
    }
  }
  show("min_plus", c);
}

// What lies above the diagonals is never read, so it must not show.
void lower_by_lower(int n) {
  Floats a = numbers<float>(n * n, 9), b = numbers<float>(n * n, 7, 2), c(n * n, -1);
  for (int i = 0; i < n; ++i)
    for (int j = i + 1; j < n; ++j) a[i * n + j] = b[i * n + j] = std::numeric_limits<float>::quiet_NaN();
  // CHECK: products.cpp:[[@LINE+2]]:{{.*}}tiles of 'i' and 'j', which share
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    for (int j = 0; j <= i; ++j) {
      c[i * n + j] = 0;
      for (int k = j; k <= i; ++k) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  show("lower_by_lower", c);
}

void flattened(int rows, int n) {
  const std::vector<float> a = numbers<float>(rows * n, 7), b = numbers<float>(n * n, 5, 2);
  std::vector<float> c(rows * n);
  // CHECK: products.cpp:[[@LINE+2]]:{{.*}} tiles of 'row' and 'column'
  [[loft::parallel]]
  for (int e = 0; e < rows * n; ++e) {
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += a[e / n * n + k] * b[k * n + e % n];
    c[e] = sum;
  }
  show("flattened", c);
}

int main(int argc, char** argv) {
  const int scale = argc > 1 ? std::atoi(argv[1]) : 1;
  const Sizes odd{66 * scale + 1, 34 * scale + 1, 36 * scale + 1}, even{72 * scale, 12 * scale, 44 * scale};
  scaled(odd);
  scaled(even);
  transposed_batch(odd);
  nearest(odd);
  min_plus(odd);
  lower_by_lower(76 * scale);
  flattened(66 * scale + 1, 36 * scale + 1);
  if (argc == 1) return 0;
  transposed_batch(even);
  nearest(even);
  lower_by_lower(75 * scale + 1);
}
