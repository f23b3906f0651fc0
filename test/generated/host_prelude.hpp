// What every random program may use. The kernels are here, so that thousands of programs compile only a few.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

using Ints = std::vector<int>;

constexpr int least = 24;  // no array is shorter
static unsigned long digest;
static int global[40];

static void see(long value) { digest = digest * 1000003 + value; }

static void see_all(const int* a, int count) {
  for (int i = 0; i < count; ++i) see(a[i]);
}

static void stir(int* a, int count, int salt) {
  [[loft::parallel]] for (int i = 0; i < count; ++i)
    a[i] = (a[i] * 3 + i + salt) % 10007;
}

static void reset(int* a, int count, int stride) {
  [[loft::parallel]] for (int i = 0; i < count; i += stride)
    a[i] = i + stride;
}

static void cap(int* a, int count, int limit) {
  [[loft::parallel]] for (int i = 0; i < count; ++i)
    if (a[i] > limit) a[i] = limit + i;
}

static void blend(int* to, const int* from, int count) {
  [[loft::parallel]] for (int i = 0; i < count; ++i)
    to[i] = (to[i] + 2 * from[i]) % 10007;
}

/// The runtime holds the last of these launches back.
static void relax(int* from, int* to, const int* source, int steps) {
  for (int t = 0; t < steps; ++t) {
    [[loft::parallel]] for (int i = 1; i < least - 1; ++i)
      to[i] = (from[i - 1] + from[i + 1] + source[i]) % 10007;
    std::swap(from, to);
  }
}

static int total(const int* a, int count) {
  int sum = 0;
  [[loft::parallel]] for (int i = 0; i < count; ++i)
    sum += a[i] * (i % 5 + 1);
  return sum % 10007;
}

static Ints stirred(Ints a, int salt) {
  stir(a.data(), int(a.size()), salt);
  return a;
}

static Ints made(int count, int salt) {
  Ints a(count, salt);
  stir(a.data(), count, salt);
  return a;
}

static int total_of(const Ints& a) { return total(a.data(), int(a.size())); }

static void (*volatile hidden)(int*) = [](int* a) { a[1] = (a[2] + global[3]++) % 10007; };

template <class Callback>
void thrice(int* a, Callback callback) {
  for (int k = 0; k < 3; ++k) {
    stir(a, least, k);
    callback(k);
  }
}

/// An owner with special members of its own.
struct Buffer {
  int count;
  int* cells;

  explicit Buffer(int size) : count(size), cells(new int[size]()) {}
  Buffer(const Buffer& other) : count(other.count), cells(new int[count]) { std::copy_n(other.cells, count, cells); }
  Buffer(Buffer&& other) noexcept : count(other.count), cells(std::exchange(other.cells, nullptr)) {}
  Buffer& operator=(Buffer other) {
    std::swap(count, other.count);
    std::swap(cells, other.cells);
    return *this;
  }
  ~Buffer() { delete[] cells; }
  int& operator[](int index) { return cells[index]; }
};

struct Record {
  int cursor = 0;
  int cells[least] = {};
  Ints grown = Ints(least + 3, 7);

  ~Record() { see(cells[cursor] + grown[1]); }
};
