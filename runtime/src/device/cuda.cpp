// The CUDA backend, on the driver API. It uses the primary context, as cuBLAS and the program's own kernels do.
#include <dlfcn.h>
#include <sys/single_threaded.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "device/backends.hpp"
#include "device/cuda_api.hpp"
#include "device/cuda_launcher.hpp"
#include "device/environment.hpp"
#include "device/nvrtc.hpp"

namespace loft::device {
namespace cuda {
namespace {

DeviceAddress address(Pointer at) { return reinterpret_cast<DeviceAddress>(at.block) + at.offset; }

int attribute(int device, DeviceAttribute name) {
  int value = 0;
  check(cu().DeviceGetAttribute(&value, name, device), "examining a device");
  return value;
}

int capability_of(int device) {
  return 10 * attribute(device, DeviceAttribute::CapabilityMajor) + attribute(device, DeviceAttribute::CapabilityMinor);
}

int driver_version() {
  int version = 0;
  cu().DriverGetVersion(&version);
  return version;
}

struct CudaKernel : Kernel {
  Function function = nullptr;
};

/// Its module is never unloaded, because graphs may still name its functions.
class CudaProgram final : public Program {
 public:
  CudaProgram(Context context, const void* image) : context_(context) {
    const UsingContext current(context_);
    check(cu().ModuleLoadData(&module_, image), "loading a kernel");
  }

  Kernel& kernel(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    CudaKernel& found = kernels_[name];
    if (found.function) return found;
    const UsingContext current(context_);
    check(cu().ModuleGetFunction(&found.function, module_, name.c_str()), ("looking up the kernel " + name).c_str());
    check(cu().FuncGetAttribute(&found.max_threads, FunctionAttribute::MaxThreads, found.function),
          "examining a kernel");
    return found;
  }

 private:
  Context context_;
  Module module_ = nullptr;
  std::mutex mutex_;
  std::map<std::string, CudaKernel> kernels_;
};

class CudaEvent final : public Event {
 public:
  CudaEvent() { check(cu().EventCreate(&handle, 0), "making an event"); }
  CudaEvent(const CudaEvent&) = delete;
  ~CudaEvent() override { cu().EventDestroy(handle); }

  void wait() override { check(cu().EventSynchronize(handle), "waiting for the device"); }
  double seconds_since(Event& earlier) override {
    wait();
    float milliseconds = 0;
    check(cu().EventElapsedTime(&milliseconds, static_cast<CudaEvent&>(earlier).handle, handle), "timing");
    return milliseconds * 1e-3;
  }

  EventHandle handle = nullptr;
};

/// A blocking stream, so that a library that is left on the default stream is still ordered with the loops.
Stream make_stream(Context context) {
  const UsingContext current(context);
  Stream stream = nullptr;
  check(cu().StreamCreate(&stream, 0), "making a stream");
  return stream;
}

class CudaQueue final : public Queue {
 public:
  CudaQueue(Context context, std::size_t max_pitch)
      : context_(context), stream_(make_stream(context)), launcher_(context, stream_), max_pitch_(max_pitch) {}
  ~CudaQueue() override { cu().StreamDestroy(stream_); }

  void launch(Kernel& kernel, const Grid& grid, std::span<const Argument> arguments) override {
    if (std::ranges::count(grid.groups, 0U) == 0)
      launcher_.launch(static_cast<CudaKernel&>(kernel).function, grid, arguments);
  }
  void upload(Pointer to, const void* from, Shape shape) override {
    transfer({on_host(from, shape), on_device(to, shape), shape.width, shape.rows});
  }
  void download(void* to, Pointer from, Shape shape) override {
    transfer({on_device(from, shape), on_host(to, shape), shape.width, shape.rows});
  }
  void copy(Pointer to, Pointer from, Shape shape) override {
    transfer({on_device(from, shape), on_device(to, shape), shape.width, shape.rows});
  }

