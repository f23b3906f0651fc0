// A value that has been an integer is never minus zero, wherever the conversions stand.
#include <cmath>
#include <cstdio>
#include <vector>

float faded(float x, int cell) { return std::sqrt(std::fabs(x) + 1) * std::exp(x) * 0 + 1 / float(cell); }

int main() {
  const int n = 1000;
  std::vector<float> x(n), direct(n), stored(n), passed(n);
  std::vector<double> bytes(n);
  std::vector<int> cells(n);
  for (int i = 0; i < n; ++i) x[i] = float(i % 7 - 3) / 4;
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    direct[i] = float(int(x[i]));
    cells[i] = int(x[i] * 2);
    stored[i] = float(cells[i]);
    bytes[i] = static_cast<unsigned char>(double(x[i]));
    passed[i] = faded(x[i], int(x[i]));
  }
  int negative[4] = {};
  for (int i = 0; i < n; ++i) {
    negative[0] += std::signbit(direct[i]), negative[1] += std::signbit(stored[i]);
    negative[2] += std::signbit(bytes[i]), negative[3] += std::signbit(passed[i]);
  }
  std::printf("negative %d %d %d %d\n", negative[0], negative[1], negative[2], negative[3]);
}
