// Short vectors with the layout and the names of OpenCL's, for host code and parallel loops alike.
//
//   loft::float4 v{1, 2};                  // 1, 2, 0, 0
//   v = loft::max(v * 2, 3) + loft::load<4>(p);
//   loft::char8::at(bytes).s7 = 1;         // in place
//   std::cout << v.lo();                   // Float2{ 3, 4 }
//
// Nothing here needs the translator or libloft.
#pragma once

#include <charconv>
#include <cstdint>
#include <iosfwd>
#include <string>

#include "detail/vec_functions.hpp"

namespace loft {

using uchar = std::uint8_t;
using ushort = std::uint16_t;
using uint = std::uint32_t;
using ulong = std::uint64_t;

#define LOFT_VECTOR_NAMES(name, T) \
  using name##1 = vec<T, 1>;       \
  using name##2 = vec<T, 2>;       \
  using name##3 = vec<T, 3>;       \
  using name##4 = vec<T, 4>;       \
  using name##8 = vec<T, 8>;       \
  using name##16 = vec<T, 16>;
LOFT_VECTOR_NAMES(char, std::int8_t)
LOFT_VECTOR_NAMES(uchar, uchar)
LOFT_VECTOR_NAMES(short, std::int16_t)
LOFT_VECTOR_NAMES(ushort, ushort)
LOFT_VECTOR_NAMES(int, std::int32_t)
LOFT_VECTOR_NAMES(uint, uint)
LOFT_VECTOR_NAMES(long, std::int64_t)
LOFT_VECTOR_NAMES(ulong, ulong)
LOFT_VECTOR_NAMES(half, half)
LOFT_VECTOR_NAMES(float, float)
LOFT_VECTOR_NAMES(double, double)
#undef LOFT_VECTOR_NAMES

namespace detail {

template <class T>
constexpr const char* printed_lane_type() {
  constexpr const char* names[3][4] = {
      {"Char", "Short", "Int", "Long"}, {"Uchar", "Ushort", "Uint", "Ulong"}, {"", "Half", "Float", "Double"}};
  constexpr int family = is_real<T> ? 2 : std::is_unsigned_v<canonical_lane<T>>;
  return names[family][__builtin_ctz(sizeof(T))];
}

}  // namespace detail

/// `Char8{ 1, 2, 3, 4, 5, 6, 7, 8 }`. A real lane has the fewest digits that read back exactly (a half, as a float).
template <class T, int N>
std::string to_string(const vec<T, N>& v) {
  using Printed = std::conditional_t<std::is_same_v<T, half>, float, detail::canonical_lane<T>>;
  std::string text = detail::printed_lane_type<T>() + std::to_string(N);
  for (int i = 0; i < N; ++i) {
    char digits[32];
    text += i == 0 ? "{ " : ", ";
    text.append(digits, std::to_chars(digits, digits + sizeof digits, static_cast<Printed>(v[i])).ptr);
  }
  return text + " }";
}

template <class Char, class Traits, class T, int N>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out, const vec<T, N>& v) {
  return out << to_string(v).c_str();
}

}  // namespace loft
