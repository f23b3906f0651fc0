// Standard algorithms and views inside an iteration, and iterators as counters.
#include <algorithm>
#include <array>
#include <cstdio>
#include <iterator>
#include <numeric>
#include <ranges>
#include <span>
#include <vector>

int main() {
  const int rows = 97, columns = 31;
  std::vector<int> table(rows * columns), edges{3, 17, 40, 41, 77, 90, 150, 220}, out(rows), reversed(rows);
  for (int p = 0; p < rows * columns; ++p) table[p] = p * 7919 % 251;

  [[loft::parallel]]
  for (int r : std::views::iota(0, rows)) {
    const std::span<const int> row(table.data() + r * columns, columns);
    std::array<int, 4> head;
    std::copy(row.begin(), row.begin() + 4, head.begin());
    std::reverse(head.begin(), head.end());
    const auto [low, high] = std::minmax(head[0], head[3]);
    out[r] = std::accumulate(row.begin(), row.end(), high - low) +
             int(std::max_element(row.begin(), row.end()) - row.begin()) +
             int(std::count_if(row.begin(), row.end(), [r](int x) { return x > r; })) +
             int(std::lower_bound(edges.begin(), edges.end(), row[5]) - edges.begin()) + std::gcd(row[1], row[2]) +
             std::ranges::any_of(row, [](int x) { return x == 100; });
  }
  [[loft::parallel]]
  for (auto it = out.cbegin(); it < out.cend(); ++it)
    reversed[std::distance(it, out.cend()) - 1] = *it;
  [[loft::parallel]]
  for (auto it = reversed.rbegin(); it != reversed.rend(); ++it)
    *it += int(it - reversed.rbegin());

  long long sum = 0;
  for (int r = 0; r < rows; ++r) sum += (r + 1LL) * reversed[r];
  std::printf("sum %lld\n", sum);
}
