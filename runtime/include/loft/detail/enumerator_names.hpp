// C++ cannot list an enum's enumerators, but g++ and Clang spell a template's arguments in __PRETTY_FUNCTION__: as
// `Cell::wall` where the value has a name, and as `(Cell)8` where it has none. This asks for each single bit.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace loft::detail {

template <class Enum, Enum Value>
constexpr const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

/// The enumerator that ends a signature, or nothing if it ends in a number.
constexpr std::string_view last_enumerator(std::string_view signature) {
  signature.remove_suffix(1);  // the closing bracket
  const std::size_t before = signature.find_last_of(": )");
  const char first = signature[before + 1];
  if (signature[before] == ')' || first == '-' || (first >= '0' && first <= '9')) return {};
  return signature.substr(before + 1);
}

// An enum with no fixed underlying type has no constants beyond its own range. Those bits take this template.
template <class Enum, std::size_t Bit, class = void>
inline constexpr std::string_view bit_name{};

template <class Enum, std::size_t Bit>
using bit_constant =
    std::integral_constant<Enum, static_cast<Enum>(static_cast<std::underlying_type_t<Enum>>(1ULL << Bit))>;

template <class Enum, std::size_t Bit>
inline constexpr std::string_view bit_name<Enum, Bit, std::void_t<bit_constant<Enum, Bit>>> =
    last_enumerator(signature_with<Enum, bit_constant<Enum, Bit>::value>());

/// For each bit, the name of the enumerator with that bit alone, or nothing.
template <class Enum, std::size_t... Bits>
constexpr std::array<std::string_view, sizeof...(Bits)> bit_names(std::index_sequence<Bits...>) {
  return {bit_name<Enum, Bits>...};
}

}  // namespace loft::detail
