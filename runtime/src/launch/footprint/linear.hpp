// Sets of integer points, given by a bound on each variable and by linear constraints.
//
// The iterations of `for i in [0, 100) for j in [0, i)` are the bounds 1 <= i <= 99 and 0 <= j <= 98 with the
// constraint 1 <= i - j. What cannot be expressed is left out, so a system that is not `exact` is a superset.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace loft::launch {

/// Holds any sum of products of a coefficient and a 64-bit value.
__extension__ using Wide = __int128;

constexpr Wide unbounded = Wide(1) << 124;

constexpr Wide magnitude(Wide value) { return value < 0 ? -value : value; }
/// `divisor` is positive.
Wide floor_divide(Wide value, Wide divisor);
inline Wide ceil_divide(Wide value, Wide divisor) { return -floor_divide(-value, divisor); }

/// Both ends are included.
struct Interval {
  Wide low = -unbounded;
  Wide high = unbounded;

  static Interval point(Wide value) { return {value, value}; }
  static Interval at_least(Wide value) { return {value, unbounded}; }
  static Interval at_most(Wide value) { return {-unbounded, value}; }

  bool empty() const { return low > high; }
  bool is_point() const { return low == high; }
  Wide count() const { return high - low + 1; }
  bool covers(Interval other) const { return low <= other.low && other.high <= high; }
  Interval operator&(Interval other) const { return {std::max(low, other.low), std::min(high, other.high)}; }
  Interval operator|(Interval other) const;
  Interval operator+(Wide shift) const { return {low + shift, high + shift}; }
  Interval operator-(Interval other) const { return {low - other.high, high - other.low}; }
  Interval operator*(Wide factor) const;
  /// The integers whose products with `factor` lie in this interval.
  Interval divided(std::int64_t factor) const;
  bool operator==(const Interval&) const = default;
};

struct Term {
  int variable;
  std::int64_t coefficient;
  bool operator==(const Term&) const = default;
};

/// A constant plus multiples of variables. One that grows too long or too large is `lost` and means nothing.
class Form {
 public:
  Form() = default;
  explicit Form(Wide value) : constant(value) {}
  static Form variable(int index);

  /// In order of variable, and none is zero.
  std::span<const Term> terms() const { return {terms_.data(), size_}; }
  std::int64_t coefficient(int variable) const;
  /// The greatest common divisor of the coefficients, or zero.
  std::int64_t divisor() const;
  bool is_constant() const { return size_ == 0 && !lost; }

  Form& add(int variable, Wide coefficient);
  Form& add(const Form& other, Wide factor = 1);
  Form& substitute(int variable, const Form& value);
  /// Divides the terms, each of which is a multiple of `factor`.
  void divide_terms(std::int64_t factor);

  friend Form operator+(Form left, const Form& right) { return left.add(right); }
  friend Form operator-(Form left, const Form& right) { return left.add(right, -1); }
  friend Form operator*(const Form& form, Wide factor) { return Form().add(form, factor); }

  Wide constant = 0;
  bool lost = false;

 private:
  std::size_t size_ = 0;
  std::array<Term, 12> terms_;
};

/// Its form has no constant, at least two terms with no common divisor, and a positive last coefficient.
struct Constraint {
  Form form;
  Interval range;
};

class System {
 public:
  int add_variable(Interval range);
  void require(const Form& form, Interval range);
  void require_nonzero(const Form& form);
  /// Tightens the bounds by the constraints, and drops the constraints that the bounds then imply.
  void settle();
  /// Replaces one variable by what an equality says of it, in `also` too. False if no equality allows that.
  bool eliminate_equality(Form* also = nullptr);

  /// The values of `form`, going by the bounds alone.
  Interval box(const Form& form) const;
  /// The same, but tighter where constraints bear on the form.
  Interval range(const Form& form) const;
  bool is_box() const { return constraints.empty() && nonzero.empty(); }

  std::vector<Interval> bounds;
  std::vector<Constraint> constraints;
  std::vector<Form> nonzero;
  bool empty = false;  // shown to have no point
  bool exact = true;

 private:
  void fold_fixed(Form& form) const;
  bool normalise(Constraint& constraint);
  bool trim_by(Form& form);
  void narrow(int variable, Interval range);
  void propagate(const Constraint& constraint);
  void substitute(int variable, const Form& value);
  Wide maximum(Form form, int& budget) const;

  bool changed_ = false;
};

}  // namespace loft::launch
