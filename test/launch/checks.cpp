// What is decided at launch. Each scene prints the same as the program without its attributes.
// RUN: %loftxx %s -o %t -pthread
// RUN: %gxx -Wno-attributes %s -o %t.serial -pthread
// DEFINE: %{scenes} = overlap scatter rows threads sizes swaps
// RUN: %t.serial %{scenes} > %t.expected
// RUN: env LOFT_BACKEND=opencl LOFT_POISON=1 LOFT_PROFILE=1 %t %{scenes} 2> %t.log | diff %t.expected -
// RUN: FileCheck %s < %t.log
// RUN: env LOFT_BACKEND=c LOFT_PROFILE=1 %t %{scenes} 2> %t.log | diff %t.expected -
// RUN: FileCheck %s < %t.log
//
// RUN: %t.serial large > %t.expected
// RUN: env LOFT_BACKEND=opencl LOFT_DEVICE_MEMORY=3M %t large | diff %t.expected -
// RUN: env LOFT_BACKEND=opencl LOFT_DEVICE_MEMORY=3M not %t gather | FileCheck %s --check-prefix=FULL
#include <cstdio>
#include <exception>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

using Ints = std::vector<int>;

Ints numbers(int n) {
  Ints a(n);
  for (int i = 0; i < n; ++i) a[i] = i * 37 % 101;
  return a;
}

void print(const Ints& a) {
  long long sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * static_cast<long long>(i % 89 + 1);
  std::printf("%lld\n", sum);
}

void axpy(const int* x, int* y, const int& factor, int n) {
  // CHECK-DAG: checks.cpp:[[@LINE+3]]: warning: running the original loop, because 'y' and 'x' overlap
  // CHECK-DAG: checks.cpp:[[@LINE+2]]: warning: running the original loop, because a value {{.*}} lies in 'y'
  // CHECK-DAG: {{ 3 +3 .*}}checks.cpp:[[@LINE+1]]
  [[loft::parallel]] for (int i = 0; i < n; ++i)
    y[2 * i] = (y[2 * i] + factor * x[2 * i]) % 1009;
}

int keep_odd(const int* from, int* to, int n) {
  int m = 0;
  // CHECK-DAG: {{ 1 +1 .*}}checks.cpp:[[@LINE+1]]
  [[loft::parallel, loft::extent(to, n)]] for (int i = 0; i < n; ++i) {
    if (from[i] % 2 != 0) to[m++] = from[i];
  }
  return m;
}

void spread(const Ints& from, Ints& to, int stride, int width) {
  // CHECK-DAG: checks.cpp:[[@LINE+2]]: warning: running the original loop, because its updates of 'to' may meet
  // CHECK-DAG: {{ 1 +1 .*}}checks.cpp:[[@LINE+1]]
  [[loft::parallel]] for (int i = 0; i < 300; ++i) {
    if (from[i] % 2 == 0) continue;
    for (int k = 0; k < width; ++k) to[i * stride + k] += from[i];
  }
}

void overlap() {
  Ints a = numbers(2000), b(2000);
  axpy(a.data(), a.data(), 3, 900);
  axpy(a.data(), a.data() + 1, 3, 900);
  axpy(nullptr, nullptr, 3, 0);
  axpy(a.data(), a.data() + 2, 3, 900);
  axpy(a.data(), a.data() + 4, 3, 900);
  axpy(a.data() + 1, a.data(), a[10], 900);
  std::printf("%d\n", keep_odd(a.data(), b.data(), 2000));
  std::printf("%d\n", keep_odd(a.data(), a.data(), 2000));
  spread(a, b, 5, 5);
  spread(a, b, 3, 5);
  print(a);
  print(b);
}

void scatter(const Ints& key, int n) {
  struct Counts {
    unsigned low : 12, high : 20;
  };
  std::vector<Counts> counts(101);
  Ints depth(101, 50), nearest(101), slots(101), rank(n);
  // CHECK-DAG: checks.cpp:[[@LINE+1]]: warning: running the original loop, because its updates of 'counts' may meet
  [[loft::parallel]] for (int i = 0; i < n; ++i) counts[key[i] / 2].high += 3;
  std::printf("%d\n", int(counts[0].high));
  // CHECK-DAG: checks.cpp:[[@LINE+1]]: warning: running the original loop, because its updates of 'depth' may meet
  [[loft::parallel]] for (int i = 0; i < n; ++i) {
    if (i % 7 < depth[key[i] / 2]) depth[key[i] / 2] = i % 7, nearest[key[i] / 2] = i;
  }
  print(nearest);
  // CHECK-DAG: checks.cpp:[[@LINE+2]]: warning: running the original loop, because its iterations meet in 'slots'
  // CHECK-DAG: {{ 1 +1 .*}}checks.cpp:[[@LINE+1]]
  [[loft::parallel]] for (int i = 0; i < n; ++i) rank[i] = slots[key[i]]++;
  print(rank);
}

