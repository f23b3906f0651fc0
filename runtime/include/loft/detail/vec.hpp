// The vector class, and `lanewise`, from which its operators and functions are made. `lanewise` expands a pack
// where a loop would do, because straight-line code is what compilers turn into SIMD at -O2.
#pragma once

#include <type_traits>
#include <utility>

#include "lanes.hpp"

namespace loft {

template <class T, int N>
struct vec;

namespace detail {

/// `v = {1}` sets one lane. Going through this type refuses `v = 1`, which looks as if it sets them all.
template <class T>
struct first_lane {
  template <class S, class = std::enable_if_t<is_number<S>>>
  constexpr first_lane(S given) : value(static_cast<T>(given)) {}
  T value;
};

// A struct of up to 16 bytes of integers is passed in general registers, and Clang then takes its lanes apart with
// shifts. Going through a built-in vector type keeps them in SIMD registers. Kernels have no use for this.
template <class V>
inline constexpr bool needs_builtin_vector =
#if defined(__clang__) && !defined(__LOFT__)
    std::is_integral_v<typename V::value_type> && sizeof(V) <= 16;
#else
    false;
#endif

template <class V>
using builtin_vector [[gnu::vector_size(sizeof(V))]] = typename V::value_type;

template <int I, class V>
[[gnu::always_inline]] constexpr typename V::value_type lane(const V& v) {
  if constexpr (needs_builtin_vector<V>) {
    if (!__builtin_is_constant_evaluated()) return __builtin_bit_cast(builtin_vector<V>, v)[I];
  }
  return v.s[I];
}

template <class V, class... Lanes>
[[gnu::always_inline]] constexpr V from_lanes(Lanes... given) {
  if constexpr (needs_builtin_vector<V>) {
    if (!__builtin_is_constant_evaluated()) {
      return __builtin_bit_cast(V, builtin_vector<V>{static_cast<typename V::value_type>(given)...});
    }
  }
  return V(given...);
}

template <int I, class F, class... Vectors>
[[gnu::always_inline]] constexpr auto apply_to_lane(F f, const Vectors&... vectors) {
  return f(lane<I>(vectors)...);
}

template <class Result, int... I, class F, class... Vectors>
[[gnu::always_inline]] constexpr Result apply_to_lanes(std::integer_sequence<int, I...>, F f,
                                                       const Vectors&... vectors) {
  return from_lanes<Result>(apply_to_lane<I>(f, vectors...)...);
}

/// The vector whose lane i is `f(vectors[i]...)`.
template <class Result, class F, class... Vectors>
[[gnu::always_inline]] constexpr Result lanewise(F f, const Vectors&... vectors) {
  return apply_to_lanes<Result>(std::make_integer_sequence<int, Result::size()>{}, f, vectors...);
}

/// The lanes `p[First]`, `p[First + Step]`, ...
template <class Result, int First, int Step, class T, int... I>
[[gnu::always_inline]] constexpr Result gather(const T* p, std::integer_sequence<int, I...>) {
  return from_lanes<Result>(p[First + Step * I]...);
}

}  // namespace detail

template <class T, int N>
struct [[gnu::may_alias]] vec : detail::lanes<T, N> {
  static_assert(detail::is_number<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8,
                "a lane of loft::vec is an integer, half, float or double");

  using value_type = T;
  static constexpr int size() { return N; }

  // Lanes not given are zero.
  constexpr vec() : detail::lanes<T, N>{} {}
  constexpr vec(detail::first_lane<T> first) : detail::lanes<T, N>{{{first.value}}} {}
  template <class... S,
            class = std::enable_if_t<(sizeof...(S) > 1 && sizeof...(S) <= N) && (detail::is_number<S> && ...)>>
  [[gnu::always_inline]] constexpr vec(S... given) : detail::lanes<T, N>{{{static_cast<T>(given)...}}} {}

  /// Between two spellings of one lane type, such as char and std::int8_t.
  template <class U, class = std::enable_if_t<detail::same_lane<U, T>()>>
  constexpr vec(const vec<U, N>& other) : vec(detail::gather<vec, 0, 1>(other.s, indices<N>{})) {}

  [[gnu::always_inline]] static constexpr vec splat(T value) { return detail::gather<vec, 0, 0>(&value, indices<N>{}); }

  /// The vector that lies at `p`, which must have this type's alignment.
  template <class Memory>
  static auto& at(Memory* p) {
    static_assert(detail::holds_lanes<Memory, T>(), "the memory must hold this vector's lane type, or bytes");
    return *reinterpret_cast<std::conditional_t<std::is_const_v<Memory>, const vec, vec>*>(p);
  }

  constexpr T& operator[](std::ptrdiff_t i) { return this->s[i]; }
  constexpr const T& operator[](std::ptrdiff_t i) const { return this->s[i]; }

  // Halves. As in OpenCL, three lanes split as four do.
  constexpr auto lo() const { return half_from<0, 1>(); }
  constexpr auto hi() const { return half_from<(N + 1) / 2, 1>(); }
  constexpr auto even() const { return half_from<0, 2>(); }
  constexpr auto odd() const { return half_from<1, 2>(); }

  /// `v.swizzle<2, 1, 0>()` is OpenCL's `v.zyx`.
  template <int... I>
  constexpr vec<T, sizeof...(I)> swizzle() const {
    static_assert(((I >= 0 && I < N) && ...), "the vector has no such lane");
    return vec<T, sizeof...(I)>(this->s[I]...);
  }

 private:
  template <int Count>
  using indices = std::make_integer_sequence<int, Count>;

  template <int First, int Step>
  constexpr auto half_from() const {
    static_assert(N > 1, "a vector of one lane has no halves");
    return detail::gather<vec<T, (N + 1) / 2>, First, Step>(this->s, indices<(N + 1) / 2>{});
  }
};

/// Reads N lanes from memory that has only the alignment of one.
template <int N, class T>
[[gnu::always_inline]] constexpr vec<detail::canonical_lane<T>, N> load(const T* p) {
  return detail::gather<vec<detail::canonical_lane<T>, N>, 0, 1>(p, std::make_integer_sequence<int, N>{});
}

/// Writes exactly N lanes to memory that has only the alignment of one.
template <class T, int N, class Memory>
[[gnu::always_inline]] constexpr void store(const vec<T, N>& v, Memory* p) {
  static_assert(detail::same_lane<Memory, T>(), "the memory must hold this vector's lane type: use loft::convert");
  const vec<T, N> copy = v;  // `p` may point into `v`
  for (int i = 0; i < N; ++i) p[i] = static_cast<Memory>(copy.s[i]);
}

}  // namespace loft
