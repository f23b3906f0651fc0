// Values that only the host can give: addresses of constant tables, and maths functions in a loop's bound.

#include <cmath>
#include <cstdio>
#include <vector>

const int* shared_marks() {
  static constexpr int marks[] = {4, 5, 6};
  return marks;
}

struct Tagged {
  int tag = 1;
};
struct Weighed {
  int weight = 2;
};
struct Item : Tagged, Weighed {};

int main(int argc, char**) {
  const int n = 900 + argc;
  static constexpr int own[] = {1, 2, 3};
  const int automatic[] = {7, 8, 9};
  std::vector<const int*> links(n);
  for (int i = 0; i < n; ++i) links[i] = (i % 4 == 0 ? own : i % 4 == 1 ? automatic : shared_marks()) + i % 3;

  int matches = 0;
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    matches += (links[i] == &own[1]) + 1000 * (links[i] == automatic) + 1000000 * (links[i] == shared_marks() + 2);
  std::printf("matches %d\n", matches);

  std::vector<Item> items(n);
  int weight = 0;
  [[loft::parallel]]
  for (int i = 0; i < std::sqrt(n); ++i) {
    const Item* item = i % 3 ? &items[i] : nullptr;
    if (const Weighed* weighed = item) weight += weighed->weight;
  }
  std::printf("weight %d\n", weight);

  long total = 0;
  [[loft::parallel]]
  for (int i = int(std::log2(float(n))); i < int(std::pow(2, argc + 6)); i += int(std::lround(std::cbrt(n))))
    total += i;
  std::printf("total %ld\n", total);
}
