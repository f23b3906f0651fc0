// Launches that only exchange two buffers run several at a time. Each buffer has border values of its own, and both
// must end as the serial program leaves them.
//
// RUN: %loft %s -o %t.out --targets=opencl,c,fortran --remarks -- -std=c++20 2>&1 | FileCheck %s
// RUN: %gxx %t.out/time_tiles.loft.cpp -I%S -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: env LOFT_BACKEND=opencl LOFT_POISON=1 %t 2>&1 | diff %t.expected -
// RUN: env LOFT_BACKEND=serial %t large > %t.expected
// RUN: env LOFT_BACKEND=c OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %t large 2>&1 | diff %t.expected -
// RUN: env LOFT_BACKEND=fortran OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive %t large 2>&1 | diff %t.expected -
#include <utility>

#include "Inputs/data.hpp"

using Floats = std::vector<float>;

void line(int n, int steps) {
  std::vector<double> u = numbers<double>(n, 1000), next = numbers<double>(n, 1000, 2);
  for (int t = 0; t < steps; ++t) {
    // CHECK: time_tiles.cpp:[[@LINE+2]]:{{.*}}if launches only exchange 'u' and 'next'
    [[loft::parallel]]
    for (int i = 2; i < n - 1; ++i)
      next[i] = 0.3 * u[i - 2] + 0.5 * u[i] + 0.2 * u[i + 1];
    std::swap(u, next);
  }
  show("line", u);
  show("line", next);
}

void box_with_ghosts(int rows, int columns, int steps) {
  const int pitch = columns + 2, cells = (rows + 2) * pitch;
  Floats u = numbers<float>(cells, 1000), next = numbers<float>(cells, 1000, 2);
  const Floats heat = numbers<float>(rows * columns, 9, 3);
  for (int t = 0; t < steps; ++t) {
    // CHECK: time_tiles.cpp:[[@LINE+2]]:{{.*}}if launches only exchange 'u' and 'next'
    [[loft::parallel]]
    for (int i = 0; i < rows; ++i)
      for (int j = 0; j < columns; ++j) {
        float sum = heat[i * columns + j];
        for (int p = 0; p < 3; ++p)
          for (int q = 0; q < 3; ++q) sum += u[(i + p) * pitch + j + q];
        next[(i + 1) * pitch + j + 1] = sum * 0.11F;
      }
    std::swap(u, next);
  }
  show("box_with_ghosts", u);
  show("box_with_ghosts", next);
}

void guarded_edges(int rows, int n, int steps) {
  Floats u = numbers<float>(rows * n, 1000), next(rows * n);
  for (int t = 0; t < steps; ++t) {
    // CHECK: time_tiles.cpp:[[@LINE+2]]:{{.*}}if launches only exchange 'u' and 'next'
    [[loft::parallel]]
    for (int i = 0; i < rows; ++i)
      for (int j = 0; j < n; ++j) {
        const int c = i * n + j;
        if (i == 0 || j == 0 || i == rows - 1 || j == n - 1)
          next[c] = u[c] + j;
        else
          next[c] = 0.25F * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
      }
    std::swap(u, next);
  }
  show("guarded_edges", u);
  show("guarded_edges", next);
}

void block(int nz, int ny, int nx, int steps) {
  Floats u = numbers<float>(nz * ny * nx, 1000), next = numbers<float>(nz * ny * nx, 1000, 2);
  for (int t = 0; t < steps; ++t) {
    // CHECK: time_tiles.cpp:[[@LINE+2]]:{{.*}}if launches only exchange 'u' and 'next'
    [[loft::parallel]]
    for (int z = 1; z < nz - 1; ++z)
      for (int y = 1; y < ny - 1; ++y)
        for (int x = 1; x < nx - 1; ++x) {
          const int c = (z * ny + y) * nx + x;
          next[c] = (u[c] + u[c - 1] + u[c + 1] + u[c - nx] + u[c + nx] + u[c - nx * ny] + u[c + nx * ny]) / 7;
        }
    std::swap(u, next);
  }
  show("block", u);
  show("block", next);
}

// Each row's last tap is the next row's first cell, so there is no border to keep, and steps must run one by one.
void rows_run_over(int n, int steps) {
  Floats u = numbers<float>(n * n, 1000), next = numbers<float>(n * n, 1000, 2);
  for (int t = 0; t < steps; ++t) {
    [[loft::parallel]]
    for (int i = 1; i < n - 1; ++i)
      for (int j = 0; j < n; ++j) next[i * n + j] = 0.5F * (u[i * n + j + 1] + u[(i - 1) * n + j]);
    std::swap(u, next);
  }
  show("rows_run_over", u);
}

// The host reads, writes and frees arrays while launches are held back.
void interrupted(unsigned n, int steps) {
  Floats u = numbers<float>(n * n, 1000), next = numbers<float>(n * n, 1000, 2);
  {
    Floats heat = numbers<float>(n * n, 9, 3);
    for (int t = 0; t < steps; ++t) {
      [[loft::parallel]]
      for (unsigned i = 2; i < n - 1; ++i)
        for (unsigned j = 1; j < n - 2; ++j)
          next[i * n + j] = 0.3F * (u[(i - 2) * n + j + 2] + u[(i + 1) * n + j - 1] + u[i * n + j]) + heat[i * n + j];
      std::swap(u, next);
      if (t == 10) std::printf("%a\n", u[9 * n + 9]);
      if (t == 21) heat[5 * n + 5] += 100;
      if (t == 32) next[0] = u[n] = 7;
    }
  }
  show("interrupted", Floats(n * n, 1));
  show("interrupted", u);
  show("interrupted", next);
}

// A CPU takes several steps only through arrays that are larger than its caches.
int main(int argc, char**) {
  const bool large = argc > 1;
  line(large ? 1'100'003 : 2101, 40);
  box_with_ghosts(large ? 500 : 61, large ? 4301 : 541, 14);
  guarded_edges(large ? 1501 : 25, large ? 1445 : 45, 24);
  block(large ? 70 : 15, large ? 61 : 51, large ? 613 : 113, large ? 8 : 5);
  rows_run_over(large ? 1500 : 40, 18);
  interrupted(large ? 1461 : 70, 45);
}
