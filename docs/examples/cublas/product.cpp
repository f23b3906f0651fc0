// One loop sets three matrices, cuBLAS multiplies two, and another loop checks the product. No matrix ever crosses
// the bus.
//
//   LOFT_BACKEND=cuda LOFT_PROFILE=1 ./product
#include <cublas_v2.h>

#include <cstdio>
#include <loft/device.hpp>
#include <utility>
#include <vector>

int main() {
  const int n = 512;
  cublasHandle_t handle;
  if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS) return std::fputs("cuBLAS found no GPU\n", stderr), 1;
  std::vector<float> a(n * n), b(n * n), c(n * n);

  // Column by column: `a` shifts the rows of `b` by one.
  [[loft::parallel]]
  for (int column = 0; column < n; ++column)
    for (int row = 0; row < n; ++row) {
      a[column * n + row] = column == (row + 1) % n;
      b[column * n + row] = row + 2 * column;
      c[column * n + row] = 0;
    }

  const float one = 1, zero = 0;
  const float* left = loft::device_pointer(std::as_const(a).data(), a.size());
  const float* right = loft::device_pointer(std::as_const(b).data(), b.size());
  cublasSetStream(handle, static_cast<cudaStream_t>(loft::native_queue()));
  const cublasStatus_t status = cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, left, n, right, n, &zero,
                                            loft::device_pointer(c.data(), c.size()), n);

  int wrong = 0;
  [[loft::parallel]]
  for (int column = 0; column < n; ++column)
    for (int row = 0; row < n; ++row) wrong += c[column * n + row] != (row + 1) % n + 2 * column;

  std::printf("wrong elements: %d\n", wrong);
  cublasDestroy(handle);
  return status != CUBLAS_STATUS_SUCCESS || wrong != 0;
}
