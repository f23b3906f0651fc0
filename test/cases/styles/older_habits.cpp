// Arrays of variable length, forward gotos, static constants that are computed, and bounds that are not integers.
#include <cmath>
#include <cstdio>

float wave(int k) {
  static const double pi = std::acos(-1.0);
  return float(std::cos(pi * k / 7));
}

int main(int argc, char**) {
  int rows = 20 + argc, columns = 13 + argc;
  int grid[rows][columns], first[rows];
  [[loft::parallel]]
  for (int r = 0; r < rows; ++r)
    for (int c = 0; c < columns; ++c) grid[r][c] = (r * 5 + c * c) % 23 + (wave(c) > 0.5f);
  for (int r = 0; r < rows; ++r) first[r] = -1;
  [[loft::parallel]]
  for (int r = 0; r < 0.7 * rows; ++r) {
    int found = 99;
    for (int a = 0; a < columns; ++a)
      for (int b = 0; b < a; ++b)
        if (grid[r][a] + grid[r][b] == 30) {
          found = a * columns + b;
          goto done;
        }
    found = -2;
  done:
    first[r] = found;
  }
  [[loft::parallel]]
  for (int r = rows - 1; r >= rows * 0.8; r--) first[r] -= r;
  long long sum = 0;
  for (int r = 0; r < rows; ++r) sum += (r + 1LL) * first[r];
  std::printf("sum %lld\n", sum);
}
