// A direct scan totals each block, scans the totals, then scans each block by shuffles from its offset.
#pragma once

#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "cuda.cuh"

inline __device__ int scan_warp(int value) {
  for (int distance = 1; distance < 32; distance *= 2) {
    const int below = __shfl_up_sync(~0U, value, distance);
    if (threadIdx.x % 32 >= distance) value += below;
  }
  return value;
}

inline __device__ int scan_block(int value) {
  __shared__ int warps[32];
  const int warp = threadIdx.x / 32;
  value = scan_warp(value);
  if (threadIdx.x % 32 == 31) warps[warp] = value;
  __syncthreads();
  if (warp == 0) warps[threadIdx.x] = scan_warp(threadIdx.x < blockDim.x / 32 ? warps[threadIdx.x] : 0);
  __syncthreads();
  return value + (warp > 0 ? warps[warp - 1] : 0);
}

inline __device__ int block_offset(const int* totals) { return blockIdx.x > 0 ? totals[blockIdx.x - 1] : 0; }

__global__ void totals_kernel(int n, IN(int) in, OUT(int) totals) {
  const int i = index_x();
  const int sum = scan_block(i < n ? in[i] : 0);
  if (threadIdx.x == blockDim.x - 1) totals[blockIdx.x] = sum;
}

__global__ void prefix_kernel(int n, int* out, const int* in, IN(int) totals) {
  const int i = index_x();
  const int sum = block_offset(totals) + scan_block(i < n ? in[i] : 0);
  if (i < n) out[i] = sum;
}

/// `out` may be `in`. `totals` has room for the blocks of every level.
static void prefix_sum(int n, int* out, const int* in, int* totals = scratch<int>()) {
  if (use_library) {
    return with_cub(
        [&](void* work, std::size_t& size) { return cub::DeviceScan::InclusiveSum(work, size, in, out, n); });
  }
  const int threads = 128 << shape;
  const int blocks = blocks_for(n, threads);
  if (blocks > 1) {
    totals_kernel<<<blocks, threads>>>(n, in, totals);
    prefix_sum(blocks, totals, totals, totals + blocks);
  }
  prefix_kernel<<<blocks, threads>>>(n, out, in, totals);
}

struct Positive {
  __device__ bool operator()(float x) const { return x > 0; }
};

__global__ void count_kernel(int n, IN(float) in, OUT(int) totals) {
  const int i = index_x();
  const int count = __syncthreads_count(i < n && in[i] > 0);
  if (threadIdx.x == 0) totals[blockIdx.x] = count;
}

__global__ void keep_kernel(int n, OUT(float) out, IN(float) in, IN(int) totals) {
  const int i = index_x();
  const float x = i < n ? in[i] : 0;
  const int count = block_offset(totals) + scan_block(x > 0);
  if (x > 0) out[count - 1] = x;
}

static int keep_positive(int n, std::span<float> out, const float* in) {
  int* totals = scratch<int>();
  if (use_library) {
    with_cub([&](void* work, std::size_t& size) {
      return cub::DeviceSelect::If(work, size, in, out.data(), totals, n, Positive{});
    });
    return fetch(totals);
  }
  const int threads = 128 << shape;
  const int blocks = blocks_for(n, threads);
  count_kernel<<<blocks, threads>>>(n, in, totals);
  prefix_sum(blocks, totals, totals, totals + blocks);
  keep_kernel<<<blocks, threads>>>(n, out.data(), in, totals);
  return fetch(totals + blocks - 1);
}
