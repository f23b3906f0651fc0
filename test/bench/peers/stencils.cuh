#pragma once

#include "cuda.cuh"

__global__ void sweep_kernel(int n, OUT(float) next, IN(float) u) {
  const int i = index_y(), j = index_x(), c = i * n + j;
  if (i < 1 || j < 1 || i >= n - 1 || j >= n - 1) return;
  next[c] = 0.2F * (u[c] + u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
}

static void sweep(int n, float* next, const float* u) { each(dim3(n, n), sweep_kernel, n, next, u); }

// Someone who writes a kernel puts neighbouring threads on neighbouring elements, whatever order the loops had.
static void sweep_by_columns(int n, float* next, const float* u) { sweep(n, next, u); }

__global__ void convolve_kernel(int n, OUT(float) out, IN(float) in, IN(float) weight) {
  const int i = index_y(), j = index_x();
  if (i < 3 || j < 3 || i >= n - 3 || j >= n - 3) return;
  float sum = 0;
  for (int p = 0; p < 7; ++p)
    for (int q = 0; q < 7; ++q) sum += weight[p * 7 + q] * in[(i + p - 3) * n + j + q - 3];
  out[i * n + j] = sum;
}

static void convolve(int n, float* out, const float* in, const float* weight) {
  each(dim3(n, n), convolve_kernel, n, out, in, weight);
}

static void heat_2d(int n, int steps, float* u, float* next) {
  for (int t = 0; t < steps; ++t) {
    sweep(n, next, u);
    std::swap(u, next);
  }
}

__global__ void heat_3d_kernel(int n, OUT(float) next, IN(float) u) {
  const int i = blockIdx.z + 1, j = index_y(), k = index_x(), c = (i * n + j) * n + k;
  if (j < 1 || k < 1 || j >= n - 1 || k >= n - 1) return;
  next[c] = (u[c] + u[c - n * n] + u[c + n * n] + u[c - n] + u[c + n] + u[c - 1] + u[c + 1]) * (1.0F / 7);
}

static void heat_3d(int n, int steps, float* u, float* next) {
  for (int t = 0; t < steps; ++t) {
    each(dim3(n, n, n - 2), heat_3d_kernel, n, next, u);
    std::swap(u, next);
  }
}
