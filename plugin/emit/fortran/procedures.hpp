// A kernel is a subroutine over assumed-size arrays, since gfortran multiplies each subscript of an assumed-shape
// array by a stride even if it is contiguous. An entry unpacks the runtime's arguments for it, and a front with
// assumed-shape arrays offers it to Fortran programs.
#pragma once

#include <string>

#include "emit/fortran/unit.hpp"

namespace loft::emit::fortran {

/// The binding labels of `kernel` and `entry` are the IR's name, whatever its length. `front` may be empty for none.
struct KernelNames {
  std::string kernel, entry, front;
};

void print_kernel(Unit& unit, Lines& out, const ir::Kernel& kernel, const ir::Signature& signature,
                  const KernelNames& names, bool disjoint);
void print_function(Unit& unit, Lines& out, const ir::Function& function, const std::string& name);

}  // namespace loft::emit::fortran