void triangle(int** t, int n) {
  // CHECK-DAG: checks.cpp:[[@LINE+2]]: warning: running the original loop, because rows of '{{.*}}' overlap
  // CHECK-DAG: {{ 1 +1 .*}}checks.cpp:[[@LINE+1]]
  [[loft::parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j <= i; ++j) t[i][j] = 2 * t[i][j] + i;
}

void rows() {
  std::vector<std::vector<Ints>> cube(5);
  for (int i = 0; i < 5; ++i)
    for (int j = 0; j < i + 2; ++j) cube[i].push_back(numbers(3 * i + j));
  for (int t = 0; t < 3; ++t) {
    // CHECK-DAG: {{ 3 +0 .*}}checks.cpp:[[@LINE+1]]
    [[loft::parallel]] for (int i = 0; i < 5; ++i)
      for (Ints& row : cube[i])
        for (int& cell : row) cell += i * t;
    cube[4][1].push_back(t);
  }
  for (const auto& plane : cube)
    for (const Ints& row : plane) print(row);

  Ints cells = numbers(15);
  int* t[] = {&cells[14], &cells[12], &cells[9], &cells[5], &cells[0]};
  triangle(t, 5);
  t[1] = t[3];
  triangle(t, 5);
  print(cells);
}

void stir(Ints& a, int salt) {
  // CHECK-DAG: {{ 160 +0 .*}}checks.cpp:[[@LINE+1]]
  [[loft::parallel]] for (std::size_t i = 0; i < a.size(); ++i)
    a[i] = (a[i] * 3 + salt) % 1009;
}

void threads() {
  std::vector<Ints> arrays(8, numbers(1024));
  std::vector<std::thread> workers;
  for (Ints& a : arrays) {
    workers.emplace_back([&a] {
      for (int t = 0; t < 20; ++t) stir(a, t);
    });
  }
  for (std::thread& worker : workers) worker.join();
  for (const Ints& a : arrays) print(a);
}

void sizes() {
  std::vector<float> a(300, 1);
  for (int t = 0; t < 60; ++t) {
    const float scale = 1 + t % 7 * 0.125F;
    // CHECK-DAG: {{ 60 +0 .*}}checks.cpp:[[@LINE+1]]
    [[loft::parallel]] for (int i = 0; i < 256 + t / 10 * 4; ++i)
      a[i] = a[i] * scale / 1.25F;
  }
  std::printf("%a %a\n", a[0], a[270]);
}

void swaps() {
  const int n = 70;
  for (const int steps : {2, 9, 22}) {
    Ints u = numbers(n * n), next(n * n, 5);
    for (int t = 0; t < steps; ++t) {
      // CHECK-DAG: {{ 33 +0 .*}}checks.cpp:[[@LINE+1]]
      [[loft::parallel]] for (int i = 1; i < n - 1; ++i)
        for (int j = 1; j < n - 1; ++j)
          next[i * n + j] = (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + 2 * u[i * n + j + 1]) & 1023;
      u.swap(next);
      if (t == 12) u[5 * n + 5] += 100;
    }
    print(u);
    print(next);
  }
}

void large() {
  const int n = 1000003;
  Ints a = numbers(n), b(n);
  int running = 5;
  [[loft::parallel]] for (int i = 1; i < n; ++i) {
    running += a[i] - a[i - 1] + i % 3;
    b[i] = running;
  }
  std::printf("%d\n", running);
  print(b);
}

void gather() {
  Ints a = numbers(2000000), b = numbers(100);
  // FULL: checks.cpp:[[@LINE+1]]: its arrays, {{[0-9]+}} bytes, do not fit the device, even in slices
  [[loft::parallel]] for (int i = 0; i < 100; ++i)
    b[i] = a[b[i]];
  print(b);
}

struct Static {
  static void count() {
    int total = 0;
    [[loft::parallel]] for (int i = 0; i < 100; ++i)
      total += i;
    std::printf("%d\n", total);
  }
  Static() { count(); }
  ~Static() { count(); }
} before_and_after_main;

int main(int argc, char** argv) try {
  for (const std::string scene : std::vector(argv + 1, argv + argc)) {
    if (scene == "overlap") overlap();
    if (scene == "scatter") scatter(numbers(101), 101), scatter(numbers(102), 102);
    if (scene == "rows") rows();
    if (scene == "threads") threads();
    if (scene == "sizes") sizes();
    if (scene == "swaps") swaps();
    if (scene == "large") large();
    if (scene == "gather") gather();
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
