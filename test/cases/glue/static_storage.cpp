// Loops use variables with static storage that cannot be named where the loop is.
#include <cstdio>

constexpr int n = 40;

template <class T> int later(T x);
template <class T> int bias = 0;

class Private {
  struct Inner { static inline int scale = 3; };
 public:
  static int scaled(int x) { return x * Inner::scale; }
  static void set(int scale) { Inner::scale = scale; }
};

template <class T> struct Counter { static int base; };
template <class T> int Counter<T>::base = 4;

template <int K>
int& setting() {
  static int values[2] = {0, K};
  return values[1];
}

thread_local int own = 1;

template <class T>
void fill(T* a) {
  static int calls;
  ++calls;
  [[loft::parallel]] for (int i = 0; i < n; ++i)
    a[i] += later(i) + Private::scaled(i) + bias<T> + Counter<T>::base * calls + setting<1>() * setting<2>() + own;
}

namespace config { namespace { int offset = 5; } }
template <class T> int later(T x) { return x + config::offset; }

int main() {
  int a[n] = {};
  long b[n] = {};
  fill(a), fill(b);
  config::offset = 7, Private::set(2), bias<long> = 9, Counter<int>::base = 11, setting<2>() = 8, own = 20;
  fill(a), fill(b);
  struct { int low, high; } range = {3, 30};
  const auto [low, high] = range;
  [[loft::parallel]] for (int i = low; i < high; ++i) a[i] += low;
  std::printf("%d %d %ld\n", a[3], a[n - 1], b[n - 1]);
}
