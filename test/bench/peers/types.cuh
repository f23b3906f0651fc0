#pragma once

#include "cuda.cuh"

struct alignas(64) Float16 {
  float s[16];
};

struct alignas(8) Char8 {
  std::int8_t s[8];
};

__global__ void scale_kernel(int n, OUT(Float16) out, IN(Float16) in) {
  const int i = index_x();
  if (i >= n) return;
  Float16 v = in[i];
  for (float& lane : v.s) lane = lane * 2 + 1;
  out[i] = v;
}

static void scale(int n, Float16* out, const Float16* in) { each(n, scale_kernel, n, out, in); }

__global__ void shift_kernel(int n, OUT(Char8) out, IN(Char8) in) {
  const int i = index_x();
  if (i >= n) return;
  Char8 v = in[i];
  for (std::int8_t& lane : v.s) lane += 3;
  out[i] = v;
}

static void shift(int n, Char8* out, const Char8* in) { each(n, shift_kernel, n, out, in); }

__global__ void age_kernel(int n, OUT(Cell) out, IN(Cell) in) {
  const int i = index_x();
  if (i >= n) return;
  Cell cell = in[i];
  cell.age += cell.kind;
  cell.level /= 2;
  out[i] = cell;
}

static void age(int n, Cell* out, const Cell* in) { each(n, age_kernel, n, out, in); }
