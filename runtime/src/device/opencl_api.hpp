// The OpenCL 1.2 entry points that Loft uses, from the ICD loader, which is loaded at first use.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>

#include "device/backends.hpp"

namespace loft::device::opencl {

// clang-format off
#define LOFT_OPENCL_ENTRY_POINTS(X) \
  X(BuildProgram) X(CreateBuffer) X(CreateCommandQueue) X(CreateContext) X(CreateKernel) X(CreateProgramWithBinary) \
  X(CreateProgramWithSource) X(EnqueueCopyBuffer) X(EnqueueCopyBufferRect) X(EnqueueFillBuffer) X(EnqueueMapBuffer) \
  X(EnqueueMarkerWithWaitList) X(EnqueueNDRangeKernel) X(EnqueueReadBuffer) X(EnqueueReadBufferRect) \
  X(EnqueueWriteBuffer) X(EnqueueWriteBufferRect) X(Finish) X(Flush) X(GetDeviceIDs) X(GetDeviceInfo) \
  X(GetEventProfilingInfo) X(GetKernelWorkGroupInfo) X(GetPlatformIDs) X(GetProgramBuildInfo) X(GetProgramInfo) \
  X(ReleaseCommandQueue) X(ReleaseEvent) X(ReleaseKernel) X(ReleaseMemObject) X(ReleaseProgram) X(SetKernelArg) \
  X(WaitForEvents)
// clang-format on

struct Api {
#define LOFT_DECLARE(name) decltype(&cl##name) name;  // NOLINT(bugprone-macro-parentheses): a declarator
  LOFT_OPENCL_ENTRY_POINTS(LOFT_DECLARE)
#undef LOFT_DECLARE
};

enum class MemoryFlag : cl_mem_flags { read_write = CL_MEM_READ_WRITE, alloc_host_ptr = CL_MEM_ALLOC_HOST_PTR };

/// Throws if there is no loader.
const Api& cl();

bool is_out_of_memory(cl_int status);
/// Throws unless `status` is success.
void check(cl_int status, const char* doing);

std::string device_text(cl_device_id device, cl_device_info name);

std::unique_ptr<Device> open_device(cl_device_id device, const Properties& properties);

}  // namespace loft::device::opencl
