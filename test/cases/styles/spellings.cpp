// Reductions, flags and last values in the many ways that people spell them.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

struct Vec3 {
  double x = 0, y = 0, z = 0;
  friend Vec3 operator+(Vec3 a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
};

struct Box {
  float low = 1e30f, high = -1e30f;
  void grow(float x) {
    if (x < low) low = x;
    if (high < x) high = x;
  }
};

template <class T, class Op>
T fold(const std::vector<T>& values, T total, Op op) {
  [[loft::parallel]]
  for (const T& value : values)
    total = op(total, value);
  return total;
}

int main() {
  const int n = 3001;
  std::vector<float> a(n);
  std::vector<int> k(n);
  for (int i = 0; i < n; ++i) a[i] = (i * 7919 % 1013 - 400) / 4.0f, k[i] = i * 31 % 97;

  Vec3 centre;
  Box box;
  bool negative = false, sorted = true, seen = false;
  int first = n, found = 0;
  [[loft::parallel]]
  for (int i = 0; i < n - 1; ++i) {
    centre = centre + Vec3{a[i], 1.0, double(k[i])};
    box.grow(a[i]);
    if (a[i] < 0) negative = true;
    sorted = sorted && a[i] <= a[i + 1];
    if (!seen && k[i] == 5) seen = true;
    if (k[i] == 11 && i < first) first = i;
    found += k[i] == 3 ? 1 : 0;
  }
  std::printf("centre %g %g %g\nbox %g %g\n", centre.x, centre.y, centre.z, box.low, box.high);
  std::printf("flags %d %d %d\nfirst %d\nfound %d\n", negative, sorted, seen, first, found);

  int best = 0;
  float largest = 0, fused = 0, odd = 0, widest = 0;
  std::pair<float, int> nearest{1e9f, -1};
  std::array<double, 3> moments{};
  std::complex<float> turn = 1;
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    if (a[i] > a[best]) best = i;
    largest = std::fmax(largest, std::fabs(a[i]));
    fused = std::fma(float(k[i] % 3), 2.0f, fused);
    odd = k[i] % 2 ? odd + 1 : odd;
    if (const float d = std::fabs(a[i] - 7); d < nearest.first) nearest = {d, i};
    widest = std::max({widest, a[i], -a[i]});
    for (int power = 0; power < 3; ++power) moments[power] += std::pow(k[i], power);
    turn = turn * std::complex<float>(k[i] % 2, 1 - k[i] % 2);
  }
  std::printf("best %d\nlargest %g\nfused %g\nodd %g\nwidest %g\n", best, largest, fused, odd, widest);
  std::printf("nearest %g %d\nmoments %g %g %g\n", nearest.first, nearest.second, moments[0], moments[1], moments[2]);
  std::printf("turn %d %d\n", int(turn.real()), int(turn.imag()));
  std::printf("fold %d %d\n", fold(k, 1, std::plus<>{}), fold(k, 0, [](int x, int y) { return x < y ? y : x; }));
}
