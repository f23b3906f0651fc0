// Loops that touch each element once, and should run at the rate of a copy.
#include <algorithm>
#include <cstdint>

#include "bench.hpp"

using namespace bench;

struct Particle {
  float x, y, z, vx, vy, vz, mass, charge;
};

#ifdef BENCH_CUDA
#include "../peers/streams.cuh"
#else

static void copy(int n, float* a, const float* b) {
  [[loft::parallel]]
  ACC(parallel loop gang worker vector deviceptr(a, b))
  OMP(parallel for simd)
  for (int i = 0; i < n; ++i) a[i] = b[i];
}

static void triad(int n, float* a, const float* b, const float* c, float scale) {
  [[loft::parallel]]
  ACC(parallel loop gang worker vector deviceptr(a, b, c))
  OMP(parallel for simd)
  for (int i = 0; i < n; ++i) a[i] = b[i] + scale * c[i];
}

static void brighten(int n, std::uint8_t* out, const std::uint8_t* in, int amount) {
  [[loft::parallel]]
  ACC(parallel loop gang worker vector deviceptr(out, in))
  OMP(parallel for simd)
  for (int i = 0; i < n; ++i) out[i] = std::min(in[i] + amount, 255);
}

static void advance(int n, Particle* p, float dt) {
  [[loft::parallel]]
  ACC(parallel loop gang worker vector deviceptr(p))
  OMP(parallel for)
  for (int i = 0; i < n; ++i) {
    p[i].vz += dt * p[i].charge / p[i].mass;
    p[i].x += dt * p[i].vx;
    p[i].y += dt * p[i].vy;
    p[i].z += dt * p[i].vz;
  }
}

#endif

static void measure_copy(Run& run) {
  const int n = run.n;
  Array<float> a(n), b = fractions(n, 1);
  run.start(8.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) copy(n, a.data(), b.data());
  run.check(a);
}

static void measure_triad(Run& run) {
  const int n = run.n;
  Array<float> a(n), b = fractions(n, 1), c = whole_numbers<float>(n, 999, 2);
  run.start(12.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) triad(n, a.data(), b.data(), c.data(), 3);
  run.check(a);
}

static void measure_byte_map(Run& run) {
  const int n = run.n;
  Array<std::uint8_t> out(n), in = bytes(n, 1);
  run.start(2.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) brighten(n, out.data(), in.data(), 40);
  run.check(out);
}

static void measure_struct_update(Run& run) {
  const int n = run.n;
  const std::vector<Particle> initial = generate<Particle>(n, [](std::size_t i) {
    const auto member = [i](int seed) { return static_cast<float>(1 + noise(i, seed) % 1024); };
    return Particle{member(1), member(2), member(3), member(4), member(5), member(6), member(7), member(8)};
  });
  Array<Particle> p = initial;
  run.start(2.0 * sizeof(Particle) * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) advance(n, p.data(), 0.125F);
  p = initial;
  advance(n, p.data(), 0.125F);
  run.check(p);
}

std::vector<Workload> bench::workloads() {
  return {
      {"copy", measure_copy, {1 << 27, 70'000'027}, {1 << 24, 12'000'017}, true},
      {"triad", measure_triad, {1 << 26, 70'000'027}, {1 << 24, 12'000'017}},
      {"byte_map", measure_byte_map, {1 << 28, 300'000'007}, {1 << 26, 50'000'017}},
      {"struct_update", measure_struct_update, {1 << 23, 10'000'019}, {1 << 21, 1'500'007}},
  };
}
