// Loops that read a matrix once.
#include <span>

#include "bench.hpp"

using namespace bench;

#ifdef BENCH_CUDA
#include "../peers/matrices.cuh"
#else

static void transpose(int n, float* b, const float* a) {
  [[loft::parallel]]
  ACC(parallel loop gang worker deviceptr(a, b))
  OMP(parallel for)
  for (int i = 0; i < n; ++i) {
    ACC(loop vector)
    for (int j = 0; j < n; ++j) b[i * n + j] = a[j * n + i];
  }
}

static void matvec(int n, double* y, const double* a, const double* x) {
  [[loft::parallel]]
  ACC(parallel loop gang worker deviceptr(y, a, x))
  OMP(parallel for)
  for (int i = 0; i < n; ++i) {
    double sum = 0;
    ACC(loop vector reduction(+ : sum))
    for (int j = 0; j < n; ++j) sum += a[i * n + j] * x[j];
    y[i] = sum;
  }
}

static void matvec_transposed(int n, double* y, const double* a, const double* x) {
  [[loft::parallel]]
  ACC(parallel loop gang vector deviceptr(y, a, x))
  OMP(parallel for)
  for (int j = 0; j < n; ++j) {
    double sum = 0;
    for (int i = 0; i < n; ++i) sum += a[i * n + j] * x[i];
    y[j] = sum;
  }
}

static void csr_product(int n, double* y, const int* row_start, std::span<const int> column,
                        std::span<const double> value, std::span<const double> x) {
  [[loft::parallel]]
  ACC(parallel loop gang worker deviceptr(y, row_start) firstprivate(column, value, x))
  OMP(parallel for)
  for (int i = 0; i < n; ++i) {
    double sum = 0;
    ACC(loop vector reduction(+ : sum))
    for (int k = row_start[i]; k < row_start[i + 1]; ++k) sum += value[k] * x[column[k]];
    y[i] = sum;
  }
}

#endif

static void measure_transpose(Run& run) {
  const int n = run.n;
  Array<float> b(square(n)), a = fractions(square(n), 1);
  run.start(8.0 * n * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) transpose(n, b.data(), a.data());
  run.check(b);
}

template <bool Transposed>
static void measure_matvec(Run& run) {
  const int n = run.n;
  Array<double> y(n), a = whole_numbers<double>(square(n), 1 << 26, 1), x = whole_numbers<double>(n, 99, 2);
  run.start(8.0 * n * n);
  while (run.next_batch()) {
    for (int r = 0; r < run.repeats; ++r) {
      if constexpr (Transposed) {
        matvec_transposed(n, y.data(), a.data(), x.data());
      } else {
        matvec(n, y.data(), a.data(), x.data());
      }
    }
  }
  run.check(y);
}

// Rows of 16 to 48 entries, in rising columns near the diagonal.
static void measure_csr(Run& run) {
  const int n = run.n;
  std::vector<int> starts(n + 1);
  for (int i = 0; i < n; ++i) starts[i + 1] = starts[i] + 16 + static_cast<int>(noise(i, 1) % 33);
  const int entries = starts[n];
  std::vector<int> columns(entries);
  for (int i = 0; i < n; ++i) {
    int next = i;
    for (int k = starts[i]; k < starts[i + 1]; ++k) {
      next += 1 + static_cast<int>(noise(k, 2) % 8);
      columns[k] = next % n;
    }
  }
  Array<int> row_start = starts, column = columns;
  Array<double> y(n), value = whole_numbers<double>(entries, 1 << 26, 3), x = whole_numbers<double>(n, 99, 4);
  run.start(12.0 * entries + 20.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) csr_product(n, y.data(), row_start.data(), column, value, x);
  run.check(y);
}

std::vector<Workload> bench::workloads() {
  return {
      {"transpose", measure_transpose, {8192, 9001}, {4096, 3001}, true},
      {"matvec", measure_matvec<false>, {12288, 10007}, {4096, 3001}, true},
      {"matvec_transposed", measure_matvec<true>, {12288, 10007}, {4096, 3001}, true},
      {"csr", measure_csr, {1 << 20, 1'500'007}, {1 << 18, 200'003}},
  };
}
