// Reaches a static data member whatever its access. Not for users.
//
//   template struct loft_glue::Expose<0, &Grid::spacing>;  // exempt from access checks
//   const void* at = exposed(loft_glue::Member<0>());
#pragma once

#include <loft/detail/site.hpp>

namespace {  // NOLINT: the numbers mean something else in each file
namespace loft_glue {

template <int number>
struct Member {
  friend const void* exposed(Member);
};

template <int number, auto* member>
struct Expose {
  friend const void* exposed(Member<number>) { return ::loft::glue::address(member); }
};

}  // namespace loft_glue
}  // namespace
