// Operators work lane by lane, between two vectors of one type or a vector and a scalar. A lane keeps its width
// where C++ would promote it to int. Comparisons give -1 or 0 in each lane, as in OpenCL.
#pragma once

#include <type_traits>

#include "vec.hpp"

namespace loft {
namespace detail {

/// A real scalar does not mix with integer lanes: `int4 * 0.5` would multiply by zero.
template <class S, class T>
inline constexpr bool is_scalar_for = std::is_integral_v<S> || (is_real<S> && is_real<T>);

template <class A, class B, class = void>
struct common {};
template <class T, int N>
struct common<vec<T, N>, vec<T, N>> {
  using type = vec<T, N>;
};
template <class T, int N, class S>
struct common<vec<T, N>, S, std::enable_if_t<is_scalar_for<S, T>>> : common<vec<T, N>, vec<T, N>> {};
template <class T, int N, class S>
struct common<S, vec<T, N>, std::enable_if_t<is_scalar_for<S, T>>> : common<vec<T, N>, vec<T, N>> {};

/// The vector type of an operation on A and B, if there is one.
template <class A, class B>
using common_vec = typename common<A, B>::type;

/// An operand as the vector V: itself, or a scalar in every lane.
template <class V, class Operand>
[[gnu::always_inline]] constexpr V spread(const Operand& operand) {
  if constexpr (is_number<Operand>) {
    return V::splat(static_cast<typename V::value_type>(operand));
  } else {
    return operand;
  }
}

/// The product of two 16-bit unsigned lanes can overflow the int that C++ promotes them to.
template <class T>
using factor = std::conditional_t<std::is_same_v<T, std::uint16_t>, unsigned, T>;

/// As in OpenCL, a shift count is taken modulo the width of the lane.
template <class T>
constexpr int shift_count(T count) {
  return static_cast<int>(count & static_cast<T>(8 * sizeof(T) - 1));
}

}  // namespace detail

/// What comparing two V gives: signed lanes of the same width.
template <class V>
using mask = vec<detail::signed_integer<sizeof(typename V::value_type)>, V::size()>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and types
#define LOFT_BINARY(op, Result, expression)                                                                           \
  template <class A, class B, class V = detail::common_vec<A, B>>                                                     \
  [[gnu::always_inline]] constexpr Result operator op(const A& a, const B& b) {                                       \
    using T = typename V::value_type;                                                                                 \
    return detail::lanewise<Result>([](T x, T y) { return expression; }, detail::spread<V>(a), detail::spread<V>(b)); \
  }
#define LOFT_ARITHMETIC(op, expression)                                                     \
  LOFT_BINARY(op, V, static_cast<T>(expression))                                            \
  template <class T, int N, class B, class = detail::common_vec<vec<T, N>, B>>              \
  [[gnu::always_inline]] constexpr vec<T, N>& operator op## = (vec<T, N> & a, const B& b) { \
    return a = a op b;                                                                      \
  }
#define LOFT_PREDICATE(op) LOFT_BINARY(op, mask<V>, static_cast<typename mask<V>::value_type>(x op y ? -1 : 0))
#define LOFT_UNARY(op)                                                               \
  template <class T, int N>                                                          \
  [[gnu::always_inline]] constexpr vec<T, N> operator op(const vec<T, N>& v) {       \
    return detail::lanewise<vec<T, N>>([](T x) { return static_cast<T>(op x); }, v); \
  }
// NOLINTEND(bugprone-macro-parentheses)

LOFT_ARITHMETIC(+, x + y)
LOFT_ARITHMETIC(-, x - y)
LOFT_ARITHMETIC(*, static_cast<detail::factor<T>>(x) * y)
LOFT_ARITHMETIC(/, x / y)
LOFT_ARITHMETIC(%, x % y)
LOFT_ARITHMETIC(&, (x & y))
LOFT_ARITHMETIC(|, x | y)
LOFT_ARITHMETIC(^, x ^ y)
LOFT_ARITHMETIC(<<, static_cast<std::make_unsigned_t<T>>(x) << detail::shift_count(y))
LOFT_ARITHMETIC(>>, x >> detail::shift_count(y))
LOFT_PREDICATE(==)
LOFT_PREDICATE(!=)
LOFT_PREDICATE(<)
LOFT_PREDICATE(<=)
LOFT_PREDICATE(>)
LOFT_PREDICATE(>=)
LOFT_PREDICATE(&&)
LOFT_PREDICATE(||)
LOFT_UNARY(+)
LOFT_UNARY(-)
LOFT_UNARY(~)

#undef LOFT_UNARY
#undef LOFT_PREDICATE
#undef LOFT_ARITHMETIC
#undef LOFT_BINARY

template <class T, int N>
constexpr mask<vec<T, N>> operator!(const vec<T, N>& v) {
  return v == 0;
}

template <class T, int N>
constexpr vec<T, N>& operator++(vec<T, N>& v) {
  return v += 1;
}

template <class T, int N>
constexpr vec<T, N>& operator--(vec<T, N>& v) {
  return v -= 1;
}

template <class T, int N>
constexpr vec<T, N> operator++(vec<T, N>& v, int) {
  const vec<T, N> before = v;
  ++v;
  return before;
}

template <class T, int N>
constexpr vec<T, N> operator--(vec<T, N>& v, int) {
  const vec<T, N> before = v;
  --v;
  return before;
}

}  // namespace loft
