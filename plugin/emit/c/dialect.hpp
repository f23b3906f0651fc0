// How CUDA, OpenCL C and C differ in spelling. In patterns, `$0`, `$1` and `$2` are operands, `$T` is a type and
// `$x` or `$n` an axis.
#pragma once

#include <string_view>

#include "plan/plan.hpp"

namespace loft::emit::c {

struct Dialect {
  plan::Target target;
  std::string_view title, prologue, epilogue;

  // Declarations. Qualifiers end in a space.
  std::string_view kernel, function, restricted;
  std::string_view global, local, shared_array, aligned;
  std::string_view uniform_table, divergent_table;

  // Literals and functions.
  std::string_view long_suffix, infinity, nan;
  std::string_view float_suffix;  // of the maths functions
  std::string_view pack;
  std::string_view half_to_float, to_half;  // bodies of helpers that take `x`

  // Threads.
  std::string_view thread, group, groups, group_barrier;
  std::string_view barrier_macro;  // the definition that `group_barrier` needs, if any
  std::string_view unroll;
};

const Dialect& dialect_of(plan::Target target);

}  // namespace loft::emit::c
