// LOFT_TUNE: searches a loop's variants and their tunables for the fastest that gives the default's results.
//
// A small space is tried whole. In a large one, each variant runs with its defaults, and then, fastest variant first,
// one tunable changes at a time until none helps or the time is up.
#pragma once

#include "launch/preparer.hpp"

namespace loft::launch {

/// Stores the winner with `store_choice`, and leaves the host's data as it was. `usual` is the untuned launch.
void tune(Preparer& preparer, Launch& usual);

}  // namespace loft::launch
