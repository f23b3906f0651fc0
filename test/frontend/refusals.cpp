// Each error is on the user's own line, and one bad loop does not hide the next.
// RUN: not %loftxx -fsyntax-only -ferror-limit=0 %s 2>&1 | FileCheck %s
#include <vector>

int count_down(int n) {
  // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: error: recursive call to 'count_down'
  return n == 0 ? 0 : 1 + count_down(n - 1);
}

int next_ticket() {
  // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: error: static variable 'ticket' would be shared
  static int ticket = 0;
  return ++ticket;
}

template <int Depth>
int deep(int x) {
  if constexpr (Depth == 0) {
    return x;
  } else {
    // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: error: calls nest more than 256 deep
    return deep<Depth - 1>(x);
  }
}

template <int Depth>
int wide(int x) {
  if constexpr (Depth == 0) {
    return x;
  } else {
    // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: error: the parallel loop has more than 200000 operations
    return wide<Depth - 1>(x) + wide<Depth - 1>(x + 1);
  }
}

int bound();

template <int Depth>
void nest(int& x, int n) {
  if constexpr (Depth > 0) {
    // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: error: loops nest more than 32 deep
    for (int k = 0; k < n; ++k) nest<Depth - 1>(x, n);
  }
  ++x;
}

const int huge_table[1 << 21] = {1};

void limits(int* a, int n) {
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    nest<40>(a[i], n);
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}table{{.*}} limit
    a[i] = huge_table[i];
}

void loops(std::vector<int>& a, std::vector<bool>& flags, int (*f)(int), int n) {
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: note: in the call to 'count_down' here
    a[i] = count_down(i);
  }
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] = next_ticket();
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] = deep<300>(i);
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] = wide<40>(i);
  // CHECK-DAG: refusals.cpp:[[@LINE+3]]:{{[0-9]+}}: error: this call can throw
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    a.at(i) = i;
  // CHECK-DAG: refusals.cpp:[[@LINE+3]]:{{[0-9]+}}: error: the elements of 'std::vector<bool>' share bytes
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    flags[i] = true;
  // CHECK-DAG: refusals.cpp:[[@LINE+3]]:{{[0-9]+}}: error: a parallel loop cannot call a function that is chosen
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] = f(i);
  // CHECK-DAG: refusals.cpp:[[@LINE+3]]:{{[0-9]+}}: error: type 'long double' has no equivalent on a device
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] = int(i * 0.1L);
  // CHECK-DAG: refusals.cpp:[[@LINE+2]]:{{[0-9]+}}: error: 'loft::parallel' needs a counted loop
  [[loft::parallel]]
  for (int i = 1; i < n; i *= 2)
    a[i] = 0;
  // CHECK-DAG: refusals.cpp:[[@LINE+2]]:{{[0-9]+}}: error: 'bound' has no definition in this file
  [[loft::parallel]]
  for (int i = 0; i < bound(); ++i)
    a[i] = 0;
  // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: error: a loop hint must be a positive integer constant
  [[loft::parallel, loft::unroll(0)]]
  for (int i = 0; i < n; ++i)
    a[i] = 0;
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: error: an object of 80000 bytes in each iteration is over the limit
    int large[20000];
    a[i] = large[i] = i;
  }
}

int compact(const int* a, int* out, int n) {
  int m = 0;
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    if (a[i] < 0) continue;
    // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}same element of 'out' until 'm' moves on
    out[m] = i;
    m += a[i] > 9;
  }
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}same element of 'out' until 'm' moves on
      out[m] = j;
      if (a[i] < a[j]) ++m;
    }
  }
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    // CHECK-DAG: refusals.cpp:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}same element of 'out' until 'm' moves on
    out[m] = i;
    m += a[i] > 9;
    out[m] = -i;
    m += a[i] % 2 == 0;
  }
  return m;
}
