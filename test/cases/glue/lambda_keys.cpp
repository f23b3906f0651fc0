// Lambdas tell instantiations apart, and kernels find their captures where g++ puts them.
// FLAGS: -fno-rtti ; -std=c++17
#include <cstdio>

constexpr int n = 40;

template <class Body>
void forall(const Body& body) {
  [[loft::parallel]] for (int i = 0; i < n; ++i) body(i);
}

template <class F> struct Twice {
  F f;
  void operator()(int i) const { f(i), f(i); }
};
template <class F> Twice(F) -> Twice<F>;

template <class F>
void transform(int* a, F f) { forall([=](int i) { a[i] = f(a[i]); }); }

// g++ captures `b` and `c` even where their branch is discarded.
template <bool Both>
void blend(int* a, long b, char c, int d) {
  forall([=](int i) {
    if constexpr (Both) a[i] += int(b) * c;
    a[i] += d;
  });
}

template <class... Terms>
void add(int* a, Terms... terms) {
  forall([&](int i) { a[i] += (0 + ... + int(terms)); });
  [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] ^= (1 * ... * int(terms));
}

struct Pinned {
  explicit Pinned(int v) : value(v) {}
  Pinned(Pinned&&) = delete;
  int value;
};

struct Field {
  int values[n] = {}, step = 6;
  void advance(int by) { forall([&, by](int i) { values[i] += step * by + i; }); }
};

constexpr auto square = [](int x) { return x * x % 1009; };
#define PAIR(a) transform(a, [](int x) { return x + 2; }), transform(a, [](int x) { return x * 5; })

int main(int count, char**) {
  Field field;
  int* a = field.values;
  field.advance(count + 1);
  transform(a, square), PAIR(a);
  forall(Twice{[a](int i) { a[i] += i; }}), forall(Twice{[a](int i) { a[i] -= 3; }});
  forall([a, pinned = Pinned(count)](int i) { a[i] += pinned.value; });
  blend<true>(a, 2, 3, 4), blend<false>(a, 5, 6, 7);
  add(a), add(a, 2.5, 'c', count);
  const auto shift = [a](auto by) {
    [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] += int(by / 2);
  };
  shift(7), shift(9.0);
  for (int i = 0; i < n; i += 7) std::printf("%d\n", a[i]);
}
