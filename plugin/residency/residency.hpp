// Keeps arrays on the device between parallel loops, by instrumenting the host code around them.
//
//   for (int t = 0; t < steps; ++t) {
//     [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] *= 2;
//     a[0] += 1;  // acquires one element
//     log(a);     // no definition in sight: makes everything current first
//   }
//
// The parallel loops themselves are left alone: a launch makes current whatever it reads.
#pragma once

#include <clang/AST/ASTContext.h>

namespace loft::glue {
class Edits;
}

namespace loft::residency {

struct Settings {
  bool remarks = false;  // name each line that may cost a transfer
};

/// Instruments the whole translation unit. Returns whether the edited text needs <loft/residency.hpp>, which
/// must then come before all of it. Makes no edit inside a parallel loop's statement, its attributes included.
bool instrument(clang::ASTContext& context, glue::Edits& edits, const Settings& settings);

}  // namespace loft::residency
