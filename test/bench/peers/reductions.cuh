// A direct reduction strides over the input, combines within each block by shuffles, and finishes in a second launch.
#pragma once

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>

#include "cuda.cuh"

struct Sum {
  using Value = float;
  static __device__ float identity() { return 0; }
  static __device__ float element(int i, IN(float) a, IN(float) b) { return a[i] * b[i]; }
  static __device__ float combine(float x, float y) { return x + y; }
};

struct Max {
  using Value = float;
  static __device__ float identity() { return -1e30F; }
  static __device__ float element(int i, IN(float) a, const float*) { return a[i]; }
  static __device__ float combine(float x, float y) { return fmaxf(x, y); }
};

struct ArgMax {
  struct Value {
    float best;
    int where;
  };
  static __device__ Value identity() { return {-1e30F, -1}; }
  static __device__ Value element(int i, IN(float) a, const float*) { return {a[i], i}; }
  static __device__ Value combine(Value x, Value y) {
    return y.best > x.best || (y.best == x.best && y.where < x.where) ? y : x;
  }
};

inline __device__ float from_lane_above(float x, int distance) { return __shfl_down_sync(~0U, x, distance); }
inline __device__ ArgMax::Value from_lane_above(ArgMax::Value x, int distance) {
  return {from_lane_above(x.best, distance), __shfl_down_sync(~0U, x.where, distance)};
}

template <class Op, class Value = typename Op::Value>
__device__ Value reduce_warp(Value value) {
  for (int distance = 16; distance > 0; distance /= 2) value = Op::combine(value, from_lane_above(value, distance));
  return value;
}

template <class Op, class Value = typename Op::Value>
__device__ void reduce_block(Value value, Value* result) {
  __shared__ Value warps[32];
  value = reduce_warp<Op>(value);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  value = reduce_warp<Op>(threadIdx.x < blockDim.x / 32 ? warps[threadIdx.x] : Op::identity());
  if (threadIdx.x == 0) *result = value;
}

template <class Op>
__global__ void partials_kernel(int n, IN(float) a, IN(float) b, OUT(typename Op::Value) partials) {
  auto value = Op::identity();
  for (int i = index_x(); i < n; i += gridDim.x * blockDim.x) value = Op::combine(value, Op::element(i, a, b));
  reduce_block<Op>(value, partials + blockIdx.x);
}

template <class Op>
__global__ void total_kernel(typename Op::Value* partials) {
  reduce_block<Op>(partials[threadIdx.x], partials);
}

template <class Op>
typename Op::Value reduce(int n, const float* a, const float* b = nullptr) {
  auto* partials = scratch<typename Op::Value>();
  partials_kernel<Op><<<1024, 128 << shape>>>(n, a, b, partials);
  total_kernel<Op><<<1, 1024>>>(partials);
  return fetch(partials);
}

static float dot(int n, const float* a, const float* b) { return reduce<Sum>(n, a, b); }

static float maximum(int n, const float* a) {
  if (!use_library) return reduce<Max>(n, a);
  with_cub([&](void* work, std::size_t& size) { return cub::DeviceReduce::Max(work, size, a, scratch<float>(), n); });
  return fetch(scratch<float>());
}

static int arg_max(int n, const float* a) {
  if (!use_library) return reduce<ArgMax>(n, a).where;
  auto* where = scratch<std::int64_t>();
  with_cub([&](void* work, std::size_t& size) {
    return cub::DeviceReduce::ArgMax(work, size, a, scratch<float>() + 2, where, n);
  });
  return static_cast<int>(fetch(where));
}

__global__ void histogram_kernel(int n, IN(std::uint8_t) keys, OUT(int) counts) {
  if (const int i = index_x(); i < n) atomicAdd(&counts[keys[i]], 1);
}

static Histogram histogram(int n, const std::uint8_t* keys) {
  int* counts = scratch<int>();
  if (use_library) {
    with_cub([&](void* work, std::size_t& size) {
      return cub::DeviceHistogram::HistogramEven(work, size, keys, counts, 257, 0, 256, n);
    });
  } else {
    require(cudaMemsetAsync(counts, 0, sizeof(Histogram)));
    each(n, histogram_kernel, n, keys, counts);
  }
  return fetch(reinterpret_cast<Histogram*>(counts));
}
