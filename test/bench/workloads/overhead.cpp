// A loop with almost no work, so that its time is the cost of starting it.
#include "bench.hpp"

using namespace bench;

#ifdef BENCH_CUDA
#include "../peers/overhead.cuh"
#else

[[gnu::noinline]] static void add(int n, float* a, const float* b) {
  [[loft::parallel]]
  ACC(parallel loop gang worker vector deviceptr(a, b))
  OMP(parallel for simd)
  for (int i = 0; i < n; ++i) a[i] += b[i];
}

#endif

static void measure_launch(Run& run) {
  const int n = run.n;
  const std::vector<float> initial = fractions(n, 1);
  Array<float> a = initial, b = fractions(n, 2);
  run.start();
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) add(n, a.data(), b.data());
  a = initial;
  add(n, a.data(), b.data());
  run.check(a);
}

std::vector<Workload> bench::workloads() { return {{"launch", measure_launch, {256, 251}, {256, 251}}}; }
