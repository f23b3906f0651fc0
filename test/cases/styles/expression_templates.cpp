// A small array library with CRTP expression templates, whose assignment operator holds the only loop.
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <valarray>

template <class Derived>
struct Expression {
  const Derived& self() const { return static_cast<const Derived&>(*this); }
};

template <class Op, class Left, class Right>
struct Binary : Expression<Binary<Op, Left, Right>> {
  Binary(const Left& l, const Right& r) : left(l), right(r) {}
  auto operator[](std::size_t i) const { return Op{}(left[i], right[i]); }
  const Left& left;
  const Right& right;
};

struct Constant : Expression<Constant> {
  explicit Constant(double v) : value(v) {}
  double operator[](std::size_t) const { return value; }
  double value;
};

class Array : public Expression<Array> {
 public:
  explicit Array(std::size_t n) : values_(n) {}
  double operator[](std::size_t i) const { return values_[i]; }
  double& operator[](std::size_t i) { return values_[i]; }

  template <class E>
  Array& operator=(const Expression<E>& e) {
    [[loft::parallel]]
    for (std::size_t i = 0; i != values_.size(); ++i)
      values_[i] = e.self()[i];
    return *this;
  }

 private:
  std::valarray<double> values_;
};

struct Hypotenuse {
  double operator()(double a, double b) const { return std::hypot(a, b); }
};

template <class L, class R>
auto operator+(const Expression<L>& l, const Expression<R>& r) {
  return Binary<std::plus<>, L, R>(l.self(), r.self());
}
template <class L, class R>
auto operator*(const Expression<L>& l, const Expression<R>& r) {
  return Binary<std::multiplies<>, L, R>(l.self(), r.self());
}
template <class L, class R>
auto length(const Expression<L>& l, const Expression<R>& r) {
  return Binary<Hypotenuse, L, R>(l.self(), r.self());
}

int main() {
  const std::size_t n = 1234;
  Array x(n), y(n), z(n);
  for (std::size_t i = 0; i < n; ++i) x[i] = i % 17, y[i] = 0.5 * (i % 5);
  z = x * Constant(3) + y;
  x = length(x + z, y * y) + x;
  double sum = 0;
  for (std::size_t i = 0; i < n; ++i) sum += (i + 1.0) * (x[i] + z[i]);
  std::printf("sum %.9g\n", sum);
}
