// Lowered expressions in Fortran. Brackets keep the IR's order of operations, and a conversion is printed only where
// mixing kinds would not widen an integer by itself.
#pragma once

#include <string>

#include "emit/fortran/unit.hpp"

namespace loft::emit::fortran {

/// For where any integer kind that holds the value will do.
std::string text_of(Unit& unit, const ir::Expr& expr);
/// With exactly the IR's kind.
std::string exact_text_of(Unit& unit, const ir::Expr& expr);
/// `expr + offset`, with a literal in `expr` folded in.
std::string offset_text_of(Unit& unit, const ir::Expr& expr, std::int64_t offset);
/// `a(i + 1)`, or the section that a vector covers.
std::string element_of(Unit& unit, const ir::ArrayRef& array, const ir::Expr& index, int lanes = 1);
/// A literal that reads back bit for bit. Unless `exact`, an integer may be of the default kind.
std::string literal_text(ir::Scalar type, std::uint64_t bits, bool exact);

}  // namespace loft::emit::fortran
