// Updates that iterations share are told from those that belong to one, and counting variables become subscripts.
//
// RUN: %loft %s -o %t.out --targets=c --remarks -- -std=c++20 2>&1 | grep -E 'elements of|scan \(' > %t.remarks
// RUN: FileCheck %s --implicit-check-not=own < %t.remarks
// RUN: %gxx %t.out/arrays.loft.cpp -I%S -o %t
// RUN: env LOFT_BACKEND=serial %t > %t.expected
// RUN: env LOFT_BACKEND=c OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %t 2>&1 | diff %t.expected -
#include <algorithm>

#include "../schedule/Inputs/data.hpp"

using Floats = std::vector<float>;
using Ints = std::vector<int>;

struct Node {
  float mass, force;
};

void scattered(const Ints& key) {
  Floats low(50, 30);
  Ints bits(4), halves(key.size());
  std::vector<Node> nodes(50, {2, 0});
  [[loft::parallel]]
  for (int i = 0; i < int(key.size()) - 2; ++i) {
    // CHECK-DAG: reduction (minimum) into elements of 'low'
    if (float(i % 41) < low[key[i]]) low[key[i]] = float(i % 41);
    // CHECK-DAG: reduction (bitwise or) into elements of 'bits'
    bits[key[i] / 16] |= 1 << key[i] % 16;
    // CHECK-DAG: reduction (sum) into elements of 'nodes'
    for (int j = 0; j < 3; ++j) nodes[key[i + j]].force -= nodes[key[i + j]].mass;
    // CHECK-DAG: reduction (sum) into elements of 'halves'
    halves[i / 2] += key[i];
    halves[i / 3] += 0;
  }
  show("low", low);
  show("bits", bits);
  show("nodes", nodes);
  show("halves", halves);
}

void neighbours(const Floats& x, int n, int width) {
  Floats flux(n + width), wave(n + width), own_rows(n * width), own_planes(2 * n), own_ranges(n * width);
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    // CHECK-DAG: reduction (sum) into elements of 'flux'
    flux[i] += x[i];
    flux[i + width] -= x[i];
    // CHECK-DAG: reduction (sum) into elements of 'wave'
    for (int j = 0; j < width; ++j) wave[i + j] += x[i] * x[j];
    for (int j = 0; j < width; ++j) own_rows[i * width + j] += x[j];
    for (int k = i * width; k < (i + 1) * width; ++k) own_ranges[k] += 1;
    own_planes[i] += 1;
    own_planes[n + i] += x[i];
  }
  for (const Floats& values : {flux, wave, own_rows, own_planes, own_ranges}) show("neighbours", values);
}

// No example with made-up sizes shows that these iterations meet.
void unseen(const Ints& key, int n, int step, int hop) {
  Ints columns(7), blocks(7), grains(n * hop + 50);
  [[loft::parallel]]
  for (int i = 0; i < n; i += step) {
    // CHECK-DAG: reduction (sum) into elements of 'columns'
    for (int j = 0; j < 7; ++j)
      if (key[i + j] > 9) columns[j] += i;
  }
  [[loft::parallel]]
  for (int b = 0; b < (60 * n + 1023) / 1024; ++b) {
    // CHECK-DAG: reduction (sum) into elements of 'blocks'
    for (int j = 0; j < 7; ++j)
      if (key[b + j] > 9) blocks[j] += b;
  }
  [[loft::parallel]]
  for (int i = 0; i < n; ++i) {
    // CHECK-DAG: reduction (sum) into elements of 'grains'
    for (int k = 0; k < key[i]; ++k) grains[i * hop + k] += k;
  }
  for (const Ints& values : {columns, blocks, grains}) show("unseen", values);
}

// None of these pointers needs an extent.
int counting(int* out, int* kept, const int* in, int rows, int columns) {
  static constexpr int shift[] = {1, -1, 0};
  int own_place = 0, count = 0;
  [[loft::parallel]]
  for (int i = 1; i < rows; ++i) {
    const int around[] = {i - 1, i + 1};
    int best = 0;
    for (int j = 0; j < columns; ++j) {
      out[own_place++] = in[around[j % 2]] + in[i + shift[j % 3]];
      if (in[i + j] > in[i + best]) best = j;
    }
    // CHECK-DAG: scan (sum) of 'count'
    for (int j = 0; j < columns; ++j) {
      if (in[i + j] % 3 == 0) kept[count++] = in[best];
    }
  }
  return own_place + count;
}

int main() {
  const Ints key = numbers<int>(900, 50);
  scattered(key);
  neighbours(numbers<float>(300, 9), 300, 21);
  unseen(key, 800, 3, 4);
  Ints out(60 * 19), kept(60 * 19);
  std::printf("%d\n", counting(out.data(), kept.data(), key.data(), 60, 19));
  show("out", out);
  show("kept", kept);
}
