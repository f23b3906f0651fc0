// Loops that combine each point of a grid with its neighbours, once or in a time loop.
#include <utility>

#include "bench.hpp"

using namespace bench;

#ifdef BENCH_CUDA
#include "../peers/stencils.cuh"
#else

static void sweep(int n, float* next, const float* u) {
  [[loft::parallel]]
  ACC(parallel loop gang deviceptr(next, u))
  OMP(parallel for)
  for (int i = 1; i < n - 1; ++i) {
    ACC(loop worker vector)
    for (int j = 1; j < n - 1; ++j)
      next[i * n + j] = 0.2F * (u[i * n + j] + u[(i - 1) * n + j] + u[(i + 1) * n + j] +
                                u[i * n + j - 1] + u[i * n + j + 1]);
  }
}

static void sweep_by_columns(int n, float* next, const float* u) {
  [[loft::parallel]]
  ACC(parallel loop gang vector deviceptr(next, u))
  OMP(parallel for)
  for (int j = 1; j < n - 1; ++j) {
    for (int i = 1; i < n - 1; ++i)
      next[i * n + j] = 0.2F * (u[i * n + j] + u[(i - 1) * n + j] + u[(i + 1) * n + j] +
                                u[i * n + j - 1] + u[i * n + j + 1]);
  }
}

static void convolve(int n, float* out, const float* in, const float* weight) {
  [[loft::parallel]]
  ACC(parallel loop gang deviceptr(out, in, weight))
  OMP(parallel for)
  for (int i = 3; i < n - 3; ++i) {
    ACC(loop worker vector)
    for (int j = 3; j < n - 3; ++j) {
      float sum = 0;
      for (int p = 0; p < 7; ++p)
        for (int q = 0; q < 7; ++q) sum += weight[p * 7 + q] * in[(i + p - 3) * n + j + q - 3];
      out[i * n + j] = sum;
    }
  }
}

static void heat_2d(int n, int steps, float* u, float* next) {
  for (int t = 0; t < steps; ++t) {
    [[loft::parallel]]
    ACC(parallel loop gang deviceptr(next, u))
    OMP(parallel for)
    for (int i = 1; i < n - 1; ++i) {
      ACC(loop worker vector)
      for (int j = 1; j < n - 1; ++j)
        next[i * n + j] = 0.2F * (u[i * n + j] + u[(i - 1) * n + j] + u[(i + 1) * n + j] +
                                  u[i * n + j - 1] + u[i * n + j + 1]);
    }
    std::swap(u, next);
  }
}

static void heat_3d(int n, int steps, float* u, float* next) {
  for (int t = 0; t < steps; ++t) {
    [[loft::parallel]]
    ACC(parallel loop collapse(2) gang worker deviceptr(next, u))
    OMP(parallel for)
    for (int i = 1; i < n - 1; ++i) {
      for (int j = 1; j < n - 1; ++j) {
        ACC(loop vector)
        for (int k = 1; k < n - 1; ++k) {
          const int c = (i * n + j) * n + k;
          next[c] = (u[c] + u[c - n * n] + u[c + n * n] + u[c - n] + u[c + n] + u[c - 1] + u[c + 1]) * (1.0F / 7);
        }
      }
    }
    std::swap(u, next);
  }
}

#endif

template <void (*Sweep)(int, float*, const float*)>
static void measure_sweep(Run& run) {
  const int n = run.n;
  Array<float> next(square(n)), u = fractions(square(n), 1);
  run.start(8.0 * n * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) Sweep(n, next.data(), u.data());
  run.check(next);
}

static void measure_convolution(Run& run) {
  const int n = run.n;
  Array<float> out(square(n)), in = whole_numbers<float>(square(n), 4095, 1), weight = whole_numbers<float>(49, 9, 2);
  run.start(8.0 * n * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) convolve(n, out.data(), in.data(), weight.data());
  run.check(out);
}

template <void (*Heat)(int, int, float*, float*), int Rank, int Steps>
static void measure_heat(Run& run) {
  const int n = run.n;
  const std::vector<float> initial = fractions(Rank == 2 ? square(n) : square(n) * n, 1);
  Array<float> u = initial, next = initial;
  run.start();
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) Heat(n, Steps, u.data(), next.data());
  u = initial;
  Heat(n, Steps, u.data(), next.data());
  run.check(u);
  run.check(next);
}

std::vector<Workload> bench::workloads() {
  return {
      {"stencil", measure_sweep<sweep>, {8192, 9001}, {4096, 3001}},
      {"stencil_wrong_order", measure_sweep<sweep_by_columns>, {8192, 9001}, {4096, 3001}},
      {"convolution", measure_convolution, {8192, 6007}, {2048, 1501}},
      {"heat_2d", measure_heat<heat_2d, 2, 48>, {8192, 6007}, {2048, 3001}},
      {"heat_3d", measure_heat<heat_3d, 3, 24>, {384, 331}, {192, 163}},
      {"small_grid", measure_heat<heat_2d, 2, 1000>, {256, 181}, {256, 181}},
  };
}
