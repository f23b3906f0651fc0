// Each target gets its own words for vectors, halves, tables, unsigned values and ranks.
//
// RUN: rm -rf %t && %loft %s -o %t -- -std=c++20 -I%prefix/include
// RUN: FileCheck %s --check-prefix=CUDA < %t/spellings.cu
// RUN: FileCheck %s --check-prefix=OPENCL --implicit-check-not=cl_khr_fp < %t/spellings.cl
// RUN: FileCheck %s --check-prefix=C11 < %t/spellings.c
// RUN: FileCheck %s --check-prefix=FORTRAN < %t/spellings.f90
#include <loft/vector.hpp>

// CUDA-DAG: struct __align__(16) loft_float16 {
// CUDA-DAG: *(const loft_float16*)&x[
// OPENCL-DAG: typedef float16 __attribute__((aligned(16)))
// C11-DAG: typedef float loft_float16 __attribute__((vector_size(64)
// FORTRAN-DAG: y({{.*}}:{{.*}}) =
void square(loft::float16* y, const loft::float16* x, int n) {
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    y[i] = x[i] * x[i];
}

// OPENCL-DAG: char8
void add(loft::char8* c, const loft::char8* a, const loft::char8* b, int n) {
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    c[i] = a[i] + b[i];
}

// CUDA-DAG: cvt.rn.f16.f32
// OPENCL-DAG: vload_half(
// OPENCL-DAG: vstore_half_rte(
void halve(_Float16* h, int n) {
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    h[i] = _Float16(float(h[i]) * 0.3f);
}

// CUDA-DAG: static __constant__ const {{.*}}float weights[6] = {
// OPENCL-DAG: __constant {{.*}}float weights[6] = {
// C11-DAG: static const {{.*}}float weights[6] = {
// FORTRAN-DAG: reshape([real(c_float) :: 0.1_c_float, 0.2_c_float, 0.3_c_float, -0.0_c_float,
constexpr float weights[2][3] = {{0.1f, 0.2f, 0.3f}, {-0.0f, 1e30f, 6}};
void weigh(float* a, int n, int which) {
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] *= weights[which][1];
}

// C11-DAG: grid[i * n + j] += seed >> 3;
// FORTRAN-DAG: grid(j + 1, i + 1) = loft_add_uint(grid(j + 1, i + 1), shiftr(seed, 3))
void stir(unsigned* grid, const unsigned* seeds, int m, int n) {
  [[loft::parallel]]
  for (int i = 0; i < m; ++i) {
    const unsigned seed = seeds[i];
    for (int j = 0; j < n; ++j) grid[i * n + j] += seed >> 3;
  }
}
