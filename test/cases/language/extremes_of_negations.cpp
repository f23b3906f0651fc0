// Chains of integer minima and maxima keep the signs of their operands, which NVIDIA's assembler is apt to lose.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

using Ints = std::vector<int>;

constexpr int n = 3001;
constexpr int weights[] = {-1, 1, 2, -1};

Ints numbers(unsigned seed) {
  Ints values(n + 4);
  for (int& value : values) value = int((seed = seed * 1664525U + 1013904223U) >> 20) - 2500;
  return values;
}

void print(const char* name, const Ints& values) {
  long long sum = 0;
  for (int i = 0; i < n; ++i) sum += static_cast<long long>(values[i]) * (i % 97 + 1);
  std::printf("%s %lld\n", name, sum);
}

template <class Formula>
void map(const char* name, const Ints& a, const Ints& b, const Ints& c, Formula formula) {
  Ints out(n);
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) out[i] = int(formula(a[i], b[i], c[i]));
  print(name, out);
}

void folded(const Ints& a, const Ints& b, int sign, int zero) {
  Ints weighted(n), offsets(n), passed(n);
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    int best = b[i], least = b[i];
    for (int k = 0; k < 4; ++k) best = std::max(best, weights[k] * a[i + k]);
    for (int k = 0; k < 4; ++k) least = std::min(least, k - a[i + k]);
    weighted[i] = best;
    offsets[i] = least;
    passed[i] = std::max({a[i + zero], zero - b[i], sign * a[i + 2 + sign], b[i + 1]});
  }
  print("weighted", weighted);
  print("offsets", offsets);
  print("passed", passed);
}

void reductions(const Ints& a, const Ints& b) {
  int largest = 0, deepest = 0, lowest = 0, at = 0;
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    largest = std::max(largest, std::abs(a[i]));
    deepest = std::max(deepest, -b[i]);
    if (-a[i] < lowest) lowest = -a[i], at = i;
  }
  std::printf("reductions %d %d %d %d\n", largest, deepest, lowest, at);
}

int main() {
  using std::max, std::min;
  const Ints a = numbers(1), b = numbers(2), c = numbers(3);
  map("chebyshev", a, b, c, [](int x, int y, int z) { return max(max(std::abs(x), std::abs(y)), z); });
  map("max", a, b, c, [](int x, int y, int z) { return max({x, -y, z}); });
  map("min", a, b, c, [](int x, int y, int z) { return min({-x, y, z}); });
  map("literal", a, b, c, [](int x, int y, int) { return max(max(-x, 7), y); });
  map("spelt", a, b, c, [](int x, int y, int z) { return max(x > -y ? x : -y, z); });
  map("complement", a, b, c, [](int x, int y, int z) { return max({x, ~y + 1, z}); });
  map("wide", a, b, c, [](int x, int y, int z) { return max<long long>({x, -y, z}); });
  map("narrow", a, b, c, [](int x, int y, int z) { return max({short(x), short(-(y & 255)), short(z)}); });
  for (int repeat = 0; repeat < 40; ++repeat) folded(a, b, -1, 0);
  reductions(a, b);
}
