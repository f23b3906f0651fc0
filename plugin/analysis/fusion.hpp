// Joins adjacent parallel loops, so that an array which they share crosses the memory bus once.
//
//   for i: r[i] -= alpha * q[i];        for i: { r[i] -= alpha * q[i];
//   for i: norm += r[i] * r[i];                  norm += r[i] * r[i]; }
//
// The attributes say nothing about the joined loop, so the launch must prove it independent. Where it cannot, or the
// bounds differ, the loops run one by one.
#pragma once

#include <optional>
#include <vector>

#include "ir/nest.hpp"

namespace loft::analysis {

struct Fused {
  ir::Nest nest;       // prepared; it has no iterations unless the bounds agree
  ir::Expr condition;  // host: it gives the result of the separate loops
};

/// `nests` are in source order, share their buffers and host variables, and are not prepared. Nothing if fusing them
/// is likely to be wrong or to gain nothing.
std::optional<Fused> fuse(std::vector<ir::Nest> nests);

}  // namespace loft::analysis
