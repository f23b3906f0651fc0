// cuBLAS takes matrices by columns, so it sees each of the workloads' matrices transposed.
#pragma once

#include <cublas_v2.h>

#include "cuda.cuh"

namespace bench {

template <class T>
inline constexpr T one = 1;
template <class T>
inline constexpr T zero = 0;

inline cublasHandle_t cublas() {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) require(cublasCreate(&handle));
  return handle;
}

}  // namespace bench
