// A dependence that can be shown is an error. One that rests on data or on the launch's numbers is not.
//
// RUN: not %loftxx -fsyntax-only -ferror-limit=0 -fplugin-arg-loft-targets=c %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error:
void refused(float* a, float** rows, const int* key, int n, int m) {
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    // CHECK: [[@LINE+1]]:{{.*}} error: {{.*}} reads the element of 'a' that the iteration 3 after it writes (distance 3)
    const float ahead = a[i + 3];
    // CHECK: [[@LINE+1]]:{{.*}} note: the other access is this write
    a[i] = ahead;
  }
  // CHECK: [[@LINE+3]]:{{.*}} error: {{.*}} that the previous iteration writes (distance 1)
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) a[i * m + j] = i > 0 ? a[(i - 1) * m + j] : 0;
  // CHECK: [[@LINE+3]]:{{.*}} error: {{.*}} that the previous iteration writes
  [[loft::parallel]]
  for (int i = 1; i < n; ++i)
    for (int j = 0; j < m; ++j) rows[i][j] = rows[i - 1][j];
  // CHECK: [[@LINE+3]]:{{.*}} error: {{.*}} (distance 100)
  [[loft::parallel]]
  for (int i = 0; i < 500; ++i)
    a[i + 100] = a[i];
  // CHECK: [[@LINE+3]]:{{.*}} error: {{.*}} that the next iteration writes
  [[loft::parallel]]
  for (int i = n - 1; i > 0; --i)
    a[i] = a[i - 1];
  // CHECK: [[@LINE+3]]:{{.*}} error: {{.*}} different iterations write the same element of 'a'
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) a[j] = float(i);
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    // CHECK: [[@LINE+3]]:{{.*}} error: {{.*}} that the previous iteration writes
    [[loft::parallel]]
    for (int j = 1; j < m; ++j)
      a[i * m + j] += a[i * m + j - 1];
  }
  float previous = 0, capped = 0;
  // CHECK: [[@LINE+3]]:{{.*}} error: {{.*}} 'previous' may be read with the value that an earlier iteration gave it
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] = previous, previous = float(key[i]);
  // CHECK: [[@LINE+3]]:{{.*}} error: {{.*}} 'capped' is computed from its value in the previous iteration
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    capped += capped < 10 ? a[i] : 0;
  // CHECK: [[@LINE+3]]:{{.*}} error: {{.*}} 'capped' is computed from its value in the previous iteration
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    capped = a[i] > capped + 1 ? a[i] : capped;
  // CHECK: [[@LINE+4]]:{{.*}} error: a subscript of 'a' depends on data
  // CHECK: loft::extent(a,
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    a[key[i]] = 1;
}

void accepted(float* a, const int* key, int n, int m, int k, bool shift) {
  [[loft::parallel]]
  for (int i = 1; i < n; ++i)
    if (i % 2) a[i] = a[i - 1];
  [[loft::parallel]]
  for (int i = 1; i < n; ++i)
    if (key[i]) a[i] = a[i - 1];
  [[loft::parallel]]
  for (int i = 1; i < n; ++i)
    a[i] = shift ? a[i - 1] : 0;
  [[loft::parallel]]
  for (int i = 0; i < 8; ++i)
    a[i] += a[i + 8];
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    a[i] += a[i + m];
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    if ((i & k) == 0) a[i] += a[i | k];
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) a[3 * i + j] = 1;
  [[loft::parallel]]
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < i; ++j) a[i * n + j] = a[j * n + i];
  [[loft::parallel]] [[loft::extent(a, m)]]
  for (int i = 0; i < n; ++i)
    a[key[i]] = a[key[i]] * 2 + 1;
}
