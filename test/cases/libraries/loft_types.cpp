// Every vector type, flags and a strided Fortran view in parallel loops.
#include <cstdio>
#include <loft/bitfield.hpp>
#include <loft/fortran.hpp>
#include <loft/vector.hpp>
#include <vector>

template <class T, int N>
void exercise() {
  using V = loft::vec<T, N>;
  const int n = 37;
  std::vector<V> v(n);
  for (int i = 0; i < n * N; ++i) v[i / N][i % N] = static_cast<T>(i % 23);
  const V step = V::splat(3);
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    v[i] = loft::select(v[i] * 2 + step, V{1}, v[i] > 11);
    v[i].s0 += 1;
  }
  std::printf("%s\n", (loft::to_string(v[5]) + loft::to_string(v[n - 1])).c_str());
}

template <class... T>
void exercise_widths() {
  ((exercise<T, 1>(), exercise<T, 2>(), exercise<T, 3>(), exercise<T, 4>(), exercise<T, 8>(), exercise<T, 16>()), ...);
}

enum class Cell : unsigned char { wall = 1, inlet = 2 };

int main() {
  exercise_widths<signed char, loft::uchar, short, loft::ushort, int, loft::uint, long, loft::ulong, loft::half, float,
                  double>();
  alignas(16) float raw[65] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, out[64] = {};
  loft::bitfield<Cell> cells[16] = {Cell::wall};
  loft::float4 total;
  [[loft::parallel]]
  for (int i = 0; i < 16; ++i) {
    loft::float4::at(out + 4 * i) = loft::load<4>(raw + 4 * i + 1).swizzle<3, 2, 1, 0>();
    total += loft::float4::at(raw + 4 * i);
    if (cells[i].includes(Cell::wall)) cells[i] |= Cell::inlet;
  }
  std::printf("%g %s %s\n", out[4], loft::to_string(total).c_str(), loft::to_string(cells[0]).c_str());

  const loft::array_view<float, 2> a(out + 7, {1, 1}, {4, 8}, {-8, 32});
  [[loft::parallel]]
  for (long j = 1; j <= a.extent(2); ++j)
    for (long i = 1; i <= a.extent(1); ++i) a(i, j) += i * j;
  std::printf("%g %g %g\n", out[0], out[1], out[63]);
}
