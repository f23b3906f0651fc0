// Functions on vectors: selection, conversion, geometry and <cmath>. Names and argument orders are OpenCL's.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "vec_operators.hpp"

namespace loft {
namespace detail {

/// <cmath> has no overloads for half, so those lanes are computed in float.
template <class T>
constexpr auto maths_argument(T x) {
  static_assert(is_real<T>, "this function takes lanes of half, float or double");
  return static_cast<std::conditional_t<std::is_same_v<T, half>, float, T>>(x);
}

template <class To, class From>
constexpr To saturate(From x) {
  constexpr To lowest = std::numeric_limits<To>::min();
  constexpr To highest = std::numeric_limits<To>::max();
  if constexpr (is_real<From>) {
    using Real = decltype(maths_argument(x));
    const Real real = x;
    if (real >= static_cast<Real>(highest)) return highest;
    if (real <= static_cast<Real>(lowest)) return lowest;
    return std::isnan(real) ? To{0} : static_cast<To>(real);
  } else {
    if (x > 0)
      return static_cast<std::uint64_t>(x) > static_cast<std::uint64_t>(highest) ? highest : static_cast<To>(x);
    return static_cast<std::int64_t>(x) < static_cast<std::int64_t>(lowest) ? lowest : static_cast<To>(x);
  }
}

}  // namespace detail

/// Whether any lane is not zero.
template <class T, int N>
constexpr bool any(const vec<T, N>& v) {
  bool result = false;
  for (int i = 0; i < N; ++i) result |= v.s[i] != 0;
  return result;
}

/// Whether no lane is zero: `all(a == b)`.
template <class T, int N>
constexpr bool all(const vec<T, N>& v) {
  return !any(!v);
}

/// In each lane, `condition ? b : a`.
template <class A, class B, class M, class V = detail::common_vec<A, B>>
[[gnu::always_inline]] constexpr V select(const A& a, const B& b, const vec<M, V::size()>& condition) {
  using T = typename V::value_type;
  return detail::lanewise<V>([](T x, T y, M take_y) { return take_y ? y : x; }, detail::spread<V>(a),
                             detail::spread<V>(b), condition);
}

// These three treat ties and NaN as their namesakes in <algorithm> do.
template <class A, class B, class V = detail::common_vec<A, B>>
[[gnu::always_inline]] constexpr V min(const A& a, const B& b) {
  using T = typename V::value_type;
  return detail::lanewise<V>([](T x, T y) { return y < x ? y : x; }, detail::spread<V>(a), detail::spread<V>(b));
}

template <class A, class B, class V = detail::common_vec<A, B>>
[[gnu::always_inline]] constexpr V max(const A& a, const B& b) {
  using T = typename V::value_type;
  return detail::lanewise<V>([](T x, T y) { return x < y ? y : x; }, detail::spread<V>(a), detail::spread<V>(b));
}

template <class T, int N, class Low, class High>
[[gnu::always_inline]] constexpr vec<T, N> clamp(const vec<T, N>& v, const Low& low, const High& high) {
  return loft::min(loft::max(v, low), high);
}

template <class T, int N>
[[gnu::always_inline]] constexpr vec<T, N> abs(const vec<T, N>& v) {
  if constexpr (detail::is_real<T>) {
    return fabs(v);
  } else {
    return loft::select(v, -v, v < 0);
  }
}

/// Each lane as `static_cast<To>` gives it.
template <class To, class T, int N>
[[gnu::always_inline]] constexpr vec<detail::canonical_lane<To>, N> convert(const vec<T, N>& v) {
  return detail::lanewise<vec<detail::canonical_lane<To>, N>>([](T x) { return static_cast<To>(x); }, v);
}

/// Each lane as the nearest value of the integer type To, after truncation. NaN gives zero.
template <class To, class T, int N>
constexpr vec<detail::canonical_lane<To>, N> convert_sat(const vec<T, N>& v) {
  static_assert(std::is_integral_v<To>, "only conversions to integers saturate");
  using Lane = detail::canonical_lane<To>;
  return detail::lanewise<vec<Lane, N>>([](T x) { return detail::saturate<Lane>(x); }, v);
}

/// The same bytes as another type: `as<uint4>(v)`, `as<cl_float4>(v)`.
template <class To, class From>
To as(const From& from) {
  return __builtin_bit_cast(To, from);
}

/// The lanes of `lo`, then those of `hi`.
template <class T, int N>
constexpr vec<T, 2 * N> join(const vec<T, N>& lo, const vec<T, N>& hi) {
  vec<T, 2 * N> result;
  for (int i = 0; i < N; ++i) {
    result.s[i] = lo.s[i];
    result.s[N + i] = hi.s[i];
  }
  return result;
}

/// Adds the lanes in order.
template <class T, int N>
constexpr T sum(const vec<T, N>& v) {
  T total = v.s[0];
  for (int i = 1; i < N; ++i) total = static_cast<T>(total + v.s[i]);
  return total;
}

template <class T, int N>
constexpr T dot(const vec<T, N>& a, const vec<T, N>& b) {
  return sum(a * b);
}

template <class T>
constexpr vec<T, 3> cross(const vec<T, 3>& a, const vec<T, 3>& b) {
  return a.template swizzle<1, 2, 0>() * b.template swizzle<2, 0, 1>() -
         a.template swizzle<2, 0, 1>() * b.template swizzle<1, 2, 0>();
}

template <class T, int N>
T length(const vec<T, N>& v) {
  return static_cast<T>(std::sqrt(detail::maths_argument(dot(v, v))));
}

template <class T, int N>
T distance(const vec<T, N>& a, const vec<T, N>& b) {
  return length(a - b);
}

template <class T, int N>
vec<T, N> normalize(const vec<T, N>& v) {
  return v / length(v);
}

template <class A, class B, class C, class V = detail::common_vec<detail::common_vec<A, B>, C>>
[[gnu::always_inline]] inline V fma(const A& a, const B& b, const C& c) {
  using T = typename V::value_type;
  using detail::maths_argument;
  return detail::lanewise<V>(
      [](T x, T y, T z) { return std::fma(maths_argument(x), maths_argument(y), maths_argument(z)); },
      detail::spread<V>(a), detail::spread<V>(b), detail::spread<V>(c));
}

#define LOFT_MATHS_1(name)                                                                           \
  template <class T, int N>                                                                          \
  vec<T, N> name(const vec<T, N>& v) {                                                               \
    return detail::lanewise<vec<T, N>>([](T x) { return std::name(detail::maths_argument(x)); }, v); \
  }
#define LOFT_MATHS_2(name)                                                                        \
  template <class A, class B, class V = detail::common_vec<A, B>>                                 \
  V name(const A& a, const B& b) {                                                                \
    using T = typename V::value_type;                                                             \
    return detail::lanewise<V>(                                                                   \
        [](T x, T y) { return std::name(detail::maths_argument(x), detail::maths_argument(y)); }, \
        detail::spread<V>(a), detail::spread<V>(b));                                              \
  }
#define LOFT_MATHS_TEST(name)                                                                                       \
  template <class T, int N>                                                                                         \
  mask<vec<T, N>> name(const vec<T, N>& v) {                                                                        \
    return detail::lanewise<mask<vec<T, N>>>([](T x) { return std::name(detail::maths_argument(x)) ? -1 : 0; }, v); \
  }

// clang-format off
LOFT_MATHS_1(fabs) LOFT_MATHS_1(sqrt) LOFT_MATHS_1(cbrt)
LOFT_MATHS_1(floor) LOFT_MATHS_1(ceil) LOFT_MATHS_1(trunc) LOFT_MATHS_1(round) LOFT_MATHS_1(rint)
LOFT_MATHS_1(exp) LOFT_MATHS_1(exp2) LOFT_MATHS_1(expm1)
LOFT_MATHS_1(log) LOFT_MATHS_1(log2) LOFT_MATHS_1(log10) LOFT_MATHS_1(log1p) LOFT_MATHS_1(logb)
LOFT_MATHS_1(sin) LOFT_MATHS_1(cos) LOFT_MATHS_1(tan) LOFT_MATHS_1(asin) LOFT_MATHS_1(acos) LOFT_MATHS_1(atan)
LOFT_MATHS_1(sinh) LOFT_MATHS_1(cosh) LOFT_MATHS_1(tanh) LOFT_MATHS_1(asinh) LOFT_MATHS_1(acosh) LOFT_MATHS_1(atanh)
LOFT_MATHS_1(erf) LOFT_MATHS_1(erfc) LOFT_MATHS_1(tgamma) LOFT_MATHS_1(lgamma)
LOFT_MATHS_2(pow) LOFT_MATHS_2(atan2) LOFT_MATHS_2(hypot) LOFT_MATHS_2(fmod) LOFT_MATHS_2(remainder)
LOFT_MATHS_2(fmin) LOFT_MATHS_2(fmax) LOFT_MATHS_2(fdim) LOFT_MATHS_2(copysign)
LOFT_MATHS_TEST(isnan) LOFT_MATHS_TEST(isinf) LOFT_MATHS_TEST(isfinite) LOFT_MATHS_TEST(signbit)

#undef LOFT_MATHS_TEST
#undef LOFT_MATHS_2
#undef LOFT_MATHS_1

template <class T, int N>
vec<T, N> rsqrt(const vec<T, N>& v) {
  return 1 / sqrt(v);
}
// clang-format on

}  // namespace loft
