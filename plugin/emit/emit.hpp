// Prints scheduled kernels. Printers spell; they decide nothing.
#pragma once

#include <span>
#include <string>

#include "ir/nest.hpp"

namespace loft::emit {

struct Style {
  int indent = 2;
  bool openmp = true;
  bool comments = true;  // each loop's source line and schedule
  bool embedded = true;  // for the runtime: with fixing macros, and without subroutines for Fortran programs to call
  int fortran_line_length = 132;
  int fortran_lower_bound = 1;
};

struct Piece {
  const ir::Nest* nest;
  const ir::Variant* variant;
};

/// Rewrites a variant whose only target is Fortran into what its printer can spell. It may add parameters, so it
/// comes before the plan is made.
void lower_for_fortran(ir::Variant& variant);

/// A source file that compiles alone. `unit` names the Fortran module.
std::string print(plan::Target target, const std::string& unit, std::span<const Piece> pieces, const Style& style);

/// The macro that may fix an integer parameter at a value, or empty if the printers honour none for it.
std::string fixing_macro(const ir::Var& value);

}  // namespace loft::emit
