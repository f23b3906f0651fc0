// Loops with one axis: vector accesses, staged stores, reductions and histograms, at odd lengths and alignments.
//
// RUN: %loft %s -o %t.out --targets=opencl --remarks -- -std=c++20 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: FileCheck %s < %t.out/streams.cl
// RUN: %gxx %t.out/streams.loft.cpp -I%S -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: env LOFT_BACKEND=opencl %t 2>&1 | diff %t.expected -
// RUN: %races %t | diff %t.expected -
#include <algorithm>
#include <cstdint>

#include "Inputs/data.hpp"

void triad(float* a, const float* b, const float* c, int first, int n) {
  // REMARK: streams.cpp:[[@LINE+2]]:{{.*}}GPU: a thread for 4 neighbouring 'i', with vector accesses
  [[loft::parallel]]
  for (int i = first; i < n; ++i)
    a[i] = b[i] + 3 * c[i];
  // CHECK: float4
  // CHECK-NOT: fma
}

void brighten(std::uint8_t* out, const std::uint8_t* in, int n) {
  // REMARK: streams.cpp:[[@LINE+2]]:{{.*}}GPU, if the launch allows: a thread for 16 neighbouring 'y_x'
  [[loft::parallel]]
  for (int y = 0; y < n; ++y)
    for (int x = 0; x < n; ++x) out[y * n + x] = std::min(in[y * n + x] + 70, 255);
  // CHECK: uchar16
}

using Float16 = float __attribute__((vector_size(64), aligned(16)));
void scale(Float16* out, const Float16* in, int n) {
  // REMARK: streams.cpp:[[@LINE+2]]:{{.*}}GPU: a thread for each 'i', storing through shared memory
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    out[i] = in[i] * 2 + 1;
  // CHECK: float16
}

struct Particle {
  float x, y, z, vx, vy, vz, mass;
};
void advance(Particle* p, int n) {
  // REMARK: streams.cpp:[[@LINE+2]]:{{.*}}storing through shared memory
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    p[i].vz += p[i].mass;
    p[i].x += 2 * p[i].vx;
    p[i].z += 2 * p[i].vz;
  }
}

void smooth(int* out, const int* in, int n) {
  // REMARK: streams.cpp:[[@LINE+2]]:{{.*}}GPU: a thread for up to 4 values of 'i'
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    if (i > 0 && i < n - 1) out[i] = in[i - 1] + in[i] + in[i + 1];
}

void survey(const std::vector<float>& a, const std::vector<std::uint8_t>& keys) {
  float sum = 5, best = -1;
  int where = -1;
  std::vector<long> counts(256, 1);
  [[loft::parallel]]
  for (std::size_t i = 0; i < a.size(); ++i) {
    sum += a[i] * keys[i];
    counts[keys[i]]++;
    if (a[i] >= best) best = a[i], where = int(i);
  }
  // CHECK: __local uint counts_bins[
  // CHECK: fma(
  std::printf("%.1f %.1f %d\n", sum, best, where);
  show("counts", counts);
}

int main() {
  const int n = 20011;
  auto a = numbers<float>(n, 9), b = numbers<float>(n, 9, 2), c = numbers<float>(n, 9, 3);
  triad(a.data(), b.data(), c.data(), 3, n - 2);
  triad(a.data() + 1, b.data(), c.data(), 0, n - 1);
  show("triad", a);

  auto bytes = numbers<std::uint8_t>(n, 256);
  brighten(bytes.data(), bytes.data(), 139);
  show("brighten", bytes);

  scale(reinterpret_cast<Float16*>(a.data()), reinterpret_cast<Float16*>(b.data()), n / 16);
  show("scale", a);
  advance(reinterpret_cast<Particle*>(c.data()), n / 7);
  show("advance", c);

  auto out = numbers<int>(n, 99), in = numbers<int>(n, 99, 2);
  smooth(out.data(), in.data(), n);
  show("smooth", out);
  survey(b, bytes);
}
