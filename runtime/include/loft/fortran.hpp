// Fortran arrays in C++, sections included, with no copy and whichever of gfortran and flang is on the other side.
//
//   extern "C" void scale(const loft::descriptor* array) {  // real(c_double) :: array(:, :)
//     const loft::array_view<double, 2> a(array);
//     [[loft::parallel]]
//     for (long j = 1; j <= a.extent(2); ++j)
//       for (long i = 1; i <= a.extent(1); ++i) a(i, j) *= 2;
//   }
//
// Nothing here needs the translator or libloft.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "detail/descriptor.hpp"

namespace loft {

/// Elements of T in Rank dimensions, the first varying fastest. Like std::span, it owns nothing.
template <class T, int Rank>
class array_view {
  static_assert(Rank >= 1 && Rank <= descriptor::max_rank, "a Fortran array has rank 1 to 15");

 public:
  using value_type = std::remove_cv_t<T>;
  using indices = std::array<std::ptrdiff_t, Rank>;

  array_view() = default;

  array_view(const descriptor* array) {
    if (array == nullptr) detail::fail("the descriptor is null, as for an absent optional argument");
    array->expect<T>(Rank);
    array->validate();
    base_ = static_cast<T*>(array->base_addr);
    for (int d = 1; d <= Rank; ++d) set(d, array->lower_bound(d), array->extent(d), array->stride_bytes(d));
    compiler_ = array->compiler();
    has_own_bounds_ = array->attribute() != array_attribute::other;
  }

  /// `base` is the address of the element at the lower bounds. Strides may be negative.
  array_view(T* base, const indices& lower_bounds, const indices& extents, const indices& strides_in_bytes)
      : base_(base), has_own_bounds_(lower_bounds != ones()) {
    for (int d = 0; d < Rank; ++d) set(d + 1, lower_bounds[d], extents[d], strides_in_bytes[d]);
    if (base == nullptr && size() != 0) detail::fail("the array has a null address");
  }

  /// Contiguous memory.
  array_view(T* base, const indices& lower_bounds, const indices& extents)
      : array_view(base, lower_bounds, extents, dense_strides(extents)) {}

  /// Contiguous memory, with bounds from 1.
  array_view(T* base, const indices& extents) : array_view(base, ones(), extents) {}

  template <class U, class = std::enable_if_t<std::is_same_v<const U, T>>>
  array_view(const array_view<U, Rank>& other)
      : base_(other.base_), compiler_(other.compiler_), has_own_bounds_(other.has_own_bounds_) {
    for (int d = 0; d < Rank; ++d) {
      lower_[d] = other.lower_[d];
      extent_[d] = other.extent_[d];
      stride_[d] = other.stride_[d];
    }
  }

  T* base_address() const { return base_; }
  static constexpr int rank() { return Rank; }

  // `dim` counts from 1.
  std::ptrdiff_t lower_bound(int dim) const { return lower_[detail::dim_index(dim, Rank)]; }
  std::ptrdiff_t upper_bound(int dim) const { return lower_bound(dim) + extent(dim) - 1; }
  std::ptrdiff_t extent(int dim) const { return extent_[detail::dim_index(dim, Rank)]; }
  std::ptrdiff_t stride_bytes(int dim) const { return stride_[detail::dim_index(dim, Rank)] * unit_bytes; }

  std::ptrdiff_t size() const {
    std::ptrdiff_t count = 1;
    for (int d = 0; d < Rank; ++d) count *= extent_[d];
    return count;
  }

  bool is_contiguous() const { return detail::is_contiguous(*this, Rank, sizeof(T)); }

  /// Subscripts are not checked.
  template <class... Index>
  T& operator()(Index... subscripts) const {
    static_assert(sizeof...(Index) == Rank, "give one subscript for each dimension");
    static_assert((std::is_convertible_v<Index, std::ptrdiff_t> && ...), "subscripts are integers");
    const std::ptrdiff_t units = offset(std::make_integer_sequence<int, Rank>{}, subscripts...);
    if constexpr (unit_bytes == sizeof(T)) {
      return base_[units];
    } else {
      using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
      return *reinterpret_cast<T*>(reinterpret_cast<Byte*>(base_) + units * unit_bytes);
    }
  }

  /// For the compiler whose descriptor this view came from, or else for gfortran.
  descriptor to_descriptor() const { return to_descriptor(compiler_); }

  /// A pointer if the view has bounds of its own, since only a pointer carries them; else an assumed-shape array.
  descriptor to_descriptor(fortran_compiler compiler) const {
    return to_descriptor(compiler, has_own_bounds_ ? array_attribute::pointer : array_attribute::other);
  }

  descriptor to_descriptor(fortran_compiler compiler, array_attribute attribute) const {
    descriptor result = descriptor::create<T>(Rank, compiler, attribute);
    result.describe(*this);
    return result;
  }

  friend bool operator==(const array_view& a, const array_view& b) {
    return a.to_descriptor(a.compiler_, array_attribute::pointer) ==
           b.to_descriptor(b.compiler_, array_attribute::pointer);
  }
  friend bool operator!=(const array_view& a, const array_view& b) { return !(a == b); }

 private:
  template <class, int>
  friend class array_view;

  // Strides are kept in these units: whole elements for scalars. A section such as `particles%velocity` has a
  // stride that is a multiple of the element's alignment, but not always of its size.
  static constexpr std::ptrdiff_t unit_bytes = alignof(T);

  static indices ones() {
    indices result;
    result.fill(1);
    return result;
  }

  static indices dense_strides(const indices& extents) {
    indices result{sizeof(T)};
    for (int d = 1; d < Rank; ++d) result[d] = result[d - 1] * extents[d - 1];
    return result;
  }

  void set(int dim, std::ptrdiff_t lower, std::ptrdiff_t count, std::ptrdiff_t bytes) {
    if (count < 0) detail::fail("the extent of dim " + std::to_string(dim) + " is negative");
    if (count > 1 && bytes % unit_bytes != 0) {
      detail::fail("the stride of dim " + std::to_string(dim) + " is " + std::to_string(bytes) +
                   " bytes, but elements are aligned to " + std::to_string(unit_bytes));
    }
    lower_[dim - 1] = count == 0 ? 1 : lower;
    extent_[dim - 1] = count;
    stride_[dim - 1] = bytes / unit_bytes;
  }

  template <int... D, class... Index>
  std::ptrdiff_t offset(std::integer_sequence<int, D...>, Index... subscripts) const {
    return (... + ((static_cast<std::ptrdiff_t>(subscripts) - lower_[D]) * stride_[D]));
  }

  T* base_ = nullptr;
  std::ptrdiff_t lower_[Rank] = {};
  std::ptrdiff_t extent_[Rank] = {};
  std::ptrdiff_t stride_[Rank] = {};
  fortran_compiler compiler_ = fortran_compiler::gfortran;
  bool has_own_bounds_ = false;
};

template <class T, int Rank>
std::string to_string(const array_view<T, Rank>& view) {
  return to_string(view.to_descriptor());
}

template <class Char, class Traits, class T, int Rank>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out, const array_view<T, Rank>& view) {
  return out << view.to_descriptor();
}

}  // namespace loft
