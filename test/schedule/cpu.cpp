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
  // CHECK: cpu.cpp:[[@LINE+2]]:{{.*}} register tiles
  [[loft::parallel]]
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) c[i * n + j] *= 2;
    for (int k = 0; k < m; ++k)
      for (int j = 0; j < n; ++j) c[i * n + j] += a[i * m + k] * b[k * n + j];
  }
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

void flat(int m, int n) {
  const Floats a = numbers<float>(3 * m * n, 100);
  Floats out(a.size());
  float best = 0;
  long where = -1;
  // CHECK: cpu.cpp:[[@LINE+2]]:{{.*}} 'c' row by row
  [[loft::parallel]]
  for (int c = 5; c < 3 * m * n - 2; ++c) {
    const int x = c % n, y = c / n % m, z = c / (m * n), in_plane = c % (m * n);
    out[c] = x > 0 && y > 0 ? a[c - 1] + a[c - n] : a[in_plane] + z;
    if (out[c] > best) best = out[c], where = c;
  }
  show("flat", out);
  std::printf("%g %ld\n", best, where);
}

// Where a row lies is loaded ahead of the loop along it, but only if the loop would load it.
void nested(int m, int n) {
  std::vector<Floats> a, out;
  for (int i = 0; i < m; ++i) a.push_back(numbers<float>(n, 100, i + 1)), out.emplace_back(i % 3 == 1 ? 0 : n - i % 2);
  [[loft::parallel]]
  for (std::size_t i = 0; i < out.size(); ++i)
    for (std::size_t j = 0; j < out[i].size(); ++j) {
      if (j > 0) out[i][j] = a[i][j - 1];
      for (std::size_t k = 0; k < 3; ++k)
        if (i >= k) out[i][j] += a[i - k][j];
    }
  for (const Floats& row : out) show("nested", row);
}

int main() {
  for (const auto [m, n] : {std::pair{2, 2500}, {67, 45}, {9, 8}}) {
    products(m, n);
    columns(m, n);
    rows(m, n);
    flat(m, n);
    nested(m, n);
    unsigned_subscripts(m, n);
  }
}
