// `loft --devices`, as a program of its own. OpenCL drivers load their own release of Clang, which cannot share a
// process with the translator's.
#include <cstdio>

#include "device/device.hpp"

int main() try { std::fputs(loft::device::describe_devices().c_str(), stdout); } catch (const loft::error& failure) {
  std::fprintf(stderr, "loft: error: %s\n", failure.what());
  return 1;
}
