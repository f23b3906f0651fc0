// gfortran and flang agree on where a descriptor keeps its address, rank and dimensions, but not on the three bytes
// that give the element type and the attribute. <ISO_Fortran_binding.h> knows one of the two, chosen by the C++
// compiler. This file reads and writes both.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

namespace loft {

/// The values are those of a descriptor's `version`.
enum class fortran_compiler { gfortran = 1, flang = 20240719 };

/// `other` is any array that is neither of the first two, such as an assumed-shape dummy argument.
enum class array_attribute { pointer, allocatable, other };

namespace detail {

/// Up to `c_pointer`, the values are gfortran's.
enum class type_category { integer = 1, logical, real, complex, character, derived, c_pointer, unknown };

struct fortran_type {
  type_category category;
  int kind;  // zero where the category has no kinds

  friend bool operator==(fortran_type a, fortran_type b) { return a.category == b.category && a.kind == b.kind; }
};

inline std::string to_string(fortran_type type) {
  constexpr const char* names[] = {"integer",   "logical",      "real",        "complex",
                                   "character", "derived type", "type(c_ptr)", "unknown type"};
  const std::string name = names[static_cast<int>(type.category) - 1];
  return type.kind == 0 ? name : name + '(' + std::to_string(type.kind) + ')';
}

template <class T, class = void>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<T, std::void_t<typename T::value_type, decltype(std::declval<T>().imag())>> = true;

/// The Fortran type that is interoperable with T.
template <class T>
constexpr fortran_type fortran_type_of() {
  constexpr int bytes = sizeof(T);
  if constexpr (std::is_same_v<T, bool>) {
    return {type_category::logical, bytes};
  } else if constexpr (std::is_same_v<T, char> || std::is_same_v<T, char16_t> || std::is_same_v<T, char32_t>) {
    return {type_category::character, bytes};
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return {type_category::integer, bytes};
  } else if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, _Float16>) {
    return {type_category::real, std::numeric_limits<T>::digits == 64 ? 10 : bytes};
  } else if constexpr (is_complex<T>) {
    return {type_category::complex, fortran_type_of<typename T::value_type>().kind};
  } else {
    return {std::is_pointer_v<T> ? type_category::c_pointer : type_category::derived, 0};
  }
}

/// Whether a C++ type that stands for `wanted` may view elements of type `actual` that have its size.
inline bool may_view(fortran_type wanted, fortran_type actual) {
  using C = type_category;
  if (wanted == actual) return true;
  switch (wanted.category) {
    case C::integer: return actual.category == C::logical;  // C++ has no bool of four bytes
    case C::character: return actual.category == C::integer && actual.kind == 1;
    case C::c_pointer: return actual.category == C::derived;
    case C::derived: return actual.category >= C::character;  // strings, and what the compiler has no code for
    default: return false;
  }
}

struct flang_code {
  int code;
  fortran_type type;
};

// flang passes its logicals under the codes of int_least16_t and the like.
inline constexpr flang_code flang_codes[] = {
    {7, {type_category::integer, 1}},    {8, {type_category::integer, 2}},    {9, {type_category::integer, 4}},
    {10, {type_category::integer, 8}},   {11, {type_category::integer, 16}},  {39, {type_category::logical, 1}},
    {13, {type_category::logical, 2}},   {14, {type_category::logical, 4}},   {15, {type_category::logical, 8}},
    {25, {type_category::real, 2}},      {26, {type_category::real, 3}},      {27, {type_category::real, 4}},
    {28, {type_category::real, 8}},      {29, {type_category::real, 10}},     {31, {type_category::real, 16}},
    {32, {type_category::complex, 2}},   {33, {type_category::complex, 3}},   {34, {type_category::complex, 4}},
    {35, {type_category::complex, 8}},   {36, {type_category::complex, 10}},  {38, {type_category::complex, 16}},
    {40, {type_category::character, 1}}, {43, {type_category::character, 2}}, {44, {type_category::character, 4}},
    {41, {type_category::c_pointer, 0}}, {42, {type_category::derived, 0}},
};

/// The three bytes after a descriptor's rank: gfortran's attribute, category and kind, or flang's type, attribute
/// and private flags.
class type_bytes {
 public:
  type_bytes() = default;

  type_bytes(fortran_compiler compiler, fortran_type type, array_attribute attribute) {
    const int index = static_cast<int>(attribute);
    if (compiler == fortran_compiler::gfortran) {
      *this = type_bytes(index, static_cast<int>(type.category), type.kind);
      return;
    }
    int code = -1;
    for (const flang_code& entry : flang_codes) {
      if (entry.type == type) code = entry.code;
    }
    *this = type_bytes(code, (index + 1) % 3, 0);
  }

  bool has_attribute(fortran_compiler compiler) const { return attribute_code(compiler) < 3; }

  array_attribute attribute(fortran_compiler compiler) const {
    const int code = attribute_code(compiler);
    return static_cast<array_attribute>(compiler == fortran_compiler::gfortran ? code : (code + 2) % 3);
  }

  fortran_type type(fortran_compiler compiler, std::size_t element_bytes) const {
    if (compiler == fortran_compiler::flang) return flang_type(static_cast<int>(element_bytes));
    if (bytes_[1] < 1 || bytes_[1] >= static_cast<int>(type_category::unknown)) return {type_category::unknown, 0};
    return {static_cast<type_category>(bytes_[1]), bytes_[2]};
  }

 private:
  using byte = unsigned char;
  type_bytes(int a, int b, int c) : bytes_{static_cast<byte>(a), static_cast<byte>(b), static_cast<byte>(c)} {}

  int attribute_code(fortran_compiler compiler) const { return bytes_[compiler == fortran_compiler::flang]; }

  fortran_type flang_type(int element_bytes) const {
    const int code = bytes_[0];
    for (const flang_code& entry : flang_codes) {
      if (entry.code == code) return entry.type;
    }
    // The remaining codes name C's own types, and unsigned integers.
    if ((code >= 1 && code <= 24) || (code >= 45 && code <= 49)) return {type_category::integer, element_bytes};
    if (code == 30) return fortran_type_of<long double>();
    if (code == 37) return {type_category::complex, fortran_type_of<long double>().kind};
    return {type_category::unknown, 0};
  }

  byte bytes_[3] = {};
};

}  // namespace detail
}  // namespace loft
