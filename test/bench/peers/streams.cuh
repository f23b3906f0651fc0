#pragma once

#include "cuda.cuh"

__global__ void copy_kernel(int n, OUT(float) a, IN(float) b) {
  if (const int i = index_x(); i < n) a[i] = b[i];
}

static void copy(int n, float* a, const float* b) {
  if (use_library) return require(cudaMemcpyAsync(a, b, n * sizeof(float), cudaMemcpyDeviceToDevice));
  each(n, copy_kernel, n, a, b);
}

__global__ void triad_kernel(int n, OUT(float) a, IN(float) b, IN(float) c, float scale) {
  if (const int i = index_x(); i < n) a[i] = b[i] + scale * c[i];
}

static void triad(int n, float* a, const float* b, const float* c, float scale) {
  each(n, triad_kernel, n, a, b, c, scale);
}

__global__ void brighten_kernel(int n, OUT(std::uint8_t) out, IN(std::uint8_t) in, int amount) {
  if (const int i = index_x(); i < n) out[i] = min(in[i] + amount, 255);
}

static void brighten(int n, std::uint8_t* out, const std::uint8_t* in, int amount) {
  each(n, brighten_kernel, n, out, in, amount);
}

__global__ void advance_kernel(int n, OUT(Particle) p, float dt) {
  const int i = index_x();
  if (i >= n) return;
  p[i].vz += dt * p[i].charge / p[i].mass;
  p[i].x += dt * p[i].vx;
  p[i].y += dt * p[i].vy;
  p[i].z += dt * p[i].vz;
}

static void advance(int n, Particle* p, float dt) { each(n, advance_kernel, n, p, dt); }
