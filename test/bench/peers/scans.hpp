// Scans with directives: total each chunk, scan the totals, then go through each chunk again from its offset.
#pragma once

// clang-format off

#ifdef BENCH_OPENACC
constexpr int chunk = 64;
#else
constexpr int chunk = 1 << 14;
#endif

static int chunk_count(int n) { return (n + chunk - 1) / chunk; }

static int* chunk_totals() {
  static Array<int>* const totals = new Array<int>(1 << 22);  // outlives the OpenACC runtime, so it is never freed
  return totals->data();
}

/// `out` may be `in`. `totals` has room for the chunks of every level.
static void prefix_sum(int n, int* out, const int* in, int* totals = chunk_totals()) {
  const int chunks = chunk_count(n);
  if (chunks > 1) {
    ACC(parallel loop gang worker deviceptr(in, totals))
    OMP(parallel for)
    for (int c = 0; c < chunks; ++c) {
      const int end = c + 1 < chunks ? (c + 1) * chunk : n;
      int sum = 0;
      ACC(loop vector reduction(+ : sum))
      for (int i = c * chunk; i < end; ++i) sum += in[i];
      totals[c] = sum;
    }
    prefix_sum(chunks, totals, totals, totals + chunks);
  }
  ACC(parallel loop gang worker vector deviceptr(out, in, totals))
  OMP(parallel for)
  for (int c = 0; c < chunks; ++c) {
    const int end = c + 1 < chunks ? (c + 1) * chunk : n;
    int sum = c > 0 ? totals[c - 1] : 0;
    for (int i = c * chunk; i < end; ++i) out[i] = sum += in[i];
  }
}

static int keep_positive(int n, std::span<float> kept, const float* in) {
  const int chunks = chunk_count(n);
  int* totals = chunk_totals();
  float* out = kept.data();
  int total = 0;
  ACC(parallel loop gang worker reduction(+ : total) deviceptr(in, totals))
  OMP(parallel for reduction(+ : total))
  for (int c = 0; c < chunks; ++c) {
    const int end = c + 1 < chunks ? (c + 1) * chunk : n;
    int count = 0;
    ACC(loop vector reduction(+ : count))
    for (int i = c * chunk; i < end; ++i) count += in[i] > 0;
    totals[c] = count;
    total += count;
  }
  prefix_sum(chunks, totals, totals, totals + chunks);
  ACC(parallel loop gang worker vector deviceptr(out, in, totals))
  OMP(parallel for)
  for (int c = 0; c < chunks; ++c) {
    const int end = c + 1 < chunks ? (c + 1) * chunk : n;
    int count = c > 0 ? totals[c - 1] : 0;
    for (int i = c * chunk; i < end; ++i) {
      if (in[i] > 0) out[count++] = in[i];
    }
  }
  return total;
}
