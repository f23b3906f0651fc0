// Loops in which each iteration needs the total of those before it.
#include <span>

#include "bench.hpp"

using namespace bench;

#if defined(BENCH_CUDA)
#include "../peers/scans.cuh"
#elif defined(BENCH_OPENACC) || defined(BENCH_OPENMP)
#include "../peers/scans.hpp"
#else

static void prefix_sum(int n, int* out, const int* in) {
  int sum = 0;
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    sum += in[i];
    out[i] = sum;
  }
}

static int keep_positive(int n, std::span<float> out, const float* in) {
  int count = 0;
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    if (in[i] > 0) out[count++] = in[i];
  }
  return count;
}

#endif

static void measure_prefix_sum(Run& run) {
  const int n = run.n;
  Array<int> out(n), in = whole_numbers<int>(n, 999, 1);
  run.start(8.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) prefix_sum(n, out.data(), in.data());
  run.check(out);
}

static void measure_compaction(Run& run) {
  const int n = run.n;
  Array<float> out(n), in = whole_numbers<float>(n, 1 << 20, 1);
  int count = 0;
  run.start(6.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) count = keep_positive(n, out, in.data());
  run.check(out);
  run.check_scalar(count);
}

std::vector<Workload> bench::workloads() {
  return {
      {"prefix_sum", measure_prefix_sum, {1 << 26, 70'000'027}, {1 << 24, 12'000'017}, true},
      {"compaction", measure_compaction, {1 << 26, 70'000'027}, {1 << 24, 12'000'017}, true},
  };
}
