// The variables that choose a backend and turn on the profile, the trace, verification and tuning.
// RUN: rm -rf %t.dir && mkdir %t.dir && %loftxx %s -o %t
//
// RUN: env LOFT_BACKEND=gpu not %t sum | FileCheck %s --check-prefix=BAD
// BAD: variables.cpp:{{[0-9]+}}: LOFT_BACKEND is 'gpu'; set it to auto, cuda, opencl, fortran, c or serial
// RUN: env LOFT_BACKEND=auto LOFT_PROFILE=1 %t sum 2>&1 | FileCheck %s --check-prefix=SMALL
// SMALL: serial 0 2
// SMALL: compilations 0
// RUN: env LOFT_BACKEND=auto LOFT_PROFILE=1 %t rows 2>&1 | FileCheck %s --check-prefix=ROWS
//
// RUN: env LOFT_BACKEND=opencl LOFT_PROFILE=%t.dir/p.json LOFT_TRACE=%t.dir/t.json PMI_RANK=3 PMI_SIZE=4 %t sum
// RUN: FileCheck %s --check-prefix=PROFILE < %t.dir/p.3.json
// RUN: FileCheck %s --check-prefix=TRACE < %t.dir/t.3.json
// PROFILE: "backend": "opencl",
// PROFILE-NEXT: "launches": 2,
// PROFILE-NEXT: "serial_runs": 0,
// PROFILE-NEXT: "kernel_seconds": {{.*[1-9]}}
// PROFILE: "bytes_to_device": {{[48]}}000,
// TRACE-DAG: "name":"to device for {{[^"]*}}variables.cpp:{{[0-9]+}}","cat":"transfer"
// TRACE-DAG: variables.cpp:{{[0-9]+}}","cat":"kernel"
//
// RUN: env LOFT_BACKEND=c not %t asserts | FileCheck %s --check-prefix=ASSERT
// RUN: env LOFT_BACKEND=c LOFT_VERIFY=1 %t sum | FileCheck %s --check-prefix=SUM
// RUN: env LOFT_BACKEND=c LOFT_VERIFY=1 not %t clash 2>&1 | FileCheck %s --check-prefix=CLASH
// RUN: env LOFT_BACKEND=opencl LOFT_VERIFY=1 not %t stray 2>&1 | FileCheck %s --check-prefix=STRAY
//
// DEFINE: %{tuned} = env LOFT_BACKEND=c LOFT_CACHE_DIR=%t.dir/cache LOFT_TUNE_SECONDS=1
// RUN: %{tuned} LOFT_TUNE=1 %t sum 2> %t.log | FileCheck %s --check-prefix=SUM
// RUN: FileCheck %s --check-prefix=TUNE < %t.log
// RUN: FileCheck %s --check-prefix=TUNE < %t.dir/cache/tuning.log
// RUN: FileCheck %s --check-prefix=STORED < %t.dir/cache/tuning.json
// RUN: %{tuned} LOFT_TUNE=1 LOFT_PROFILE=1 %t sum 2>&1 | FileCheck %s --check-prefix=WARM --implicit-check-not=tuning
// RUN: echo '{"version": 1, "entries": [{' > %t.dir/cache/tuning.json
// RUN: %{tuned} %t sum 2>&1 | FileCheck %s --check-prefixes=DAMAGED,SUM
// TUNE: variables.cpp:{{[0-9]+}}: tuning on {{.*}} us
// TUNE: keeping
// STORED: "size_class":
// STORED: "version": 1
// WARM: compilations 0
// DAMAGED: warning: ignoring the tuning file {{.*}}tuning.json: {{.*}}; delete it
#include <cassert>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

void sum() {
  std::vector<float> a(1000, 1);
  float total = 0;
  for (int t = 0; t < 2; ++t) {
    [[loft::parallel]] for (int i = 0; i < 1000; ++i) {
      a[i] += 0.1F;
      total += a[i];
    }
  }
  // SUM: 1.2 2300
  std::printf("%.1f %.0f\n", a[999], total);
}

// Only the second has enough work in each row.
void rows() {
  std::vector<std::vector<int>> many(300'000, std::vector<int>(3)), few(300, std::vector<int>(20'000));
  // ROWS-DAG: serial 0 1 {{.*}}variables.cpp:[[@LINE+1]]
  [[loft::parallel]] for (auto& row : many) for (int& x : row) ++x;
  // ROWS-DAG: {{c|cuda|opencl}} 1 0 {{.*}}variables.cpp:[[@LINE+1]]
  [[loft::parallel]] for (auto& row : few) for (int& x : row) ++x;
}

void scatter(int* out, const int* where, int n) {
  // CLASH: variables.cpp:[[@LINE+2]]: error: LOFT_VERIFY: out[1] is 3 after the original loop, but 0 on c
  // STRAY: variables.cpp:[[@LINE+1]]: error: LOFT_VERIFY: {{.*}}'out'
  [[loft::parallel, loft::extent(out, n)]] for (int i = 0; i < n; ++i) {
    // ASSERT: variables.cpp:[[@LINE+1]]: {{.*}}where[i] != 2
    assert(where[i] != 2);
    if (where[i] != 0) out[where[i]] = i;
  }
}

int main(int, char** argv) try {
  const std::string scene = argv[1];
  if (scene == "sum") return sum(), 0;
  if (scene == "rows") return rows(), 0;
  int out[8] = {};
  const int where[4] = {1, 0, 0, scene == "clash" ? 1 : scene == "stray" ? 5 : 2};
  scatter(out, where, 4);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
