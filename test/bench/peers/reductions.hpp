// The reductions that OpenACC and OpenMP cannot take as they are written.
#pragma once

// clang-format off

static int arg_max(int n, const float* a) {
  const float best = maximum(n, a);
  int where = n;
  ACC(parallel loop gang worker vector reduction(min : where) deviceptr(a))
  OMP(parallel for simd reduction(min : where))
  for (int i = 0; i < n; ++i) where = a[i] == best && i < where ? i : where;
  return where;
}

static Histogram histogram(int n, const std::uint8_t* keys) {
  Histogram result{};
  int* counts = result.data();
  ACC(parallel loop gang worker vector copy(counts[0:256]) deviceptr(keys))
  OMP(parallel for reduction(+ : counts[0:256]))
  for (int i = 0; i < n; ++i) {
    ACC(atomic update)
    counts[keys[i]]++;
  }
  return result;
}
