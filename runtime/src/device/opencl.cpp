// The OpenCL backend. Buffers are the device's own even where it shares the host's memory, so a missed copy shows.
#include <algorithm>
#include <climits>
#include <map>
#include <mutex>

#include "cache/cache.hpp"
#include "device/opencl_api.hpp"
#include "loft/bitfield.hpp"

namespace loft::device::opencl {
namespace {

/// Owns an OpenCL object, which `Release` gives back.
template <auto Release>
struct Releaser {
  template <class Handle>
  void operator()(Handle handle) const {
    (cl().*Release)(handle);
  }
};
template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;
using OwnedProgram = Owned<cl_program, &Api::ReleaseProgram>;

cl_mem buffer_of(Pointer at) { return static_cast<cl_mem>(at.block); }

struct ClKernel : Kernel {
  Owned<cl_kernel, &Api::ReleaseKernel> handle;
  std::mutex mutex;  // arguments are state of the kernel until it is enqueued
};

class ClProgram final : public Program {
 public:
  ClProgram(OwnedProgram handle, cl_device_id device) : handle_(std::move(handle)), device_(device) {}

  Kernel& kernel(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    ClKernel& found = kernels_[name];
    if (found.handle) return found;
    cl_int status = CL_SUCCESS;
    found.handle.reset(cl().CreateKernel(handle_.get(), name.c_str(), &status));
    check(status, ("looking up the kernel " + name).c_str());
    std::size_t threads = 0;
    cl().GetKernelWorkGroupInfo(found.handle.get(), device_, CL_KERNEL_WORK_GROUP_SIZE, sizeof threads, &threads,
                                nullptr);
    // NVIDIA's driver answers 256 for every kernel, yet fits its registers to the size that it requires.
    found.max_threads = device_text(device_, CL_DEVICE_VENDOR).starts_with("NVIDIA") ? INT_MAX : int(threads);
    return found;
  }

 private:
  OwnedProgram handle_;
  cl_device_id device_;
  std::mutex mutex_;
  std::map<std::string, ClKernel> kernels_;
};

class ClEvent final : public Event {
 public:
  explicit ClEvent(cl_event handle) : handle_(handle) {}

  void wait() override {
    cl_event handle = handle_.get();
    check(cl().WaitForEvents(1, &handle), "waiting for the device");
  }
  double seconds_since(Event& earlier) override {
    wait();
    return double(nanoseconds() - static_cast<ClEvent&>(earlier).nanoseconds()) * 1e-9;
  }

 private:
  std::int64_t nanoseconds() const {
    cl_ulong time = 0;
    check(cl().GetEventProfilingInfo(handle_.get(), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr), "timing");
    return std::int64_t(time);
  }

  Owned<cl_event, &Api::ReleaseEvent> handle_;
};

using Triple = std::array<std::size_t, 3>;

/// A part of a `Shape`.
struct Strip {
  std::size_t row, column, width, rows, pitch;

  std::size_t offset(Pointer at) const { return at.offset + row * pitch + column; }
  Triple origin(Pointer at) const { return {offset(at) % pitch, offset(at) / pitch, 0}; }
  Triple region() const { return {width, rows, 1}; }
};

/// NVIDIA's driver refuses some rectangles that the standard allows. This cuts a shape that starts at each of `places`
/// into strips that lie within whole rows of the pitch, counted from the buffer's start, which it accepts.
template <class Enqueue>
void in_strips(Shape shape, std::initializer_list<Pointer> places, const char* doing, Enqueue enqueue) {
  if (shape.width == 0) return;
  for (std::size_t column = 0; shape.rows > 1 && column < shape.width;) {
    Strip strip = {0, column, shape.width - column, shape.rows - 1, shape.pitch};
    for (const Pointer place : places) strip.width = std::min(strip.width, shape.pitch - strip.origin(place)[0]);
    check(enqueue(strip), doing);
    column += strip.width;
  }
  check(enqueue(Strip{shape.rows - 1, 0, shape.width, 1, shape.pitch}), doing);
}

class ClQueue final : public Queue {
 public:
  ClQueue(cl_context context, cl_device_id device) {
    cl_int status = CL_SUCCESS;
    queue_.reset(cl().CreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status));
    check(status, "making a queue");
  }

