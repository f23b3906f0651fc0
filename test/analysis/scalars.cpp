// Every spelling of a reduction, a scan and a last value is recognised, and gives the serial answer, with its ties,
// zeros and NaNs, when three threads share it.
//
// RUN: %loft %s -o %t.out --targets=c --remarks -- -std=c++20 2>&1 | FileCheck %s
// RUN: %gxx %t.out/scalars.loft.cpp -I%S -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: env LOFT_BACKEND=c OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %t 2>&1 | diff %t.expected -
#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <utility>

#include "../schedule/Inputs/data.hpp"

using Floats = std::vector<float>;
using Ints = std::vector<int>;

void folds(const Ints& a) {
  int sum = 5, ok = 7, any = 0, flag = 3, rows = 0, steps = 1;
  unsigned char narrow = 200, highest = 0;
  bool all = true, found = false, odd = false;
  float mixed = 0;
  std::complex<double> turn{1, 2};
  [[loft::parallel]]
  for (std::size_t i = 0; i + 3 < a.size(); ++i) {
    // CHECK-DAG: reduction (sum) of 'sum'
    sum = std::accumulate(&a[i], &a[i] + 3, sum);
    narrow += a[i];
    // CHECK-DAG: reduction (maximum) of 'highest'
    highest = std::max<int>(highest, static_cast<unsigned char>(a[i]));
    // CHECK-DAG: reduction (logical and) of 'ok'
    ok = ok && a[i] >= 0;
    any = any || a[i] == 17;
    // CHECK-DAG: reduction (flag) of 'flag'
    if (a[i] == 18) flag = 9;
    all &= a[i] != 19;
    if (!found && a[i] == 20) found = true;
    // CHECK-DAG: reduction (exclusive or) of 'odd'
    odd ^= a[i] > 10;
    mixed -= 0.5 * a[i];
    // CHECK-DAG: reduction (complex product) of 'turn
    if (a[i] % 3 == 0) turn *= std::complex<double>(0, 1);
    for (int j = 0; j < 3; ++j) {
      if (a[i + j] > 40) {
        ++rows;
        break;
      }
    }
    steps += 2;
  }
  std::printf("%d %d %d %d %d %d %d %d %d %d %d %g %g %g\n", sum, ok, any, flag, rows, steps, narrow, highest, all,
              found, odd, mixed, turn.real(), turn.imag());
}

struct Best {
  float value;
  int index;
};
Best better(Best a, Best b) { return b.value > a.value ? b : a; }

void selections(const Floats& x, const Ints& a) {
  float least = 1e9F, loose = -1, library = NAN;
  int loose_at = -1, top = -1, top_at = -1, peak = 0, first = -1, far = 0;
  Best best{-1, -1};
  std::pair<float, int> pair{1e9F, 0};
  [[loft::parallel]]
  for (int i = 0; i < int(x.size()); ++i) {
    // CHECK-DAG: reduction (minimum) of 'least'
    least = std::min(least, x[i]);
    library = std::fmax(library, x[i] + 1);
    // CHECK-DAG: reduction (arg-max) of 'loose', 'loose_at'
    if (a[i] % 2 && x[i] >= loose) loose = x[i], loose_at = i;
    // CHECK-DAG: reduction (arg-max) of 'top_at', 'top'
    top_at = a[i] > top ? i : top_at;
    top = std::max(top, a[i]);
    // CHECK-DAG: reduction (maximum) of 'peak'
    if (a[i] > a[peak]) peak = i;
    // CHECK-DAG: reduction (first match) of 'first'
    if (first < 0 && a[i] == 33) first = i;
    if (std::abs(a[i] - 30) > std::abs(far)) far = a[i] - 30;
    best = better(best, {x[i], i});
    // CHECK-DAG: reduction (arg-min) of 'pair_first', 'pair_second'
    pair = std::min(pair, {x[i], -i});
  }
  std::printf("%g %g %g %d %d %d %d %d %d %g %d %g %d\n", least, library, loose, loose_at, top, top_at, peak, first,
              far, best.value, best.index, pair.first, pair.second);
}

void reset_by_nan(const Floats& x) {
  float m = 5;
  [[loft::parallel]]
  for (float value : x)
    m = m > value ? m : value;
  std::printf("%g\n", m);
}

void first_unseen(const Floats& x) {
  float m = 0;
  int where = -1;
  [[loft::parallel]]
  for (int i = 0; i < int(x.size()); ++i) {
    if (where == -1 || x[i] < m) m = x[i], where = i;
  }
  std::printf("%g %d\n", m, where);
}

struct Item {
  int count, offset;
};

void scans(const Ints& a) {
  std::vector<Item> items(a.size());
  Ints kept(a.size()), record(a.size());
  int offset = 3, count = 0, highest = 0, last = -1;
  [[loft::parallel]]
  for (std::size_t i = 0; i < a.size(); ++i) {
    items[i].count = a[i] % 4;
    items[i].offset = offset;
    // CHECK-DAG: scan (sum) of 'offset'
    offset += items[i].count;
    if (offset % 5 == 0) kept[count++] = a[i];
    // CHECK-DAG: scan (maximum) of 'highest'
    record[i] = highest = std::max(highest, a[i] + int(i / 9));
    // CHECK-DAG: last value of 'last'
    if (a[i] == 7) last = int(i);
  }
  show("items", items);
  show("kept", kept);
  show("record", record);
  std::printf("%d %d %d %d\n", offset, count, highest, last);
}

void tested_twice(const Ints& a) {
  int missing = 1, twice_at = -1;
  [[loft::parallel]]
  for (int i = 0; i < int(a.size()); ++i) {
    // CHECK-DAG: reduction (first match) of 'twice_at'
    if (a[i] > 45) {
      if (missing > 0) missing = 0, twice_at = 2 * i;
    }
    if (a[i] > 45) {
      if (missing > 0) missing = 0, twice_at = 2 * i + 1;
    }
  }
  std::printf("%d %d\n", missing, twice_at);
}

int main() {
  for (const int n : {1, 5, 700}) {
    const Ints a = numbers<int>(n, 50);
    folds(a);
    scans(a);
    tested_twice(a);
    for (const int spoilt : {-1, 0, n / 3, n / 3 + 1, n / 2, n - 1}) {
      Floats x = numbers<float>(n, 20, 3);
      for (int i = 0; i < n; i += 3) x[i] = x[i] == 0 ? -0.0F : x[i];
      if (spoilt >= 0 && spoilt < n) x[spoilt] = NAN;
      selections(x, a);
      reset_by_nan(x);
      first_unseen(x);
    }
  }
}
