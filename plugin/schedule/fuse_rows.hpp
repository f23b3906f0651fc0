// Makes one axis of several inner loops that work on the same row, element by element:
//
//   for j: c[i][j] = 0
//   for k: for j: c[i][j] += a[i][k] * b[k][j]
#pragma once

#include <optional>

#include "schedule/domain.hpp"

namespace loft::schedule {

/// Nothing unless the body has two or more such loops. Each may stand inside a serial loop.
std::optional<Domain> fuse_rows(const Domain& domain);

}  // namespace loft::schedule
