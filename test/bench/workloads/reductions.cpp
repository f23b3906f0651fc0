// Loops that combine many elements into a few. Each returns its result to the host.
#include <algorithm>
#include <array>
#include <cstdint>

#include "bench.hpp"

using namespace bench;

using Histogram = std::array<int, 256>;

#ifdef BENCH_CUDA
#include "../peers/reductions.cuh"
#else

static float dot(int n, const float* a, const float* b) {
  float sum = 0;
  [[loft::parallel]]
  ACC(parallel loop gang worker vector reduction(+ : sum) deviceptr(a, b))
  OMP(parallel for simd reduction(+ : sum))
  for (int i = 0; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

static float maximum(int n, const float* a) {
  float best = -1e30F;
  [[loft::parallel]]
  ACC(parallel loop gang worker vector reduction(max : best) deviceptr(a))
  OMP(parallel for simd reduction(max : best))
  for (int i = 0; i < n; ++i) best = a[i] > best ? a[i] : best;
  return best;
}

#if defined(BENCH_OPENACC) || defined(BENCH_OPENMP)
#include "../peers/reductions.hpp"
#else

static int arg_max(int n, const float* a) {
  float best = -1e30F;
  int where = -1;
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    if (a[i] > best) {
      best = a[i];
      where = i;
    }
  }
  return where;
}

static Histogram histogram(int n, const std::uint8_t* keys) {
  Histogram counts{};
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) counts[keys[i]]++;
  return counts;
}

#endif
#endif

static void measure_dot(Run& run) {
  const int n = run.n;
  Array<float> a = whole_numbers<float>(n, 4, 1), b = whole_numbers<float>(n, 4, 2);
  float sum = 0;
  run.start(8.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) sum = dot(n, a.data(), b.data());
  run.check_scalar(sum);
}

static void measure_maximum(Run& run) {
  const int n = run.n;
  Array<float> a = whole_numbers<float>(n, 1 << 30, 1);
  float best = 0;
  run.start(4.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) best = maximum(n, a.data());
  run.check_scalar(best);
}

static void measure_arg_max(Run& run) {
  const int n = run.n;
  Array<float> a = whole_numbers<float>(n, 1 << 20, 1);  // the maximum is tied
  int where = 0;
  run.start(4.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) where = arg_max(n, a.data());
  run.check_scalar(where);
}

static void measure_histogram(Run& run) {
  const int n = run.n;
  Array<std::uint8_t> keys = bytes(n, 1);
  Histogram counts{};
  run.start(n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) counts = histogram(n, keys.data());
  run.check_scalar(counts);
}

std::vector<Workload> bench::workloads() {
  return {
      {"dot", measure_dot, {1 << 27, 100'000'007}, {1 << 24, 12'000'017}},
      {"maximum", measure_maximum, {1 << 27, 200'000'033}, {1 << 24, 12'000'017}, true},
      {"arg_max", measure_arg_max, {1 << 27, 100'000'007}, {1 << 24, 12'000'017}, true},
      {"histogram", measure_histogram, {1 << 28, 150'000'001}, {1 << 26, 50'000'017}, true},
  };
}
