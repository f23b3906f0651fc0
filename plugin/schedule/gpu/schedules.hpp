// The ways to run a domain on a GPU, one a file. gpu/schedule.cpp decides which to offer, and in what order.
//
// Each variant's condition includes the domain's. Those that return an optional apply only to some domains, and add
// the condition under which they are the better choice.
#pragma once

#include <optional>
#include <vector>

#include "schedule/domain.hpp"

namespace loft::schedule::gpu {

/// A thread for each point, or for a few rows of points. It takes any domain that is not ordered.
ir::Variant grid(const Domain& domain);
/// A thread for each point and nothing more, which keeps the text short. It runs backwards if `checking`.
ir::Variant plain(const Domain& domain, bool checking);
/// For one axis: each thread takes a few points, with vector accesses where it can.
ir::Variant stream(const Domain& domain);

/// Tiles in shared memory and registers, for a matrix product of any kind. The second is for CUDA's matrix units.
std::optional<ir::Variant> product(const Domain& domain);
std::optional<ir::Variant> matrix_product(const Domain& domain);
/// Several threads for each point, which share its inner loops.
std::optional<ir::Variant> teams(const Domain& domain);
/// Tiles through shared memory, where loads and stores run along different axes.
std::optional<ir::Variant> transpose(const Domain& domain);

using Schedule = std::optional<ir::Variant> (*)(const Domain&);
/// For few points with a long reduction each: `schedule` runs parts of those, as many as give each multiprocessor
/// this many points.
std::optional<ir::Variant> split(const Domain& domain, Schedule schedule, std::int64_t points_for_each_unit);

/// For a stencil, variants that stand for several launches each: see `plan::Variant::repeats`.
std::vector<ir::Variant> time_tiles(const Domain& domain);

/// For ordered domains. The single pass needs groups that make progress while others wait, so it is for CUDA.
enum class Passes : std::uint8_t { One, Two };
std::optional<ir::Variant> scan(const Domain& domain, Passes passes);

/// For floating-point updates of arrays that must repeat bit for bit. Nothing if there are none.
std::optional<ir::Variant> ordered_updates(const Domain& domain);

/// The whole loop on one thread: the last resort.
ir::Variant serial(const Domain& outer);

}  // namespace loft::schedule::gpu