  void launch(Kernel& kernel, const Grid& grid, std::span<const Argument> arguments) override {
    Triple local = {}, global = {};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      local[axis] = grid.threads[axis];
      global[axis] = local[axis] * grid.groups[axis];
      if (global[axis] == 0) return;
    }
    cl_kernel handle = static_cast<ClKernel&>(kernel).handle.get();
    const std::lock_guard lock(static_cast<ClKernel&>(kernel).mutex);
    cl_uint index = 0;
    const auto pass = [&](std::size_t size, const void* value) {
      check(cl().SetKernelArg(handle, index++, size, value), "passing an argument");
    };
    for (const Argument& argument : arguments) {
      pass(argument.size ? argument.size : sizeof(cl_mem), &argument.bits);
      if (argument.size == 0) pass(sizeof argument.offset, &argument.offset);
    }
    check(cl().EnqueueNDRangeKernel(queue_.get(), handle, 3, nullptr, global.data(), local.data(), 0, nullptr, nullptr),
          "launching a kernel");
  }

  void upload(Pointer to, const void* from, Shape shape) override {
    in_strips(shape, {to}, "copying to the device", [&](Strip strip) {
      const void* host = static_cast<const char*>(from) + strip.row * shape.width + strip.column;
      if (strip.rows == 1)
        return cl().EnqueueWriteBuffer(queue_.get(), buffer_of(to), CL_FALSE, strip.offset(to), strip.width, host, 0,
                                       nullptr, nullptr);
      return cl().EnqueueWriteBufferRect(queue_.get(), buffer_of(to), CL_FALSE, strip.origin(to).data(),
                                         Triple{}.data(), strip.region().data(), shape.pitch, 0, shape.width, 0, host,
                                         0, nullptr, nullptr);
    });
  }

  void download(void* to, Pointer from, Shape shape) override {
    in_strips(shape, {from}, "copying from the device", [&](Strip strip) {
      void* host = static_cast<char*>(to) + strip.row * shape.width + strip.column;
      if (strip.rows == 1)
        return cl().EnqueueReadBuffer(queue_.get(), buffer_of(from), CL_FALSE, strip.offset(from), strip.width, host, 0,
                                      nullptr, nullptr);
      return cl().EnqueueReadBufferRect(queue_.get(), buffer_of(from), CL_FALSE, strip.origin(from).data(),
                                        Triple{}.data(), strip.region().data(), shape.pitch, 0, shape.width, 0, host, 0,
                                        nullptr, nullptr);
    });
  }

  void copy(Pointer to, Pointer from, Shape shape) override {
    in_strips(shape, {to, from}, "copying on the device", [&](Strip strip) {
      if (strip.rows == 1)
        return cl().EnqueueCopyBuffer(queue_.get(), buffer_of(from), buffer_of(to), strip.offset(from),
                                      strip.offset(to), strip.width, 0, nullptr, nullptr);
      return cl().EnqueueCopyBufferRect(queue_.get(), buffer_of(from), buffer_of(to), strip.origin(from).data(),
                                        strip.origin(to).data(), strip.region().data(), shape.pitch, 0, shape.pitch, 0,
                                        0, nullptr, nullptr);
    });
  }

  void fill(Pointer to, std::size_t bytes, std::span<const std::byte> pattern) override {
    if (bytes == 0) return;
    check(cl().EnqueueFillBuffer(queue_.get(), buffer_of(to), pattern.data(), pattern.size(), to.offset, bytes, 0,
                                 nullptr, nullptr),
          "filling device memory");
  }

  std::unique_ptr<Event> mark() override {
    cl_event event = nullptr;
    check(cl().EnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &event), "marking the queue");
    cl().Flush(queue_.get());
    return std::make_unique<ClEvent>(event);
  }

  void wait() override { check(cl().Finish(queue_.get()), "waiting for the device"); }
  void* native() override { return queue_.get(); }

 private:
  Owned<cl_command_queue, &Api::ReleaseCommandQueue> queue_;
};

class ClDevice final : public Device {
 public:
  ClDevice(cl_device_id id, const Properties& properties) : id_(id) {
    properties_ = properties;
    cl_int status = CL_SUCCESS;
    context_ = cl().CreateContext(nullptr, 1, &id_, nullptr, nullptr, &status);
    if (is_out_of_memory(status)) throw OutOfMemory(properties.name + " has no memory left for an OpenCL context");
    check(status, "making a context");
    housekeeping_ = make_queue();
  }

  std::string missing_compiler() override { return ""; }

