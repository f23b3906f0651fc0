// Instruments the body of one function, in all its instantiations at once.
//
// It descends through blocks, branches and the loops that launch. Any other statement, a whole host loop included,
// gets one call before it, so that the loop itself compiles as it did.
#pragma once

#include <string>
#include <vector>

#include "glue/edits.hpp"
#include "residency/interpreter.hpp"
#include "residency/residency.hpp"
#include "residency/tables.hpp"

namespace loft::residency {

/// What the bodies of a translation unit share.
struct Unit {
  const Program& program;
  Exposure exposure;
  Tables tables;
  glue::Edits& edits;
  std::vector<Remark> remarks;
  llvm::DenseSet<const clang::Stmt*> resident_loops;  // parallel loops that may leave data on the device
  int guards = 0;
};

void instrument_body(Unit& unit, const Routine& routine);

}  // namespace loft::residency
