// The part of the CUDA driver API that Loft uses, declared here so that it builds without the toolkit.
#pragma once

#include <cstddef>
#include <cstdint>

namespace loft::device::cuda {

using Context = struct OpaqueContext*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Stream = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using Graph = struct OpaqueGraph*;
using GraphNode = struct OpaqueGraphNode*;
using GraphExec = struct OpaqueGraphExec*;
using DeviceAddress = std::uint64_t;

constexpr int out_of_memory = 2;

enum class DeviceAttribute : int {
  MaxThreads = 1,
  SharedBytes = 8,
  MaxPitch = 11,
  Multiprocessors = 16,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
};
enum class FunctionAttribute : int { MaxThreads = 0 };
enum class MemoryType : int { Host = 1, Device = 2 };

/// CUDA_MEMCPY2D.
struct Copy2D {
  struct Side {
    std::size_t x, y;
    MemoryType type;
    const void* host;
    DeviceAddress device;
    void* array;
    std::size_t pitch;
  };
  Side from, to;
  std::size_t width, rows;
};

/// CUDA_KERNEL_NODE_PARAMS_v1.
struct KernelNode {
  Function function;
  unsigned groups[3], threads[3], shared_bytes;
  void** parameters;
  void** extra;
};

// The name after `cu`, the symbol's version, and the parameters. Each returns zero for success.
#define LOFT_CUDA_ENTRY_POINTS(X)                                                                                     \
  X(Init, "", unsigned)                                                                                               \
  X(DriverGetVersion, "", int*)                                                                                       \
  X(GetErrorString, "", int, const char**)                                                                            \
  X(DeviceGetCount, "", int*)                                                                                         \
  X(DeviceGet, "", int*, int)                                                                                         \
  X(DeviceGetName, "", char*, int, int)                                                                               \
  X(DeviceGetAttribute, "", int*, DeviceAttribute, int)                                                               \
  X(DeviceTotalMem, "_v2", std::size_t*, int)                                                                         \
  X(DevicePrimaryCtxRetain, "", Context*, int)                                                                        \
  X(CtxGetCurrent, "", Context*)                                                                                      \
  X(CtxSetCurrent, "", Context)                                                                                       \
  X(ModuleLoadData, "", Module*, const void*)                                                                         \
  X(ModuleGetFunction, "", Function*, Module, const char*)                                                            \
  X(FuncGetAttribute, "", int*, FunctionAttribute, Function)                                                          \
  X(MemAlloc, "_v2", DeviceAddress*, std::size_t)                                                                     \
  X(MemFree, "_v2", DeviceAddress)                                                                                    \
  X(MemHostAlloc, "", void**, std::size_t, unsigned)                                                                  \
  X(MemcpyHtoDAsync, "_v2", DeviceAddress, const void*, std::size_t, Stream)                                          \
  X(MemcpyDtoHAsync, "_v2", void*, DeviceAddress, std::size_t, Stream)                                                \
  X(MemcpyDtoDAsync, "_v2", DeviceAddress, DeviceAddress, std::size_t, Stream)                                        \
  X(Memcpy2DAsync, "_v2", const Copy2D*, Stream)                                                                      \
  X(MemsetD8Async, "", DeviceAddress, unsigned char, std::size_t, Stream)                                             \
  X(MemsetD16Async, "", DeviceAddress, unsigned short, std::size_t, Stream)                                           \
  X(MemsetD32Async, "", DeviceAddress, unsigned, std::size_t, Stream)                                                 \
  X(StreamCreate, "", Stream*, unsigned)                                                                              \
  X(StreamDestroy, "_v2", Stream)                                                                                     \
  X(StreamSynchronize, "", Stream)                                                                                    \
  X(EventCreate, "", EventHandle*, unsigned)                                                                          \
  X(EventDestroy, "_v2", EventHandle)                                                                                 \
  X(EventRecord, "", EventHandle, Stream)                                                                             \
  X(EventSynchronize, "", EventHandle)                                                                                \
  X(EventElapsedTime, "", float*, EventHandle, EventHandle)                                                           \
  X(GraphCreate, "", Graph*, unsigned)                                                                                \
  X(GraphDestroy, "", Graph)                                                                                          \
  X(GraphAddKernelNode, "", GraphNode*, Graph, const GraphNode*, std::size_t, const KernelNode*)                      \
  X(GraphInstantiateWithFlags, "", GraphExec*, Graph, unsigned long long)                                             \
  X(GraphExecKernelNodeSetParams, "", GraphExec, GraphNode, const KernelNode*)                                        \
  X(GraphExecDestroy, "", GraphExec)                                                                                  \
  X(GraphLaunch, "", GraphExec, Stream)                                                                               \
  X(LaunchKernel, "", Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void**, \
    void**)

struct Api {
#define LOFT_DECLARE(name, version, ...) int (*name)(__VA_ARGS__);
  LOFT_CUDA_ENTRY_POINTS(LOFT_DECLARE)
#undef LOFT_DECLARE
};

/// Throws if there is no driver.
const Api& cu();

/// Throws unless `status` is success.
void check(int status, const char* doing);

/// Makes a context current, and afterwards restores another that the program had chosen.
class UsingContext {
 public:
  explicit UsingContext(Context context) {
    cu().CtxGetCurrent(&previous_);
    if (previous_ == context)
      previous_ = nullptr;
    else
      cu().CtxSetCurrent(context);
  }
  UsingContext(const UsingContext&) = delete;
  ~UsingContext() {
    if (previous_) cu().CtxSetCurrent(previous_);
  }

 private:
  Context previous_ = nullptr;
};

}  // namespace loft::device::cuda
