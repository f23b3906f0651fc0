// The standard C descriptor (CFI_cdesc_t) of a Fortran array, as gfortran or flang passes it to a bind(C) procedure.
// One that Fortran made has room for only `rank` dimensions, so nothing here touches the others.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <iosfwd>
#include <string>

#include "../error.hpp"
#include "fortran_types.hpp"

namespace loft {
namespace detail {

[[noreturn]] inline void fail(const std::string& message) {
#ifdef __cpp_exceptions
  throw error(message);
#else
  std::fprintf(stderr, "loft: %s\n", message.c_str());
  std::abort();
#endif
}

[[noreturn]] inline void fail_dim(int dim, int rank) {
  fail("dim " + std::to_string(dim) + " is outside 1 to " + std::to_string(rank) + ", the rank of the array");
}

/// The index, from 0, of Fortran's `dim`.
inline int dim_index(int dim, int rank) {
  if (dim < 1 || dim > rank) fail_dim(dim, rank);
  return dim - 1;
}

/// Whether a descriptor or a view has its elements in order, with no gaps.
template <class Array>
bool is_contiguous(const Array& array, int rank, std::size_t element_bytes) {
  if (array.size() == 0) return true;
  auto dense = static_cast<std::ptrdiff_t>(element_bytes);
  for (int d = 1; d <= rank; ++d) {
    if (array.extent(d) > 1 && array.stride_bytes(d) != dense) return false;
    dense *= array.extent(d);
  }
  return true;
}

}  // namespace detail

template <class T, int Rank>
class array_view;

struct descriptor {
  static constexpr int max_rank = 15;

  struct dimension {
    std::ptrdiff_t lower_bound, extent, sm;
  };

  // The standard's members, as the compiler left them. The functions below even out the compilers' differences.
  void* base_addr = nullptr;
  std::size_t elem_len = 0;
  int version = 0;
  unsigned char rank = 0;
  detail::type_bytes type_and_attribute;
  dimension dim[max_rank] = {};

  /// A disassociated pointer, or an unallocated array, of T.
  template <class T>
  static descriptor create(int array_rank, fortran_compiler compiler = fortran_compiler::gfortran,
                           array_attribute attribute = array_attribute::pointer) {
    check_rank(array_rank);
    descriptor result;
    result.elem_len = sizeof(T);
    result.version = static_cast<int>(compiler);
    result.rank = static_cast<unsigned char>(array_rank);
    result.type_and_attribute = {compiler, detail::fortran_type_of<std::remove_cv_t<T>>(), attribute};
    return result;
  }

  descriptor() = default;
  descriptor(const descriptor& other) { *this = other; }
  descriptor& operator=(const descriptor& other) {
    if (this == &other) return *this;
    base_addr = other.base_addr;
    elem_len = other.elem_len;
    version = other.version;
    rank = other.rank;
    type_and_attribute = other.type_and_attribute;
    for (int d = 0; d < rank && d < max_rank; ++d) dim[d] = other.dim[d];
    return *this;
  }

  fortran_compiler compiler() const {
    const auto result = static_cast<fortran_compiler>(version);
    if (result != fortran_compiler::gfortran && result != fortran_compiler::flang) {
      detail::fail("unknown descriptor version " + std::to_string(version) +
                   ": gfortran's is 1 and flang's 20240719. Is the interface bind(C), with an assumed-shape, pointer "
                   "or allocatable argument?");
    }
    return result;
  }

  array_attribute attribute() const {
    if (!type_and_attribute.has_attribute(compiler())) detail::fail("the descriptor has an unknown attribute");
    return type_and_attribute.attribute(compiler());
  }

  void* base_address() const { return base_addr; }

  /// False for an unallocated array or a disassociated pointer, whose bounds mean nothing.
  bool has_data() const {
    if (base_addr != nullptr) return true;
    if (attribute() != array_attribute::other) return false;
    for (int d = 0; d < rank && d < max_rank; ++d) {
      if (dim[d].extent <= 0) return true;  // an empty array needs no address
    }
    return false;
  }

  /// Throws unless this is a well-formed descriptor of an array that exists and has a known size.
  void validate() const {
    const array_attribute kind = attribute();
    check_rank(rank);
    if (!has_data()) {
      detail::fail(kind == array_attribute::allocatable ? "the array is unallocated"
                   : kind == array_attribute::pointer   ? "the array pointer is not associated"
                                                        : "the array has a null address");
    }
    // gfortran marks some empty sections in the same way, so there the array counts as empty.
    if (compiler() == fortran_compiler::flang && rank > 0 && dim[rank - 1].extent == -1) {
      detail::fail("the array is assumed-size, so its last extent is unknown");
    }
  }