  std::unique_ptr<Program> compile(std::string_view source, std::span<const Macro> macros) override {
    std::vector<std::string> flags = {"-cl-std=CL1.2", "-w"};
    if (properties_.exact_floats) flags.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
    const std::string options = join(with_definitions(flags, macros));
    OwnedProgram program;
    cache::fetch(
        {properties_.name, device_text(id_, CL_DEVICE_VERSION), device_text(id_, CL_DRIVER_VERSION), options, source},
        [&] { return binary_of(program = from_source(source, options)); },
        [&](const std::string& binary) {
          return bool(program = from_binary(std::as_bytes(std::span(binary)), options));
        });
    return std::make_unique<ClProgram>(std::move(program), id_);
  }

  std::unique_ptr<Program> load(std::span<const std::byte> image) override {
    OwnedProgram program = from_binary(image, "");
    if (!program) throw error(properties_.name + " cannot load a kernel that was built for another device");
    return std::make_unique<ClProgram>(std::move(program), id_);
  }

  std::unique_ptr<Queue> make_queue() override { return std::make_unique<ClQueue>(context_, id_); }

  void* allocate(std::size_t bytes) override {
    cl_int status = CL_SUCCESS;
    Owned<cl_mem, &Api::ReleaseMemObject> buffer(make_buffer(MemoryFlag::read_write, bytes, status));
    if (status == CL_SUCCESS && properties_.is_gpu) {
      // A GPU's driver finds the memory only at first use, which is too late to evict something.
      const char zero = 0;
      status = cl().EnqueueWriteBuffer(housekeeping(), buffer.get(), CL_TRUE, 0, 1, &zero, 0, nullptr, nullptr);
      cl().Finish(housekeeping());
    }
    if (is_out_of_memory(status)) return nullptr;
    check(status, "allocating device memory");
    return buffer.release();
  }

  void release(void* block) noexcept override { cl().ReleaseMemObject(static_cast<cl_mem>(block)); }

  std::byte* allocate_pinned(std::size_t bytes) override {
    if (!properties_.is_gpu) return new std::byte[bytes];
    cl_int status = CL_SUCCESS;
    cl_mem buffer =
        make_buffer(bitfield<MemoryFlag>(MemoryFlag::read_write) | MemoryFlag::alloc_host_ptr, bytes, status);
    check(status, "allocating pinned memory");
    void* mapped = cl().EnqueueMapBuffer(housekeeping(), buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                         nullptr, nullptr, &status);
    check(status, "mapping pinned memory");
    return static_cast<std::byte*>(mapped);
  }

 private:
  cl_command_queue housekeeping() { return static_cast<cl_command_queue>(housekeeping_->native()); }

  cl_mem make_buffer(bitfield<MemoryFlag> flags, std::size_t bytes, cl_int& status) {
    return cl().CreateBuffer(context_, flags.flags(), bytes, nullptr, &status);
  }

  bool build(const OwnedProgram& program, const std::string& options) {
    return cl().BuildProgram(program.get(), 1, &id_, options.c_str(), nullptr, nullptr) == CL_SUCCESS;
  }

  OwnedProgram from_source(std::string_view source, const std::string& options) {
    note_compilation(std::vector<std::string>{"clBuildProgram", options});
    const char* text = source.data();
    std::size_t size = source.size();
    cl_int status = CL_SUCCESS;
    OwnedProgram program(cl().CreateProgramWithSource(context_, 1, &text, &size, &status));
    check(status, "making a program");
    if (build(program, options)) return program;
    cl().GetProgramBuildInfo(program.get(), id_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::string log(size, '\0');
    cl().GetProgramBuildInfo(program.get(), id_, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    fail_build("the OpenCL compiler of " + properties_.name, log);
  }

  /// Null if the driver refuses it.
  OwnedProgram from_binary(std::span<const std::byte> binary, const std::string& options) {
    const auto* data = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    OwnedProgram program(cl().CreateProgramWithBinary(context_, 1, &id_, &size, &data, nullptr, nullptr));
    return program && build(program, options) ? std::move(program) : nullptr;
  }

  /// Empty if the driver gives none.
  static std::string binary_of(const OwnedProgram& program) {
    std::size_t size = 0;
    cl().GetProgramInfo(program.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    std::string binary(size, '\0');
    char* data = binary.data();
    if (cl().GetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof data, &data, nullptr) != CL_SUCCESS) return "";
    return binary;
  }

  cl_device_id id_;
  cl_context context_ = nullptr;
  std::unique_ptr<Queue> housekeeping_;
};

}  // namespace

std::unique_ptr<Device> open_device(cl_device_id device, const Properties& properties) {
  return std::make_unique<ClDevice>(device, properties);
}

}  // namespace loft::device::opencl
