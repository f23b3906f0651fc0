// Loops that were tuned by hand: blocks with clipped ends, running offsets, red-black sweeps and two counters.
#include <algorithm>
#include <cstdio>
#include <vector>

namespace {

constexpr long block = 16;

template <int Rank>
struct Layout {
  long strides[Rank];
  template <class... Index>
  long operator()(Index... index) const {
    long offset = 0;
    int axis = 0;
    ((offset += index * strides[axis++]), ...);
    return offset;
  }
};

void transpose(const int* __restrict from, int* __restrict to, long rows, long columns) {
  [[loft::parallel]]
  for (long ii = 0; ii < rows; ii += block)
    for (long jj = 0; jj < columns; jj += block)
      for (long i = ii; i < std::min(ii + block, rows); ++i) {
        const int* source = from + i * columns + jj;
        for (long j = jj; j < jj + block && j < columns; ++j) to[j * rows + i] = *source++;
      }
}

void relax(std::vector<int>& u, const Layout<2>& at, int rows, int columns, int colour) {
  [[loft::parallel]]
  for (int i = 1; i < rows - 1; ++i)
    for (int j = 1 + (i + colour) % 2; j < columns - 1; j += 2)
      u[at(i, j)] = (u[at(i - 1, j)] + u[at(i + 1, j)] + u[at(i, j - 1)] + u[at(i, j + 1)]) / 4;
}

}  // namespace

int main() {
  const int rows = 53, columns = 38, n = rows * columns;
  std::vector<int> a(n), b(n);
  for (int p = 0; p < n; ++p) a[p] = p * 37 % 1009;
  transpose(a.data(), b.data(), rows, columns);
  for (int sweep = 0; sweep < 6; ++sweep) relax(b, {{rows, 1}}, columns, rows, sweep % 2);
  [[loft::parallel]]
  for (int low = 0, high = n - 1; low < n / 2; ++low, --high)
    std::swap(b[low], b[high]);
  int* cursor = a.data();
  [[loft::parallel]]
  for (int p = 0; p < n; ++p)
    if (b[p] % 3 == 0) *cursor++ = b[p];
  long long sum = 0;
  for (int p = 0; p < n; ++p) sum += (p + 1LL) * (a[p] + 2 * b[p]);
  std::printf("sum %lld\nkept %ld\n", sum, cursor - a.data());
}
