// Pointers that move through local arrays, pointers as data, and what the library builds from them.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <vector>

constexpr int marks[] = {7, 8, 9};

template <class T>
void show(const char* name, const std::vector<T>& values) {
  long total = 0;
  for (std::size_t i = 0; i < values.size(); ++i) total += long(values[i]) * long(i % 7 + 1);
  std::printf("%s %ld\n", name, total);
}

int main() {
  using namespace std::complex_literals;
  const int n = 300;
  const double spacing = 1.7;
  std::vector<int> k(n), median(n), found(n), tests(n), kept(n, -1);
  std::vector<char> text(n + 1);
  std::vector<const int*> links(n);
  for (int i = 0; i < n; ++i) k[i] = i * 31 % 97, text[i] = char(k[i] % 9), links[i] = i % 5 ? &k[i] : &marks[i % 3];

  [[loft::parallel]]
  for (int i = 0; i < std::ceil(n / spacing); ++i) {
    std::array<int, 9> window;
    std::copy_n(&k[i], 9, window.begin());
    std::nth_element(window.begin(), window.begin() + 4, window.end());
    median[i] = window[4];
    found[i] = int(std::find(&text[i], &text[i + 8], 3) - &text[i]);
    tests[i] = (std::array{k[i], k[i + 1]} == std::array{31, 62}) + 2 * (std::memcmp(&k[i], &k[3], 8) < 0) +
               4 * int(std::strlen(&text[i])) + std::lcm(k[i], 12) + int((2.0i * double(i)).imag());
  }
  show("median", median), show("found", found), show("tests", tests);

  [[loft::parallel]]
  for (int i = 0; i < n / 2; ++i) {
    std::swap(links[i], links[n - 1 - i]);
    if (links[n - 1 - i] == &marks[2]) links[i] = &marks[0];
  }
  std::printf("links %d %d %d\n", *links[1], *links[5], *links[n - 2]);

  [[loft::parallel]]
  for (int i = 0; i < n / 50; ++i) std::memmove(&k[50 * i + 1], &k[50 * i], 40 * sizeof(int));

  int count = 0, steps = 0;
  std::array<int, 2> last{};
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    int moving = k[i] % 5;
    const int start = moving;
    for (int j = moving; j < start + 2; ++j) moving += j;
    last = {moving, i};
    for (int j = 0; j < 40; ++j) {
      if (k[j] > moving + 60) break;
      ++steps;
    }
    kept[count] = i;
    count += k[i] < 20;
  }
  show("kept", kept);
  std::printf("count %d %d\nlast %d %d\n", count, steps, last[0], last[1]);
}
