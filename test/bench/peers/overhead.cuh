// A bare cuLaunchKernel. It is looked up at run time, so that the program still starts where there is no driver.
#pragma once

#include <cuda.h>

#include "cuda.cuh"

__global__ void add_kernel(int n, OUT(float) a, IN(float) b) {
  if (const int i = index_x(); i < n) a[i] += b[i];
}

static void add(int n, float* a, const float* b) {
  static void* launch = nullptr;
  static cudaFunction_t kernel = nullptr;
  if (kernel == nullptr) {
    require(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &launch, 12000, cudaEnableDefault));
    require(cudaGetFuncBySymbol(&kernel, reinterpret_cast<const void*>(add_kernel)));
  }
  void* arguments[] = {&n, &a, &b};
  require(reinterpret_cast<decltype(&cuLaunchKernel)>(launch)(kernel, blocks_for(n, 256), 1, 1, 256, 1, 1, 0, nullptr,
                                                              arguments, nullptr));
}