  void fill(Pointer to, std::size_t bytes, std::span<const std::byte> pattern) override {
    const UsingContext current = enter();
    unsigned value = 0;
    std::memcpy(&value, pattern.data(), pattern.size());
    const std::size_t count = bytes / pattern.size();
    check(pattern.size() == 1   ? cu().MemsetD8Async(address(to), value, count, stream_)
          : pattern.size() == 2 ? cu().MemsetD16Async(address(to), value, count, stream_)
                                : cu().MemsetD32Async(address(to), value, count, stream_),
          "filling device memory");
  }

  std::unique_ptr<Event> mark() override {
    const UsingContext current = enter();
    auto event = std::make_unique<CudaEvent>();
    check(cu().EventRecord(event->handle, stream_), "marking the stream");
    return event;
  }
  void wait() override {
    const UsingContext current = enter();
    check(cu().StreamSynchronize(stream_), "waiting for the device");
  }
  void* native() override {
    const UsingContext current = enter();
    return stream_;
  }

 private:
  using Side = Copy2D::Side;
  static Side on_host(const void* at, Shape shape) {
    return {.type = MemoryType::Host, .host = at, .pitch = shape.width};
  }
  static Side on_device(Pointer at, Shape shape) {
    return {.type = MemoryType::Device, .device = address(at), .pitch = shape.pitch};
  }

  UsingContext enter() {
    launcher_.flush();
    return UsingContext(context_);
  }

  int transfer_row(const Copy2D& copy, std::size_t row) {
    const auto host = [&](const Side& side) {
      return static_cast<char*>(const_cast<void*>(side.host)) + row * side.pitch;
    };
    const auto device = [&](const Side& side) { return side.device + row * side.pitch; };
    if (copy.from.host) return cu().MemcpyHtoDAsync(device(copy.to), host(copy.from), copy.width, stream_);
    if (copy.to.host) return cu().MemcpyDtoHAsync(host(copy.to), device(copy.from), copy.width, stream_);
    return cu().MemcpyDtoDAsync(device(copy.to), device(copy.from), copy.width, stream_);
  }

  void transfer(const Copy2D& copy) {
    if (copy.width == 0) return;
    const UsingContext current = enter();
    if (copy.rows > 1 && std::max(copy.from.pitch, copy.to.pitch) < max_pitch_)
      return check(cu().Memcpy2DAsync(&copy, stream_), "copying a rectangle");
    for (std::size_t row = 0; row < copy.rows; ++row) check(transfer_row(copy, row), "copying");
  }

  Context context_;
  Stream stream_;
  Launcher launcher_;
  std::size_t max_pitch_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(int id, const Properties& properties) : id_(id) {
    properties_ = properties;
    const int status = cu().DevicePrimaryCtxRetain(&context_, id);
    if (status == out_of_memory) throw OutOfMemory(properties.name + " has no memory left for a CUDA context");
    check(status, "making a context");
  }

  std::string missing_compiler() override { return nvrtc::missing(driver_version()); }
  std::unique_ptr<Program> compile(std::string_view source, std::span<const Macro> macros) override {
    return std::make_unique<CudaProgram>(context_,
                                         nvrtc::compile(source, macros, capability_of(id_), driver_version()).data());
  }
  std::unique_ptr<Program> load(std::span<const std::byte> image) override {
    // The driver wants the image aligned, and may read it again when a kernel is first used.
    auto& aligned = *new std::vector<std::byte>(image.begin(), image.end());
    return std::make_unique<CudaProgram>(context_, aligned.data());
  }
  std::unique_ptr<Queue> make_queue() override {
    return std::make_unique<CudaQueue>(context_, attribute(id_, DeviceAttribute::MaxPitch));
  }

