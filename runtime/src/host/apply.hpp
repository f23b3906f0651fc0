// Moves data so that a rehearsed host statement can run.
#pragma once

#include <cstdint>
#include <span>

#include "host/rehearsal.hpp"

namespace loft::host {

enum class Outcome : std::uint8_t {
  Ready,
  Done,    // the device has done all that the statement would do
  Failed,  // the caller must synchronise
};

Outcome apply(std::span<const Action> actions);

}  // namespace loft::host
