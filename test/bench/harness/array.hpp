// A workload's arrays. For Loft and the CPU they are plain vectors. For CUDA and OpenACC they live on the device, as
// in a port with well-placed data regions.
#pragma once

#include <cstddef>
#include <vector>

namespace bench {

#if defined(BENCH_CUDA) || defined(BENCH_OPENACC)

namespace device {
void* allocate(std::size_t bytes);
void release(void* memory);
void upload(void* to, const void* from, std::size_t bytes);
void download(void* to, const void* from, std::size_t bytes);
void wait();
}  // namespace device

template <class T>
class Array {
 public:
  explicit Array(std::size_t count) : Array(std::vector<T>(count)) {}
  Array(const std::vector<T>& values)
      : size_(values.size()), data_(static_cast<T*>(device::allocate(size_ * sizeof(T)))) {
    *this = values;
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { device::release(data_); }

  /// `values` has this array's size.
  Array& operator=(const std::vector<T>& values) {
    device::upload(data_, values.data(), size_ * sizeof(T));
    return *this;
  }

  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  std::size_t size() const { return size_; }

 private:
  std::size_t size_;
  T* data_;
};

template <class T>
std::vector<T> to_host(const Array<T>& array) {
  std::vector<T> values(array.size());
  device::download(values.data(), array.data(), values.size() * sizeof(T));
  return values;
}

inline void wait_for_peer() { device::wait(); }

#else

template <class T>
using Array = std::vector<T>;

template <class T>
const std::vector<T>& to_host(const Array<T>& array) {
  return array;  // NOLINT(bugprone-return-const-ref-from-parameter): arrays outlive their checks
}

inline void wait_for_peer() {}

#endif

}  // namespace bench
