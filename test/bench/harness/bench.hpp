// What a workload is written with. One source file becomes several programs: translated by Loft, serial, OpenMP
// (BENCH_OPENMP), OpenACC (BENCH_OPENACC) and, with its loops replaced by kernels from peers/, CUDA (BENCH_CUDA).
//
// Inputs are mostly small whole numbers, so that sums are exact in any order and all must agree bit for bit.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "array.hpp"

#define BENCH_PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef BENCH_OPENACC
#define ACC(...) BENCH_PRAGMA(acc __VA_ARGS__)
#else
#define ACC(...)
#endif
#ifdef BENCH_OPENMP
#define OMP(...) BENCH_PRAGMA(omp __VA_ARGS__)
#else
#define OMP(...)
#endif

namespace bench {

#ifdef BENCH_CUDA
inline constexpr int shape_count = 4;
inline int shape = 0;             // which block shape the direct kernels use now
inline bool use_library = false;  // cuBLAS or CUB in place of the direct kernels
#else
inline constexpr int shape_count = 1;
#endif

/// One workload at one size:
///
///   run.start(bytes);
///   while (run.next_batch())
///     for (int r = 0; r < run.repeats; ++r) work();
///   run.check(result);
///
/// `next_batch` is inline so that Loft sees it touch no array, and keeps them on the device. Its clock reading waits.
class Run {
 public:
  int n = 0;
  int repeats = 1;

  Run(int size, double batch_seconds, int lock_file) : n(size), batch_seconds_(batch_seconds), lock_file_(lock_file) {}

  /// Waits until no other program is timing. `bytes` is the least traffic of one repeat, where that is the limit.
  void start(double bytes = 0);

  bool next_batch() {
    wait_for_peer();
    const auto now = std::chrono::steady_clock::now();
    const double seconds = std::chrono::duration<double>(now - batch_start_).count() / repeats;
    batch_start_ = now;
    if (batches_ > 1) {  // the first batch uploads and compiles
      if (seconds < best_) best_ = seconds;
      repeats = 1 + static_cast<int>(batch_seconds_ / seconds);
    }
#ifdef BENCH_CUDA
    shape = batches_ % shape_count;
    if (batches_ > 1) repeats = 1 + static_cast<int>(batch_seconds_ / best_);
#endif
    const int slow_batches = shape_count > 3 ? shape_count : 3;
    return batches_++ <= (best_ > 2 * batch_seconds_ ? slow_batches : 12);
  }

  /// Adds a result to the digest, which must equal that of the other programs.
  template <class T>
  void check(const Array<T>& result) {
    const std::vector<T>& values = to_host(result);
    check_bytes(values.data(), values.size() * sizeof(T));
  }

  template <class T>
  void check_scalar(T result) {
    check_bytes(&result, sizeof result);
  }

  /// For a result whose rounding depends on the order of a sum.
  void check_roughly(const Array<float>& result);

  /// The best time of one repeat in nanoseconds, the bytes it moves, and the digest, with tabs between them.
  std::string report() const;

 private:
  void check_bytes(const void* data, std::size_t size);

  double batch_seconds_;
  int lock_file_;
  int batches_ = 0;
  std::chrono::steady_clock::time_point batch_start_;
  double best_ = 1e30;
  double bytes_ = 0;
  std::uint64_t hash_ = 0;
  std::vector<double> rough_sums_;
};

struct Workload {
  const char* name;
  void (*measure)(Run&);
  int gpu_sizes[2];  // a round size, then an awkward one
  int cpu_sizes[2];
  bool has_library = false;
};

/// Each file in workloads/ defines this.
std::vector<Workload> workloads();

/// Repeatable pseudo-random bits.
inline std::uint32_t noise(std::uint64_t index, std::uint32_t seed) {
  std::uint64_t bits = (index + (std::uint64_t{seed} << 40)) * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93ULL;
  return static_cast<std::uint32_t>(bits >> 32);
}

template <class T, class Make>
std::vector<T> generate(std::size_t count, Make make) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = make(i);
  return values;
}

/// Whole numbers from -limit to limit, with no zero, whose sign a reordered product could change.
template <class T>
std::vector<T> whole_numbers(std::size_t count, int limit, std::uint32_t seed) {
  return generate<T>(count, [=](std::size_t i) {
    const std::uint32_t bits = noise(i, seed);
    const int magnitude = 1 + static_cast<int>(std::uint64_t{bits} * limit >> 32);
    return static_cast<T>(magnitude * (1 - static_cast<int>(bits & 2)));
  });
}

/// From 1 to 2, using every bit of the mantissa.
inline std::vector<float> fractions(std::size_t count, std::uint32_t seed) {
  return generate<float>(count, [=](std::size_t i) { return 1 + static_cast<float>(noise(i, seed) >> 9) * 0x1p-23F; });
}

inline std::vector<std::uint8_t> bytes(std::size_t count, std::uint32_t seed) {
  return generate<std::uint8_t>(count, [=](std::size_t i) { return static_cast<std::uint8_t>(noise(i, seed)); });
}

inline std::size_t square(int n) { return static_cast<std::size_t>(n) * n; }

}  // namespace bench
