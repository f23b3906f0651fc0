// A kernel is a subroutine that Fortran programs can call, and an entry that unpacks the runtime's arguments for it.
#pragma once

#include <string>

#include "emit/fortran/unit.hpp"

namespace loft::emit::fortran {

/// The Fortran names of a kernel's two subroutines. Their binding labels are the IR's name, whatever its length.
struct KernelNames {
  std::string kernel, entry;
};

void print_kernel(Unit& unit, Lines& out, const ir::Kernel& kernel, const ir::Signature& signature,
                  const KernelNames& names, bool disjoint);
void print_function(Unit& unit, Lines& out, const ir::Function& function, const std::string& name);

}  // namespace loft::emit::fortran
