// Vectors of vectors: an elimination that reads one row while it writes the others, ragged lists, and three levels.
#include <cstdio>
#include <numeric>
#include <vector>

using Matrix = std::vector<std::vector<double>>;

struct Vertex {
  int weight = 0;
  std::vector<int> neighbours;
};

void eliminate(Matrix& a) {
  for (std::size_t k = 0; k + 1 < a.size(); ++k) {
    [[loft::parallel]]
    for (std::size_t i = k + 1; i < a.size(); ++i) {
      const double factor = a[i][k] / a[k][k];
      for (std::size_t j = k; j < a[0].size(); ++j) a[i][j] -= factor * a[k][j];
    }
  }
}

int main() {
  const int n = 29;
  Matrix a(n, std::vector<double>(n + 1));
  for (int i = 0; i < n; ++i)
    for (int j = 0; j <= n; ++j) a[i][j] = i == j ? 40 : (i * 7 + j * 3) % 5;
  eliminate(a);
  std::printf("last %.9g\n", a[n - 1][n] / a[n - 1][n - 1]);

  std::vector<Vertex> graph(301);
  for (int v = 0; v < 301; ++v) {
    graph[v].weight = v % 13;
    for (int k = 0; k < v % 6; ++k) graph[v].neighbours.push_back((v * 31 + k * 17) % 301);
  }
  std::vector<int> around(graph.size());
  [[loft::parallel]]
  for (int v = 0; v < int(graph.size()); ++v) {
    around[v] = int(graph[v].neighbours.size());
    for (int other : graph[v].neighbours) around[v] += 10 * graph[other].weight;
  }
  std::printf("around %d\n", std::inner_product(around.begin(), around.end(), around.rbegin(), 0));

  std::vector cube(5, std::vector(6, std::vector<float>(7, 1.0f)));
  double total = 0;
  [[loft::parallel]]
  for (int z = 0; z < 5; ++z)
    for (int y = 0; y < 6; ++y)
      for (int x = 0; x < 7; ++x) total += cube[z][y][x] *= float(x + 2 * y + 3 * z);
  std::printf("cube %.9g %.9g\n", total, cube[4][3][2]);
}
