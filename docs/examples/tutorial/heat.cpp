// Heat spreads from the top edge of a plate until nothing changes much.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

float sweep(const std::vector<float>& u, std::vector<float>& next, int n) {
  float change = 0;
  [[loft::parallel]]
  for (int i = 1; i < n - 1; ++i) {
    for (int j = 1; j < n - 1; ++j) {
      next[i * n + j] = 0.25f * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]);
      change = std::max(change, std::abs(next[i * n + j] - u[i * n + j]));
    }
  }
  return change;
}

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::stoi(argv[1]) : 1000;
  std::vector<float> u(n * n);
  std::fill_n(u.begin(), n, 100.0f);
  std::vector<float> next = u;
  int steps = 0;
  for (float change = 1; change > 0.1f; ++steps) {
    change = sweep(u, next, n);
    std::swap(u, next);
  }
  std::printf("%d steps; near the edge it is %.4f\n", steps, u[5 * n + n / 2]);
}
