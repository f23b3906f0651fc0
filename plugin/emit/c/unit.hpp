// What the parts of the C-family printer share: the names in scope, and what the head of the file must define
// because the kernels printed so far use it.
#pragma once

#include <set>
#include <string>

#include "emit/c/dialect.hpp"
#include "emit/c/negations.hpp"
#include "emit/emit.hpp"
#include "emit/names.hpp"
#include "emit/text.hpp"

namespace loft::emit::c {

struct Unit {
  Unit(plan::Target target, const Style& chosen)
      : dialect(dialect_of(target)), style(chosen), names(target), helpers(chosen.indent) {}

  bool is(plan::Target target) const { return dialect.target == target; }
  /// In C, `Index` always has 64 bits.
  ir::Scalar actual(ir::Scalar type) const {
    return type == ir::Scalar::Index && is(plan::Target::C) ? ir::Scalar::I64 : type;
  }
  /// Spells a type, and defines it if the target has not.
  std::string type(ir::Type type);
  /// `__global ` or the like, for a pointer into this array.
  std::string space_of(const ir::Array& array) const;
  /// Adds a definition to the head of the file, unless one of this name is there.
  void define(const std::string& name, std::string_view text);
  /// Defines a function and returns its name.
  std::string helper(const std::string& result, const std::string& name, const std::string& parameters,
                     std::string_view body);

  const Dialect& dialect;
  const Style& style;
  Names names;
  Writer helpers;
  Negations negations;  // of the GPU code that is being printed
  std::set<std::string> defined, extensions;
  bool narrow = false;      // LOFT_NARROW is defined
  bool loop_hints = false;  // a pragma asks for something that the compiler may decline
};

}  // namespace loft::emit::c
