// Reaches a static data member whatever its access. Not for users.
//
//   template struct loft_glue::Expose<0, &Grid::spacing>;  // exempt from access checks
//   Root at = exposed(loft_glue::Member<0>());
#pragma once

#include <loft/detail/site.hpp>

namespace {  // NOLINT: the numbers mean something else in each file
namespace loft_glue {

template <int number>
struct Member {
  friend ::loft::glue::Root exposed(Member);
};

template <int number, auto* member>
struct Expose {
  friend ::loft::glue::Root exposed(Member<number>) { return member; }
};

}  // namespace loft_glue
}  // namespace
