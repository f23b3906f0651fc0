// What translated code calls to run a parallel loop. Not for users. It includes nothing, because it is compiled
// into every translated file.
#pragma once

namespace loft::glue {

/// The kernels of one variant of a loop for one target.
struct Source {
  int variant;
  int target;  // 0 CUDA, 1 OpenCL, 2 Fortran, 3 C
  const char* text;
  const char* image;  // compiled ahead of time with every constant at its default, or null
  unsigned long image_size;
};

/// One loop, or one instantiation of it.
struct Loop {
  const char* plan;
  const Source* sources;
  int source_count;
  void* state;  // the runtime's; null at first
};

/// Runs the loop on a backend and returns true, or makes the host's data current and returns false. After false
/// the caller runs the original loop, then calls `ran_on_host`. `roots` are the addresses of the variables it uses.
[[gnu::visibility("default")]] bool launch(Loop& loop, const void* const* roots);
[[gnu::visibility("default")]] void ran_on_host(Loop& loop);
/// Runs several adjacent loops as one and returns true, or does nothing.
[[gnu::visibility("default")]] bool launch_fused(Loop& loops, const void* const* roots);

}  // namespace loft::glue
