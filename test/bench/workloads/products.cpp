// Nests that use each element many times, and are limited by arithmetic.
#include <algorithm>
#include <cmath>

#include "bench.hpp"

using namespace bench;

struct Body {
  float x, y, z, mass;
};

#ifdef BENCH_CUDA
#include "../peers/products.cuh"
#else

template <class T>
static void multiply(int n, T* c, const T* a, const T* b) {
  [[loft::parallel]]
  ACC(parallel loop collapse(2) gang worker vector deviceptr(a, b, c))
  OMP(parallel for)
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      T sum = 0;
      for (int k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  }
}

static void min_plus(int n, float* c, const float* a, const float* b) {
  [[loft::parallel]]
  ACC(parallel loop collapse(2) gang worker vector deviceptr(a, b, c))
  OMP(parallel for)
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      float best = 1e30F;
      for (int k = 0; k < n; ++k) best = std::min(best, a[i * n + k] + b[k * n + j]);
      c[i * n + j] = best;
    }
  }
}

static void multiply_lower(int n, float* c, const float* a, const float* b) {
  [[loft::parallel]]
  ACC(parallel loop collapse(2) gang worker vector deviceptr(a, b, c))
  OMP(parallel for schedule(dynamic))
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int k = 0; k <= i; ++k) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  }
}

static void accelerate(int n, float* acceleration, const Body* body) {
  [[loft::parallel]]
  ACC(parallel loop gang worker deviceptr(acceleration, body))
  OMP(parallel for)
  for (int i = 0; i < n; ++i) {
    float ax = 0, ay = 0, az = 0;
    ACC(loop vector reduction(+ : ax, ay, az))
    for (int j = 0; j < n; ++j) {
      const float dx = body[j].x - body[i].x, dy = body[j].y - body[i].y, dz = body[j].z - body[i].z;
      const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 0.01F);
      const float pull = body[j].mass * inverse * inverse * inverse;
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    acceleration[3 * i] = ax;
    acceleration[3 * i + 1] = ay;
    acceleration[3 * i + 2] = az;
  }
}

#endif

// Elements of `a` have more bits than the next lower precision holds, so its use would show.
template <class T, void (*Product)(int, T*, const T*, const T*)>
static void measure_product(Run& run) {
  const int n = run.n;
  Array<T> a = whole_numbers<T>(square(n), sizeof(T) == 4 ? 4095 : 1 << 26, 1);
  Array<T> b = whole_numbers<T>(square(n), 4, 2), c(square(n));
  run.start();
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) Product(n, c.data(), a.data(), b.data());
  run.check(c);
}

static void measure_nbody(Run& run) {
  const int n = run.n;
  const std::vector<float> random = fractions(4UL * n, 1);
  Array<Body> body = generate<Body>(
      n, [&](std::size_t i) { return Body{random[4 * i], random[4 * i + 1], random[4 * i + 2], random[4 * i + 3]}; });
  Array<float> acceleration(3UL * n);
  run.start();
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) accelerate(n, acceleration.data(), body.data());
  run.check_roughly(acceleration);
}

std::vector<Workload> bench::workloads() {
  return {
      {"float_product", measure_product<float, multiply<float>>, {4096, 3001}, {512, 601}, true},
      {"double_product", measure_product<double, multiply<double>>, {4096, 3001}, {512, 601}, true},
      {"min_plus", measure_product<float, min_plus>, {2048, 3001}, {512, 601}},
      {"triangular", measure_product<float, multiply_lower>, {4096, 3001}, {512, 601}, true},
      {"nbody", measure_nbody, {65536, 30011}, {4096, 5003}},
  };
}