  void* allocate(std::size_t bytes) override {
    const UsingContext current(context_);
    DeviceAddress block = 0;
    const int status = cu().MemAlloc(&block, bytes);
    if (status == out_of_memory) return nullptr;
    check(status, "allocating device memory");
    return reinterpret_cast<void*>(block);
  }
  void release(void* block) noexcept override {
    const UsingContext current(context_);
    cu().MemFree(address({block}));
  }
  std::byte* allocate_pinned(std::size_t bytes) override {
    const UsingContext current(context_);
    void* memory = nullptr;
    check(cu().MemHostAlloc(&memory, bytes, 0), "allocating pinned memory");
    return static_cast<std::byte*>(memory);
  }

 private:
  int id_;
  Context context_ = nullptr;
};

/// A context takes a third less time to start with one hardware queue than with the driver's eight. That suits a
/// process that has one thread and no CUDA code of its own; in any other, changing the environment is unsafe anyway.
class FewQueues {
 public:
  FewQueues() : asked_(__libc_single_threaded != 0 && environment::text(variable).empty() && !has_cuda_code()) {
    if (asked_) setenv(variable, "1", 0);
  }
  FewQueues(const FewQueues&) = delete;
  ~FewQueues() {
    if (asked_) unsetenv(variable);
  }

 private:
  static bool has_cuda_code() {
    return dlsym(RTLD_DEFAULT, "cuInit") != nullptr || dlsym(RTLD_DEFAULT, "cudaMalloc") != nullptr;
  }

  static constexpr const char* variable = "CUDA_DEVICE_MAX_CONNECTIONS";
  bool asked_;
};

Api load_api() {
  const Library driver(std::vector<std::string>{"libcuda.so.1"});
  if (!driver) throw error("CUDA is not installed (" + driver.failure() + "); install NVIDIA's driver");
  Api api = {};
#define LOFT_BIND(name, version, ...) driver.bind(api.name, "cu" #name version);
  LOFT_CUDA_ENTRY_POINTS(LOFT_BIND)
#undef LOFT_BIND
  return api;
}

Candidate examine(int ordinal) {
  int id = 0;
  std::array<char, 256> name = {};
  std::size_t memory = 0;
  check(cu().DeviceGet(&id, ordinal), "examining a device");
  check(cu().DeviceGetName(name.data(), int(name.size()) - 1, id), "examining a device");
  check(cu().DeviceTotalMem(&memory, id), "examining a device");
  const int capability = capability_of(id), driver = driver_version();
  return {{.target = Target::Cuda,
           .name = name.data(),
           .is_gpu = true,
           // Other chips take the instruction too, but run it no faster than plain arithmetic.
           .has_matrix_units = capability == 80 || capability == 90 || capability == 100,
           .units = attribute(id, DeviceAttribute::Multiprocessors),
           .max_threads = attribute(id, DeviceAttribute::MaxThreads),
           .shared_bytes = attribute(id, DeviceAttribute::SharedBytes),
           .memory_bytes = memory,
           .max_allocation = memory},
          {"sm_" + std::to_string(capability) + ", driver for CUDA " + std::to_string(driver / 1000) + "." +
           std::to_string(driver % 1000 / 10)},
          [id](const Properties& properties) { return std::make_unique<CudaDevice>(id, properties); }};
}

}  // namespace

const Api& cu() {
  static const Api api = load_api();
  return api;
}

void check(int status, const char* doing) {
  if (status == 0) return;
  const char* text = nullptr;
  cu().GetErrorString(status, &text);
  throw error("CUDA error " + std::to_string(status) + " while " + doing + ": " + (text ? text : "unknown"));
}

}  // namespace cuda

std::vector<Candidate> cuda_devices() {
  int count = 0;
  const cuda::FewQueues few_queues;
  cuda::check(cuda::cu().Init(0), "looking for a GPU (see what nvidia-smi and CUDA_VISIBLE_DEVICES say)");
  cuda::check(cuda::cu().DeviceGetCount(&count), "counting GPUs");
  if (count == 0) throw error("CUDA has no device; see what nvidia-smi and CUDA_VISIBLE_DEVICES say");
  std::vector<Candidate> candidates;
  candidates.reserve(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) candidates.push_back(cuda::examine(ordinal));
  return candidates;
}

}  // namespace loft::device
