// The body of a kernel or function in the C family.
#pragma once

#include <string>
#include <vector>

#include "emit/c/unit.hpp"
#include "emit/usage.hpp"

namespace loft::emit::c {

/// A parameter, and the macro that may fix its value.
struct Fixable {
  ir::Var var;
  std::string macro;
};

/// Prints into the current scope of the unit's names.
void print_body(Unit& unit, Writer& out, const ir::Block& body, const Usage& usage,
                const std::vector<Fixable>& fixable = {});

}  // namespace loft::emit::c
