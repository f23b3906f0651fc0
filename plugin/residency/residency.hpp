// Keeps arrays on the device between parallel loops, by instrumenting the host code around them.
//
//   for (int t = 0; t < steps; ++t) {
//     [[loft::parallel]] for (int i = 0; i < n; ++i) a[i] *= 2;
//     a[0] += 1;  // acquires one element
//     log(a);     // no definition in sight: makes everything current first
//   }
//
// `Program` chooses the functions, `Interpreter` finds the effects of each of their statements, and `Body` makes the
// edits. The parallel loops themselves are left alone: a launch makes current whatever it reads.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <clang/AST/ASTContext.h>

namespace loft::glue {
class Edits;
class Keys;
}  // namespace loft::glue

namespace loft::residency {

/// A line that may cost a transfer, and why.
using Remark = std::pair<clang::SourceLocation, std::string>;

/// Instruments the whole translation unit.
std::vector<Remark> instrument(clang::ASTContext& context, glue::Keys& keys, glue::Edits& edits);

}  // namespace loft::residency
