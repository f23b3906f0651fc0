// Which device a loop goes to, as LOFT_BACKEND says.
#pragma once

#include "device/device.hpp"

namespace loft::launch {

class Library;
class Site;

/// What LOFT_BACKEND picks for a large loop, or null for the original loop. A named backend that is unusable throws.
device::Device* preferred_device();

/// The first device that can run this loop, after that of `previous` if it is given. Under a named backend there is
/// only one, and it is an error if the loop cannot run there. Drivers load only as far as the search goes.
Library* next_library(Site& site, const Library* previous = nullptr);

}  // namespace loft::launch
