// A set of flags that keeps its enum's type and can print itself, with no table of names to maintain.
//
//   enum class Cell : std::uint8_t { wall = 1, inlet = 2, outlet = 4 };
//   loft::bitfield<Cell> cell{Cell::wall, Cell::inlet};
//   loft::to_string(cell);  // ["wall", "inlet"]
//
// It has the size of the enum. All but `names` and printing works in parallel loops.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <type_traits>
#include <vector>

#include "detail/enumerator_names.hpp"

namespace loft {

template <class Enum>
class bitfield {
  static_assert(std::is_enum_v<Enum>, "loft::bitfield takes an enum whose enumerators are bit masks");

 public:
  using enum_type = Enum;
  using integer_type = std::underlying_type_t<Enum>;

  constexpr bitfield() = default;
  constexpr bitfield(Enum flag) : bits_(static_cast<integer_type>(flag)) {}
  template <class... More, class = std::enable_if_t<(std::is_same_v<More, Enum> && ...)>>
  constexpr bitfield(Enum first, Enum second, More... more) : bitfield(((bitfield(first) | second) | ... | more)) {}
  constexpr explicit bitfield(integer_type bits) : bits_(bits) {}

  constexpr integer_type flags() const { return bits_; }
  constexpr void set_flags(integer_type bits) { bits_ = bits; }

  /// To any integer type. To bool, as in `if (cell & Cell::wall)`, it says whether any bit is set.
  template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
  constexpr explicit operator Integer() const {
    return static_cast<Integer>(bits_);
  }

  /// Whether all the bits of `other` are set.
  constexpr bool includes(bitfield other) const { return (bits_ & other.bits_) == other.bits_; }

  /// A name for each set bit, lowest first. A bit with no enumerator of its own is given in hexadecimal.
  std::vector<std::string> names() const {
    static constexpr auto known = detail::bit_names<Enum>(std::make_index_sequence<8 * sizeof(Enum)>{});
    std::vector<std::string> result;
    for (std::size_t bit = 0; bit < known.size(); ++bit) {
      if ((static_cast<unsigned long long>(bits_) >> bit & 1) == 0) continue;
      if (known[bit].empty()) {
        result.push_back("0x" + std::to_string(1 << bit % 4) + std::string(bit / 4, '0'));
      } else {
        result.emplace_back(known[bit]);
      }
    }
    return result;
  }

  friend constexpr bitfield operator&(bitfield a, bitfield b) { return from(a.bits_ & b.bits_); }
  friend constexpr bitfield operator|(bitfield a, bitfield b) { return from(a.bits_ | b.bits_); }
  friend constexpr bitfield operator^(bitfield a, bitfield b) { return from(a.bits_ ^ b.bits_); }
  friend constexpr bitfield operator~(bitfield a) { return from(~a.bits_); }
  friend constexpr bool operator==(bitfield a, bitfield b) { return a.bits_ == b.bits_; }
  friend constexpr bool operator!=(bitfield a, bitfield b) { return a.bits_ != b.bits_; }
  constexpr bitfield& operator&=(bitfield other) { return *this = *this & other; }
  constexpr bitfield& operator|=(bitfield other) { return *this = *this | other; }
  constexpr bitfield& operator^=(bitfield other) { return *this = *this ^ other; }

 private:
  template <class Promoted>
  static constexpr bitfield from(Promoted bits) {
    return bitfield(static_cast<integer_type>(bits));
  }

  integer_type bits_ = 0;
};

/// `["wall", "inlet"]`, or `[]`.
template <class Enum>
std::string to_string(bitfield<Enum> flags) {
  std::string list;
  for (const std::string& name : flags.names()) list += (list.empty() ? "\"" : ", \"") + name + '"';
  return '[' + list + ']';
}

template <class Char, class Traits, class Enum>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out, bitfield<Enum> flags) {
  return out << to_string(flags).c_str();
}

}  // namespace loft
