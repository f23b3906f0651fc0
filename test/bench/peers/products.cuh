#pragma once

#include "cublas.cuh"

template <class T, bool Lower>
__global__ void multiply_kernel(int n, OUT(T) c, IN(T) a, IN(T) b) {
  const int i = index_y(), j = index_x();
  if (i >= n || j >= n) return;
  T sum = 0;
  for (int k = 0; k < (Lower ? i + 1 : n); ++k) sum += a[i * n + k] * b[k * n + j];
  c[i * n + j] = sum;
}

template <class T>
static void multiply(int n, T* c, const T* a, const T* b) {
  if (!use_library) return each(dim3(n, n), multiply_kernel<T, false>, n, c, a, b);
  if constexpr (sizeof(T) == sizeof(float)) {
    require(cublasSgemm(cublas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one<T>, b, n, a, n, &zero<T>, c, n));
  } else {
    require(cublasDgemm(cublas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one<T>, b, n, a, n, &zero<T>, c, n));
  }
}

static void multiply_lower(int n, float* c, const float* a, const float* b) {
  if (!use_library) return each(dim3(n, n), multiply_kernel<float, true>, n, c, a, b);
  require(cublasStrmm(cublas(), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, n,
                      &one<float>, a, n, b, n, c, n));
}

__global__ void min_plus_kernel(int n, OUT(float) c, IN(float) a, IN(float) b) {
  const int i = index_y(), j = index_x();
  if (i >= n || j >= n) return;
  float best = 1e30F;
  for (int k = 0; k < n; ++k) best = fminf(best, a[i * n + k] + b[k * n + j]);
  c[i * n + j] = best;
}

static void min_plus(int n, float* c, const float* a, const float* b) { each(dim3(n, n), min_plus_kernel, n, c, a, b); }

__global__ void accelerate_kernel(int n, OUT(float) acceleration, IN(Body) body) {
  const int i = index_x();
  if (i >= n) return;
  float ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; ++j) {
    const float dx = body[j].x - body[i].x, dy = body[j].y - body[i].y, dz = body[j].z - body[i].z;
    const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01F);
    const float pull = body[j].mass * inverse * inverse * inverse;
    ax += pull * dx;
    ay += pull * dy;
    az += pull * dz;
  }
  acceleration[3 * i] = ax;
  acceleration[3 * i + 1] = ay;
  acceleration[3 * i + 2] = az;
}

static void accelerate(int n, float* acceleration, const Body* body) {
  each(n, accelerate_kernel, n, acceleration, body);
}
