// Unions, reinterpreted bytes, strings, three-way comparisons and ping-pong scratch arrays.
#include <algorithm>
#include <compare>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

union Pixel {
  std::uint32_t packed;
  struct {
    std::uint8_t r, g, b, a;
  } parts;
};

struct Version {
  int major, minor;
  auto operator<=>(const Version&) const = default;
};

float rough_inverse_root(float x) {
  std::uint32_t bits;
  std::memcpy(&bits, &x, sizeof bits);
  bits = 0x5f3759df - (bits >> 1);
  std::memcpy(&x, &bits, sizeof x);
  return x;
}

int edit_distance(std::string_view a, std::string_view b) {
  int first[9], second[9];
  int *above = first, *row = second;
  for (unsigned j = 0; j <= b.size(); ++j) above[j] = int(j);
  for (unsigned i = 1; i <= a.size(); ++i) {
    row[0] = int(i);
    for (unsigned j = 1; j <= b.size(); ++j)
      row[j] = std::min(std::min(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
    std::swap(above, row);
  }
  return above[b.size()];
}

int main() {
  const int n = 777;
  std::vector<Pixel> pixels(n);
  std::vector<std::uint16_t> words(n);
  std::string text;
  for (int i = 0; i < n + 8; ++i) text += char('a' + i * i % 5);
  for (int i = 0; i < n; ++i) pixels[i].packed = i * 2654435761u;
  const std::string wanted = "abeeba";
  auto* bytes = reinterpret_cast<unsigned char*>(words.data());
  int newer = 0;
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    Pixel p = pixels[i];
    std::swap(p.parts.r, p.parts.b);
    pixels[i].packed = p.packed ^ 1;
    pixels[i].parts.a = std::uint8_t(255 * rough_inverse_root(p.parts.g + 2.0f));
    bytes[2 * i] = std::uint8_t(edit_distance({text.data() + i, std::size_t(3 + i % 5)}, wanted));
    bytes[2 * i + 1] = "0123456789abcdef"[pixels[i].packed & 15];
    newer += Version{p.parts.r % 4, p.parts.g} > Version{2, 100};
  }
  unsigned long long sum = 0;
  for (int i = 0; i < n; ++i) sum += (i + 1ull) * (pixels[i].packed % 1009 + words[i]);
  std::printf("sum %llu\nnewer %d\n", sum, newer);
}
