// Hands the device's copy of an array to cuBLAS, cuFFT, GPU-aware MPI or your own kernel, without a round trip.
//
//   cublasSetStream(handle, static_cast<cudaStream_t>(loft::native_queue()));
//   cublasSscal(handle, n, &two, loft::device_pointer(x, n), 1);
#pragma once

#include <cstddef>
#include <type_traits>

namespace loft {

/// A place in an OpenCL buffer.
struct device_location {
  void* buffer;  // the cl_mem
  std::size_t offset;
};

namespace detail {
[[gnu::visibility("default")]] void* device_pointer(const void* first, std::size_t bytes, bool writable);
[[gnu::visibility("default")]] device_location device_buffer(const void* first, std::size_t bytes, bool writable);
}  // namespace detail

/// The address at which the backend holds the current values of `count` elements: a device address under CUDA, and
/// `first` itself on the host's backends. It waits for earlier loops. Unless `T` is const, the elements count as
/// changed. It is good until the next parallel loop or host access to the elements. It throws `loft::error` under
/// OpenCL, which has no addresses, and in code where arrays do not stay on the device.
template <class T>
T* device_pointer(T* first, std::size_t count) {
  return static_cast<T*>(detail::device_pointer(first, count * sizeof(T), !std::is_const_v<T>));
}

/// `device_pointer` for OpenCL. It throws `loft::error` on other backends.
template <class T>
device_location device_buffer(T* first, std::size_t count) {
  return detail::device_buffer(first, count * sizeof(T), !std::is_const_v<T>);
}

/// The calling thread's `CUstream` or `cl_command_queue`, or null on the host's backends. Work put in it runs after
/// the loops so far and before later ones.
[[gnu::visibility("default")]] void* native_queue();

}  // namespace loft
