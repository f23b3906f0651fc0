#include <chrono>
#include <cstdio>
#include <utility>
#include <vector>

void smooth(std::vector<float>& u, int n, int steps) {
  std::vector<float> next = u;
  for (int t = 0; t < steps; ++t) {
    [[loft::parallel]]
    for (int i = 1; i < n - 1; ++i)
      for (int j = 1; j < n - 1; ++j)
        next[i * n + j] = 0.25f * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]);
    std::swap(u, next);
  }
}

int main() {
  const int n = 2000, steps = 500;
  std::vector<float> u(n * n, 20);
  for (int j = 0; j < n; ++j) u[j] = 100;

  const auto start = std::chrono::steady_clock::now();
  smooth(u, n, steps);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("%.4f degrees at depth 10, in %.3f s\n", u[10 * n + n / 2], elapsed.count());
}
