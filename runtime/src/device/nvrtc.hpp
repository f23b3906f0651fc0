// Compiles CUDA source with NVRTC, which is loaded at first use and needs no GPU.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "device/device.hpp"

namespace loft::device::nvrtc {

/// `driver` is the CUDA version that will load the code, such as 13000. Empty if a suitable NVRTC is installed.
std::string missing(int driver);

/// A cubin for a compute capability such as 90, or PTX if the device is newer than NVRTC. Goes through the cache.
std::string compile(std::string_view source, std::span<const Macro> macros, int capability, int driver);

}  // namespace loft::device::nvrtc
