// "Direct CUDA" is one thread for each iteration. Kernels are launched through `each`, with the block shape that the
// timer is trying.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "bench.hpp"

#define IN(T) const T* __restrict__
#define OUT(T) T* __restrict__

namespace bench {

/// Takes the status of a CUDA or cuBLAS call.
template <class Status>
void require(Status status) {
  if (status != Status{}) throw std::runtime_error("a CUDA call failed with status " + std::to_string(status));
}

inline __device__ int index_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
inline __device__ int index_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

inline int blocks_for(int count, int threads) { return (count + threads - 1) / threads; }

/// A thread for each of `count` iterations. Few iterations need small blocks to reach every multiprocessor.
template <class Kernel, class... Arguments>
void each(int count, Kernel kernel, Arguments... arguments) {
  const int threads = (count < 1 << 18 ? 32 : 128) << shape;
  kernel<<<blocks_for(count, threads), threads>>>(arguments...);
}

/// A thread for each point of a grid; `extents.z` goes to blockIdx.z.
template <class Kernel, class... Arguments>
void each(dim3 extents, Kernel kernel, Arguments... arguments) {
  const dim3 blocks[shape_count] = {{32, 8}, {16, 16}, {128, 2}, {8, 32}};
  const dim3 block = blocks[shape];
  kernel<<<dim3(blocks_for(extents.x, block.x), blocks_for(extents.y, block.y), extents.z), block>>>(arguments...);
}

/// Device memory that is allocated once, as a user would outside the timed loop. Each Slot is a separate buffer.
template <class T, int Slot = 0>
T* scratch() {
  static void* const memory = device::allocate(64 << 20);
  return static_cast<T*>(memory);
}

/// Runs `call(temporary, bytes)`, the form of CUB's algorithms.
template <class Call>
void with_cub(Call call) {
  std::size_t bytes = 64 << 20;
  require(call(scratch<char, 1>(), bytes));
}

template <class T>
T fetch(const T* on_device) {
  T value;
  device::download(&value, on_device, sizeof value);
  return value;
}

}  // namespace bench
