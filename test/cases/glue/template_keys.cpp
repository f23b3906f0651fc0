// Instantiations that differ in any kind of template argument each run their own kernel.
// FLAGS: -std=c++17
#include <array>
#include <cstdio>

constexpr int n = 40;
static int data[n];

static void show(const char* name) {
  long sum = 0;
  for (int i = 0; i < n; ++i) sum += (i + 1L) * data[i], data[i] = i;
  std::printf("%s %ld\n", name, sum);
}

template <class Op>
void apply(int* a) {
  [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] = Op::of(a[i]);
}

namespace left { struct Op { static int of(int x) { return x + 1; } }; }
namespace right { struct Op { static int of(int x) { return x * 3; } }; }
namespace { struct Hidden { static int of(int x) { return x - 9; } }; }
template <class T, int K = 2> struct Mixed { static int of(int x) { return x * K + int(sizeof(T)); } };
template <class T> struct Sized { static int of(int x) { return x + int(sizeof(T)); } };
template <class T> struct Scaled { static int of(int x) { return x * int(sizeof(T)); } };

int twice(int x) { return 2 * x; }
static int negate(int x) { return -x; }
template <int (*F)(int)>
void call(int* a) {
  [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] = F(a[i]);
}

template <template <class> class Op, auto... Ks>
void fold(int* a) {
  [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] = Op<double>::of(a[i]) + (0 + ... + int(Ks));
}

enum class Mode { Low = -3, High = 4 };

template <class T> struct Outer {
  template <int K> struct Inner { template <bool B> static void run(int* a); };
  friend void poke(Outer, int* a) {
    [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] += int(sizeof(T));
  }
};
template <class Renamed> template <int J> template <bool Flag>
void Outer<Renamed>::Inner<J>::run(int* a) {
  [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] += Flag ? J : int(sizeof(Renamed));
}

template <class T> struct Partial;
template <class Element, std::size_t Count> struct Partial<std::array<Element, Count>> {
  static void run(int* a) {
    [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] += int(Count * sizeof(Element));
  }
};

int main() {
  struct Local { static int of(int x) { return x ^ 5; } };
  apply<left::Op>(data), apply<right::Op>(data), apply<Hidden>(data), apply<Local>(data), show("classes");
  apply<Mixed<char>>(data), apply<Mixed<char, 5>>(data), apply<Sized<const int* const[3]>>(data), show("templates");
  call<twice>(data), call<negate>(data), show("functions");
  fold<Sized>(data), fold<Scaled>(data), fold<Scaled, 'a', Mode::Low, true>(data), show("packs");
  Outer<char>::Inner<3>::run<false>(data), Outer<long>::Inner<3>::run<false>(data);
  Outer<long>::Inner<3>::run<true>(data), poke(Outer<char>(), data), poke(Outer<long>(), data), show("members");
  Partial<std::array<short, 2>>::run(data), Partial<std::array<short, 7>>::run(data), show("partial");
}
