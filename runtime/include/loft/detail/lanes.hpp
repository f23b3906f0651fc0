// What a vector is made of: the types that a lane may have, and storage that gives each lane its several names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace loft {

using half = _Float16;

namespace detail {

template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T> || std::is_same_v<T, half>;
template <class T>
inline constexpr bool is_number = std::is_integral_v<T> || is_real<T>;

template <std::size_t Bytes>
using signed_integer = std::conditional_t<
    Bytes == 1, std::int8_t,
    std::conditional_t<Bytes == 2, std::int16_t, std::conditional_t<Bytes == 4, std::int32_t, std::int64_t>>>;

/// The lane type that the OpenCL names use for T: std::int8_t for char, std::int64_t for long long.
template <class T, class Signed = signed_integer<sizeof(T)>>
using canonical_lane = std::conditional_t<
    std::is_integral_v<T>,
    std::conditional_t<std::is_signed_v<T> || std::is_same_v<T, char>, Signed, std::make_unsigned_t<Signed>>, T>;

template <class A, class B>
constexpr bool same_lane() {
  return std::is_same_v<canonical_lane<std::remove_cv_t<A>>, canonical_lane<std::remove_cv_t<B>>>;
}

/// Whether a pointer to `Memory` may be read as lanes of T: it is to such lanes, or to raw bytes.
template <class Memory, class T>
constexpr bool holds_lanes() {
  if constexpr (std::is_void_v<Memory>) {
    return true;
  } else {
    return sizeof(Memory) == 1 || same_lane<Memory, T>();
  }
}

template <class T, int N>
struct lanes;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists of names
#define LOFT_LIST(...) __VA_ARGS__
#define LOFT_LANES(N, stored, letters, numbers)                       \
  template <class T>                                                  \
  struct alignas(sizeof(T) * stored) [[gnu::may_alias]] lanes<T, N> { \
    __extension__ union {                                             \
      T s[stored];                                                    \
      __extension__ struct {                                          \
        T LOFT_LIST letters;                                          \
      };                                                              \
      __extension__ struct {                                          \
        T LOFT_LIST numbers;                                          \
      };                                                              \
    };                                                                \
  };
// NOLINTEND(bugprone-macro-parentheses)
LOFT_LANES(1, 1, (x), (s0))
LOFT_LANES(2, 2, (x, y), (s0, s1))
LOFT_LANES(3, 4, (x, y, z), (s0, s1, s2))
LOFT_LANES(4, 4, (x, y, z, w), (s0, s1, s2, s3))
LOFT_LANES(8, 8, (x, y, z, w), (s0, s1, s2, s3, s4, s5, s6, s7))
LOFT_LANES(16, 16, (x, y, z, w), (s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sa, sb, sc, sd, se, sf))
#undef LOFT_LANES
#undef LOFT_LIST

}  // namespace detail
}  // namespace loft
