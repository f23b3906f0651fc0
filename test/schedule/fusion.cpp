// Adjacent loops run as one where the launch proves that right, and one by one otherwise.
//
// RUN: %loft %s -o %t.out --remarks -- -std=c++20 2>&1 | grep 'remark: fused' \
// RUN:   | FileCheck %s --implicit-check-not=fusion.cpp
// RUN: %gxx -Wall -Wextra -Wshadow -Wno-comment -Werror %t.out/fusion.loft.cpp -I%S -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: for backend in c fortran opencl; do \
// RUN:   env LOFT_BACKEND=$backend LOFT_POISON=1 LOFT_TRACE=%t.json LOFT_PROFILE=1 %t 2> %t.log \
// RUN:   | diff %t.expected - && FileCheck %s --check-prefix=PROFILE < %t.log || exit 1; done
// RUN: grep -o '"name":"[^"]*fusion.cpp:[0-9]*","cat":"kernel"' %t.json | FileCheck %s --check-prefix=KERNEL
// RUN: env LOFT_BACKEND=c LOFT_VERIFY=1 %t | diff %t.expected -
#include "Inputs/data.hpp"

using Ints = std::vector<int>;

// Each loop has its own bound, and the first two calls differ in whether those agree.
long update(Ints& r, const Ints& q, int n) {
  long norm = 0;
  // PROFILE: {{ 2 +0 .*}}fusion.cpp:[[@LINE+2]]
  // KERNEL-COUNT-2: fusion.cpp:[[@LINE+1]]"
  [[loft::parallel]] for (int i = 0; i < int(r.size()); ++i)
    r[i] -= 3 * q[i];
  // CHECK: fusion.cpp:[[@LINE+3]]:
  // PROFILE-NEXT: {{ 2 +0 .*}}fusion.cpp:[[@LINE+2]]
  // KERNEL-NEXT: fusion.cpp:[[@LINE+1]]"
  [[loft::parallel]] for (int i = 0; i < n; ++i)
    norm += r[i] * r[i];
  return norm;
}

// With `from` at `b + 1`, the second loop reads what other iterations of the first write.
template <class T>
void nests(const T* a, T* b, const T* from, T* c, int rows, int columns) {
  // KERNEL-NEXT: fusion.cpp:[[@LINE+1]]"
  [[loft::parallel]] for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j) b[i * columns + j] = a[i * columns + j] + i;
  // CHECK: fusion.cpp:[[@LINE+3]]:
  // KERNEL-NEXT: fusion.cpp:[[@LINE-3]]"
  // KERNEL-NEXT: fusion.cpp:[[@LINE+1]]"
  [[loft::parallel]] for (int y = 0; y < rows; ++y) {
    const int row = y * columns;
    for (int x = 0; x < columns; ++x) c[row + x] = a[row + x] * from[row + x];
  }
}

constexpr void not_instrumented(int* a, int n) {
  [[loft::parallel]] for (int i = 0; i < n; ++i)
    a[i] += i;
  // CHECK: fusion.cpp:[[@LINE+1]]:
  [[loft::parallel]] for (int i = 0; i < n; ++i)
    a[i] *= 2;
  a[0] = a[n - 1];
}

// Each loop needs all of the one before it.
void dependent(Ints& a, Ints& b, const Ints& order) {
  const int n = int(a.size());
  int most = 0;
  [[loft::parallel]] for (int i = 0; i < n; ++i)
    most = a[i] > most ? a[i] : most;
  [[loft::parallel]] for (int i = 0; i < n; ++i)
    a[i] = most - a[i];
  [[loft::parallel]] for (int i = 0; i < n; ++i)
    b[i] = i > 0 ? a[i - 1] : 0;
  [[loft::parallel]] for (int i = 0; i < n; ++i)
    a[i] = b[order[i]];
}

int main() {
  const int rows = 37, columns = 101, n = rows * columns;
  Ints a = numbers<int>(n, 100), b = numbers<int>(n + 1, 100, 2), c = numbers<int>(n, n, 3);
  std::printf("%ld\n", update(a, b, n));
  std::printf("%ld\n", update(a, b, n - 5));
  nests(a.data(), b.data(), b.data(), c.data(), rows, columns);
  show("in step", c);
  nests(a.data(), b.data(), b.data() + 1, c.data(), rows, columns);
  show("shifted", c);
  std::vector<double> x = numbers<double>(n, 9), y(n), z(n);
  nests(x.data(), y.data(), y.data(), z.data(), rows, columns);
  show("doubles", z);
  not_instrumented(c.data(), n);
  show("not instrumented", c);
  dependent(a, b, numbers<int>(n, n, 4));
  show("dependent", a);
}
