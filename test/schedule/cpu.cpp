// Each CPU schedule is chosen where it should be, and is right at sizes that fit no tile, in C and in Fortran.
//
// RUN: %loft %s -o %t.out --targets=c,fortran --remarks -- -std=c++20 2>&1 | FileCheck %s
// RUN: %gxx %t.out/cpu.loft.cpp -I%S -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: env LOFT_BACKEND=c OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %t 2>&1 | diff %t.expected -
// RUN: env LOFT_BACKEND=fortran OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %t 2>&1 | diff %t.expected -
#include <algorithm>

#include "Inputs/data.hpp"

using Floats = std::vector<float>;

void products(int m, int n) {
  const Floats a = numbers<float>(m * m, 7), b = numbers<float>(2 * m * n, 5, 2);
  Floats c(2 * m * n, 1);
  // CHECK: cpu.cpp:[[@LINE+2]]:{{.*}} register tiles of 6 along 'i' by vectors along 'j'
  [[loft::parallel]]
  for (int p = 0; p < 2; ++p)
    for (int i = 0; i < m; ++i)
      for (int j = 0; j < n; ++j) {
        float best = c[(p * m + i) * n + j] + 9;
        for (int k = i; k < m; ++k) best = std::min(best, a[i * m + k] + b[(p * n + j) * m + k]);
        c[(p * m + i) * n + j] = best * 2;
      }
  // CHECK: cpu.cpp:[[@LINE+2]]:{{.*}} register tiles
  [[loft::parallel]]
  for (int i = 0; i < m; ++i)
    for (int k = 0; k < m; ++k)
      for (int j = 0; j < n; ++j) c[i * n + j] += a[i * m + k] * b[k * n + j];
  show("products", c);
}

void columns(int m, int n) {
  const std::vector<int> a = numbers<int>(m * n, 100);
  std::vector<int> hashes(n), flipped(m * n);
  int worst = -1, where = -1;
  // CHECK: cpu.cpp:[[@LINE+2]]:{{.*}} SIMD along 'j', moved innermost
  [[loft::parallel]]
  for (int j = 0; j < n; ++j) {
    int hash = j;
    for (int i = 0; i < m; ++i) hash = (hash * 3 + a[i * n + j]) % 31;
    hashes[j] = hash;
    if (hash > worst) worst = hash, where = j;
  }
  // CHECK: cpu.cpp:[[@LINE+2]]:{{.*}} cache tiles
  [[loft::parallel]]
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < m; ++i) flipped[j * m + i] = a[i * n + j];
  show("hashes", hashes);
  show("flipped", flipped);
  std::printf("%d %d\n", worst, where);
}

void rows(int m, int n) {
  const Floats a = numbers<float>(m * n, 100);
  Floats kept(m * n);
  float top = 0;
  int where = -1, count = 0;
  // CHECK: cpu.cpp:[[@LINE+2]]:{{.*}} inner loops are shared out too
  [[loft::parallel]]
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      if (a[i * n + j] >= top) top = a[i * n + j], where = i * n + j;
  // CHECK: cpu.cpp:[[@LINE+2]]:{{.*}} the test is made for a batch at a time
  [[loft::parallel]]
  for (int i = 0; i < m * n; ++i)
    if (a[i] > 40) kept[count++] = a[i];
  show("kept", kept);
  std::printf("%g %d %d\n", top, where, count);
}

// Unsigned subscripts are made 64-bit, also where those of the first iteration wrap.
void unsigned_subscripts(unsigned m, unsigned n) {
  const Floats a = numbers<float>(3 * m * n, 100);
  Floats out(m * n);
  const unsigned back = -1;
  [[loft::parallel]]
  for (unsigned i = 0; i < m; ++i)
    for (unsigned j = 0; j < n; ++j) {
      const unsigned c = i * n + j;
      out[c] = a[3 * c] + a[3 * c + 1] * a[3 * c + 2] + a[m * n + back - c];
      if (a[c] > 50 && c > 0) out[c] += a[c + back];
    }
  show("unsigned_subscripts", out);
}

int main() {
  for (const auto [m, n] : {std::pair{2, 2500}, {67, 45}, {9, 8}}) {
    products(m, n);
    columns(m, n);
    rows(m, n);
    unsigned_subscripts(m, n);
  }
}