  // `which` counts from 1. The results are those of lbound, ubound and size in a Fortran callee.
  std::ptrdiff_t lower_bound(int which) const {
    return extent(which) == 0 || attribute() == array_attribute::other ? 1 : checked(which).lower_bound;
  }
  std::ptrdiff_t upper_bound(int which) const { return lower_bound(which) + extent(which) - 1; }
  std::ptrdiff_t extent(int which) const { return checked(which).extent < 0 ? 0 : checked(which).extent; }
  std::ptrdiff_t stride_bytes(int which) const { return checked(which).sm; }

  std::ptrdiff_t size() const {
    validate();
    std::ptrdiff_t count = 1;
    for (int d = 1; d <= rank; ++d) count *= extent(d);
    return count;
  }

  bool is_contiguous() const { return detail::is_contiguous(*this, rank, elem_len); }

  /// Whether the elements may be read as T.
  template <class T>
  bool holds() const {
    return elem_len == sizeof(T) && detail::may_view(detail::fortran_type_of<std::remove_cv_t<T>>(), type());
  }

  /// Throws unless this describes elements of T in `wanted_rank` dimensions.
  template <class T>
  void expect(int wanted_rank) const {
    const detail::fortran_type actual = type();
    if (rank != wanted_rank) {
      detail::fail("wrong rank: the array has rank " + std::to_string(rank) + ", not " + std::to_string(wanted_rank));
    }
    if (!holds<T>()) {
      detail::fail("wrong element type: the array holds " + sized(actual, elem_len) + ", not " +
                   sized(detail::fortran_type_of<std::remove_cv_t<T>>(), sizeof(T)));
    }
  }

  /// Fortran's `pointer => target`.
  template <class T, int Rank>
  void point_at(const array_view<T, Rank>& target) {
    expect<T>(Rank);
    refuse_allocatable();
    describe(target);
  }

  /// Moves to other memory, with the same bounds and strides.
  void point_at(void* address) {
    validate();
    refuse_allocatable();
    base_addr = address;
  }

  void nullify() {
    refuse_allocatable();
    base_addr = nullptr;
  }

  /// Whether both describe the same elements with the same bounds, whichever compilers made them.
  friend bool operator==(const descriptor& a, const descriptor& b) {
    if (a.base_addr != b.base_addr || a.rank != b.rank || a.elem_len != b.elem_len) return false;
    if (!(a.type() == b.type()) || a.has_data() != b.has_data()) return false;
    for (int d = 1; d <= a.rank && a.has_data(); ++d) {
      if (a.lower_bound(d) != b.lower_bound(d) || a.extent(d) != b.extent(d)) return false;
      if (a.extent(d) > 1 && a.stride_bytes(d) != b.stride_bytes(d)) return false;
    }
    return true;
  }
  friend bool operator!=(const descriptor& a, const descriptor& b) { return !(a == b); }

  friend std::string to_string(const descriptor& array);

 private:
  template <class T, int Rank>
  friend class array_view;

  static void check_rank(int given) {
    if (given < 0 || given > max_rank) detail::fail("wrong rank: " + std::to_string(given) + " is outside 0 to 15");
  }

  static std::string sized(detail::fortran_type type, std::size_t bytes) {
    return detail::to_string(type) + " of " + std::to_string(bytes) + " bytes";
  }

  detail::fortran_type type() const { return type_and_attribute.type(compiler(), elem_len); }

  const dimension& checked(int which) const {
    validate();
    return dim[detail::dim_index(which, rank)];
  }

  void refuse_allocatable() const {
    if (attribute() == array_attribute::allocatable) {
      detail::fail("an allocatable array owns its memory, so it cannot be pointed elsewhere or nullified");
    }
  }

  template <class T, int Rank>
  void describe(const array_view<T, Rank>& view) {
    const bool has_bounds = attribute() != array_attribute::other;  // the standard has the others start at 0
    base_addr = const_cast<std::remove_cv_t<T>*>(view.base_address());
    for (int d = 1; d <= Rank; ++d) {
      dim[d - 1] = {has_bounds ? view.lower_bound(d) : 0, view.extent(d), view.stride_bytes(d)};
    }
  }
};

/// `real(8), pointer (0:9, 1:4) at 0x5581e0, strides (8, 80) bytes`
inline std::string to_string(const descriptor& array) {
  constexpr const char* attributes[] = {", pointer", ", allocatable", ""};
  const std::string type = detail::to_string(array.type()) + attributes[static_cast<int>(array.attribute())];
  if (!array.has_data()) return type + " of rank " + std::to_string(array.rank) + ", null";
  std::string bounds;
  std::string strides;
  for (int d = 1; d <= array.rank; ++d) {
    const char* comma = d == 1 ? "" : ", ";
    bounds += comma + std::to_string(array.lower_bound(d)) + ':' + std::to_string(array.upper_bound(d));
    strides += comma + std::to_string(array.stride_bytes(d));
  }
  char address[32];
  std::snprintf(address, sizeof address, "%p", array.base_addr);
  return type + " (" + bounds + ") at " + address + ", strides (" + strides + ") bytes";
}

template <class Char, class Traits>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out, const descriptor& array) {
  return out << to_string(array).c_str();
}

}  // namespace loft
