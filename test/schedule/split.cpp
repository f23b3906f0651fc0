// A few points with long reductions share them out among groups.
//
// RUN: %loft %s -o %t.out --targets=opencl --remarks -- -std=c++20 2>&1 | FileCheck %s
// RUN: %gxx %t.out/split.loft.cpp -I%S -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: env LOFT_BACKEND=opencl LOFT_POISON=1 LOFT_TRACE=%t.json %t 2>&1 | diff %t.expected -
// RUN: grep teams_split %t.json && grep product_split %t.json
// RUN: %races %t | diff %t.expected -
#include <algorithm>

#include "Inputs/data.hpp"

void row_totals(int rows, int n) {
  const std::vector<int> a = numbers<int>(rows * n, 1000);
  std::vector<int> out = numbers<int>(rows, 9, 2);
  // CHECK: split.cpp:[[@LINE+2]]:{{.*}}a team of threads for each 'i', which shares 'j', in parts
  [[loft::parallel]]
  for (int i = 0; i < rows; ++i) {
    int sum = out[i], least = 500;
    for (int j = 3; j < n; ++j) sum += a[i * n + j], least = std::min(least, a[i * n + j] + j / 9);
    out[i] = sum * 3 + least;
  }
  show("row_totals", out);
}

void gram(int n, int samples) {
  const std::vector<float> a = numbers<float>(n * samples, 9);
  std::vector<float> out(n * n);
  // CHECK: split.cpp:[[@LINE+2]]:{{.*}}tiles of 'i' and 'j', which share the loads of 'k', in parts
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      float sum = 1;
      for (int k = 0; k < samples; ++k) sum += a[k * n + i] * a[k * n + j];
      out[i * n + j] = sum / 2;
    }
  show("gram", out);
}

int main() {
  row_totals(3, 5003);
  gram(19, 1101);
}
