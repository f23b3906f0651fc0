// Nests: collapsing, rows of a stencil, transposes, teams, and updates that must keep their order.
//
// RUN: %loft %s -o %t.out --targets=opencl --remarks -- -std=c++20 2>&1 | FileCheck %s
// RUN: %gxx %t.out/nests.loft.cpp -I%S -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: env LOFT_BACKEND=opencl %t 2>&1 | diff %t.expected -
// RUN: %races %t | diff %t.expected -
#include <algorithm>

#include "Inputs/data.hpp"

using Floats = std::vector<float>;

void stencil_by_columns(Floats& out, const Floats& u, int n) {
  float best = -1;
  int where = -1;
  // CHECK: nests.cpp:[[@LINE+2]]:{{.*}}threads over 'j', 'i', neighbours along 'j', up to 4 values of 'i' each
  [[loft::parallel]]
  for (int j = 1; j < n - 1; ++j)
    for (int i = 1; i < n - 1; ++i) {
      const float sum = u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1];
      out[i * n + j] = sum;
      if (sum > best) best = sum, where = i * n + j;
    }
  std::printf("%.1f %d\n", best, where);
}

void add_transposed(Floats& out, const Floats& in, int rows, int columns) {
  // CHECK: nests.cpp:[[@LINE+2]]:{{.*}}64 x 64 tiles of 'i' and 'j', turned in shared memory
  [[loft::parallel]]
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j) out[i * columns + j] += in[j * rows + i];
}

void centre_rows(Floats& a, Floats& totals, int rows, int columns) {
  // CHECK: nests.cpp:[[@LINE+2]]:{{.*}}a team of threads for each 'r', which shares 'c'
  [[loft::parallel]]
  for (int r = 0; r < rows; ++r) {
    if (r % 5 == 3) continue;
    float top = a[r * columns];
    for (int c = 1; c < columns; ++c) top = std::max(top, a[r * columns + c]);
    for (int c = 0; c < columns; ++c) a[r * columns + c] -= top;
    totals[r] = a[r * columns + columns - 1];
    for (int c = 0; c < columns; ++c) totals[r] += a[r * columns + c];
  }
}

void sum_along_rows(Floats& a, Floats& totals, int rows, int columns) {
  // CHECK: nests.cpp:[[@LINE+2]]:{{.*}}a team of threads for each 'r', which shares 'c'
  [[loft::parallel]]
  for (int r = 0; r < rows; ++r) {
    float sum = r;
    for (int c = 0; c < columns; ++c) a[r * columns + c] = sum += a[r * columns + c];
    totals[r] = sum;
  }
}

void column_sums(Floats& sums, const Floats& a, int rows, int columns) {
  // CHECK: nests.cpp:[[@LINE+3]]:{{.*}}a team of threads for each 'c', which shares 'r'
  // CHECK: nests.cpp:[[@LINE+2]]:{{.*}}threads update copies of the arrays
  [[loft::parallel]]
  for (int r = 0; r < rows; ++r)
    for (int c = 0; c < columns; ++c) sums[c] += a[r * columns + c];
}

void fluxes(Floats& f, const Floats& u, int n) {
  [[loft::parallel]]
  for (int i = 0; i < n - 1; ++i) {
    f[i] += u[i];
    f[i + 1] -= 2 * u[i];
  }
}

void hashes(std::vector<int>& out, const Floats& a, int n) {
  // CHECK: nests.cpp:[[@LINE+5]]:{{.*}}GPU: loop 'k' stays serial: {{.*}}hash
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    for (int j = 0; j <= i; ++j) {
      int hash = j;
      for (int k = 0; k < n / 8; ++k) hash = (hash * 3 + int(a[i * n + k])) % 1009;
      out[i * n + j] = hash;
    }
}

int main() {
  const int n = 131;
  Floats a = numbers<float>(n * n, 4), b = numbers<float>(n * n, 50, 2), sums = numbers<float>(300, 9);
  stencil_by_columns(b, a, n);
  show("stencil", b);
  add_transposed(a, b, 70, 203);
  show("transposed", a);
  centre_rows(a, sums, 37, 301);
  show("centred", a);
  column_sums(sums, a, 57, 300);
  column_sums(sums, a, 1001, 5);
  show("sums", sums);
  sum_along_rows(a, sums, 21, 97);
  show("running", a);
  show("totals", sums);
  fluxes(b, a, n * n);
  show("fluxes", b);
  std::vector<int> out(n * n);
  hashes(out, b, n);
  show("hashes", out);
}
