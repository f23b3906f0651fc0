// Loops in headers, macros, constexpr functions and odd statements keep their meaning and their line numbers.
// FLAGS: -std=c++17 -fno-exceptions ; -std=c++23 -fopenmp
#include <cstdio>

#include "Inputs/outer.hpp"
#include "Inputs/again.hpp"

#define NAME add_two
#define TERM 2
#include "Inputs/sub/repeated.inc"
#define NAME add_five
#define TERM 5
#include "Inputs/sub/repeated.inc"

constexpr int triangle(int count) {
  int sum = 0;
  [[loft::parallel]] for (int i = 0; i < count; ++i) sum += i;
  return sum;
}
static_assert(triangle(5) == 10);

static int bump = 1;
#define bump (bump + 1)
#define TEXT(x) #x
#define EACH(i, ...) [[loft::parallel]] for (int i = 0; i < n; ++i) __VA_ARGS__
#define UNROLLED _Pragma("GCC unroll 2")

int main(int count, char**) {
  const int n = 40, tile = 4;
  int a[n] = {};
  add_two(a, n), add_five(a, n), scale(a, n), scale_again(a, n);
  EACH(i, {
    UNROLLED for (int k = 0; k < 2; ++k) a[i] += bump + __COUNTER__ + int(sizeof(TEXT("\n")));
  })
  if (count > 5) [[using loft: parallel, tile(tile)]] for (int i = 0; i < n; ++i) a[i] = 0;
  else [[, loft::parallel]] for (int i = 0; i < n; ++i) if (i % 2) a[i] += __LINE__;
  switch (count) {
    case 1:
      [[loft::parallel]] for (int& x : a) do x += 3; while (x < 0);
  }
#pragma GCC unroll 2
  [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] += __LINE__;
#ifdef _OPENMP
#pragma omp parallel for
#endif
  [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] += i;
  std::printf("%d %d %d %d %d %d\n", a[0], a[n - 1], triangle(count + 20), __COUNTER__, __LINE__, header_line);
}
