#pragma once

#include "cublas.cuh"

__global__ void transpose_kernel(int n, OUT(float) b, IN(float) a) {
  const int i = index_y(), j = index_x();
  if (i < n && j < n) b[i * n + j] = a[j * n + i];
}

static void transpose(int n, float* b, const float* a) {
  if (!use_library) return each(dim3(n, n), transpose_kernel, n, b, a);
  require(cublasSgeam(cublas(), CUBLAS_OP_T, CUBLAS_OP_N, n, n, &one<float>, a, n, &zero<float>, b, n, b, n));
}

template <bool Transposed>
__global__ void matvec_kernel(int n, OUT(double) y, IN(double) a, IN(double) x) {
  const int i = index_x();
  if (i >= n) return;
  double sum = 0;
  for (int j = 0; j < n; ++j) sum += a[Transposed ? j * n + i : i * n + j] * x[j];
  y[i] = sum;
}

static void matvec(int n, double* y, const double* a, const double* x) {
  if (!use_library) return each(n, matvec_kernel<false>, n, y, a, x);
  require(cublasDgemv(cublas(), CUBLAS_OP_T, n, n, &one<double>, a, n, x, 1, &zero<double>, y, 1));
}

static void matvec_transposed(int n, double* y, const double* a, const double* x) {
  if (!use_library) return each(n, matvec_kernel<true>, n, y, a, x);
  require(cublasDgemv(cublas(), CUBLAS_OP_N, n, n, &one<double>, a, n, x, 1, &zero<double>, y, 1));
}

__global__ void csr_kernel(int n, OUT(double) y, IN(int) row_start, IN(int) column, IN(double) value, IN(double) x) {
  const int i = index_x();
  if (i >= n) return;
  double sum = 0;
  for (int k = row_start[i]; k < row_start[i + 1]; ++k) sum += value[k] * x[column[k]];
  y[i] = sum;
}

static void csr_product(int n, double* y, const int* row_start, std::span<const int> column,
                        std::span<const double> value, std::span<const double> x) {
  each(n, csr_kernel, n, y, row_start, column.data(), value.data(), x.data());
}
