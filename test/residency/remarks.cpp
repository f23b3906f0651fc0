// RUN: %loft %s -o %t --targets=c --remarks -- -std=c++20 2>&1 | grep -E 'remark: (all arrays|host code)' \
// RUN:   | FileCheck %s --implicit-check-not=remark:
// RUN: FileCheck %s --check-prefix=GLUE < %t/remarks.loft.cpp
extern "C" int printf(const char*, ...);
void log(const float*);

void step(float* a, int n, volatile int& flag) {
  [[loft::parallel]] for (int i = 0; i < n; ++i)
    a[i] *= 2;
  printf("%d\n", n);
  // CHECK: [[@LINE+1]]:3: remark: host code touches array memory
  a[0] = 1;
  // CHECK: [[@LINE+1]]:3: remark: all arrays return to the host: Loft cannot see into 'log'
  log(a);
  // CHECK: [[@LINE+1]]:3: remark: all arrays return to the host: a volatile or atomic object is written
  flag = 1;
  // A host loop keeps its text, and the optimiser still knows that nothing changes `n`.
  // GLUE: {{^}}  ::loft::host::prepare(::loft::host::effects_{{[0-9]+}}, {{[an], [an]}});
  // GLUE-SAME: for (int i = 0; i < n; ++i) a[i] += 1;
  // CHECK: [[@LINE+1]]:3: remark: host code touches array memory
  for (int i = 0; i < n; ++i) a[i] += 1;
}

constexpr void scale(float* a) {
  // CHECK: [[@LINE+1]]:3: remark: all arrays return to the host after this loop
  [[loft::parallel]] for (int i = 0; i < 4; ++i)
    a[i] *= 2;
}
