// Streaming over vector types and bit-fields.
#include <cstdint>
#include <cstring>

#include "bench.hpp"

using namespace bench;

struct Cell {
  unsigned kind : 3;
  int level : 9;
  unsigned age : 20;
};

#ifdef BENCH_CUDA
#include "../peers/types.cuh"
#else
#include <loft/vector.hpp>

using Float16 = loft::float16;
using Char8 = loft::char8;

static void scale(int n, Float16* out, const Float16* in) {
  [[loft::parallel]]
  ACC(parallel loop gang worker vector deviceptr(out, in))
  OMP(parallel for)
  for (int i = 0; i < n; ++i) out[i] = in[i] * 2 + 1;
}

static void shift(int n, Char8* out, const Char8* in) {
  [[loft::parallel]]
  ACC(parallel loop gang worker vector deviceptr(out, in))
  OMP(parallel for)
  for (int i = 0; i < n; ++i) out[i] = in[i] + 3;
}

static void age(int n, Cell* out, const Cell* in) {
  [[loft::parallel]]
  ACC(parallel loop gang worker vector deviceptr(out, in))
  OMP(parallel for simd)
  for (int i = 0; i < n; ++i) {
    Cell cell = in[i];
    cell.age += cell.kind;
    cell.level /= 2;
    out[i] = cell;
  }
}

#endif

/// The same bytes as elements of T.
template <class T, class Lane>
static std::vector<T> packed(const std::vector<Lane>& lanes) {
  std::vector<T> values(lanes.size() * sizeof(Lane) / sizeof(T));
  std::memcpy(static_cast<void*>(values.data()), lanes.data(), values.size() * sizeof(T));
  return values;
}

static void measure_float16(Run& run) {
  const int n = run.n;
  Array<Float16> out(n), in = packed<Float16>(fractions(16UL * n, 1));
  run.start(128.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) scale(n, out.data(), in.data());
  run.check(out);
}

static void measure_char8(Run& run) {
  const int n = run.n;
  Array<Char8> out(n), in = packed<Char8>(bytes(8UL * n, 1));
  run.start(16.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) shift(n, out.data(), in.data());
  run.check(out);
}

static void measure_bit_fields(Run& run) {
  const int n = run.n;
  Array<Cell> out(n), in = packed<Cell>(bytes(4UL * n, 1));
  run.start(8.0 * n);
  while (run.next_batch())
    for (int r = 0; r < run.repeats; ++r) age(n, out.data(), in.data());
  run.check(out);
}

std::vector<Workload> bench::workloads() {
  return {
      {"float16", measure_float16, {1 << 22, 4'500'007}, {1 << 20, 750'019}},
      {"char8", measure_char8, {1 << 25, 35'000'011}, {1 << 23, 6'000'011}},
      {"bit_fields", measure_bit_fields, {1 << 26, 70'000'027}, {1 << 24, 12'000'017}},
  };
}
