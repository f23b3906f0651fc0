// A kernel's signature and what surrounds its body, by the calling convention in plan/plan.hpp.
#pragma once

#include <string>

#include "emit/c/unit.hpp"

namespace loft::emit::c {

/// `restricted` is the keyword or macro for global arrays that nothing else views, or empty.
void print_kernel(Unit& unit, Writer& out, const ir::Kernel& kernel, const ir::Signature& signature,
                  const std::string& restricted);
void print_function(Unit& unit, Writer& out, const ir::Function& function);

}  // namespace loft::emit::c
