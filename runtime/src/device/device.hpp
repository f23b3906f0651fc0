// What the runtime needs of CUDA, OpenCL and the host's compilers, as one interface.
//
//   Device& gpu = open(Target::Cuda);
//   auto program = gpu.compile(source, macros);
//   gpu.make_queue()->launch(program->kernel("axpy"), grid, arguments);
//
// It knows nothing of loops, or of which bytes are where: memory/workspace.hpp does. Failures throw `loft::error`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "loft/error.hpp"
#include "plan/plan.hpp"

namespace loft::device {

using plan::Target;

struct OutOfMemory : error {
  using error::error;
};

struct Properties {
  Target target = Target::C;
  std::string name;  // the same for devices of the same model
  bool is_gpu = false;
  bool in_place = false;  // kernels work on host memory, and have finished when `launch` returns
  bool has_double = true;
  bool has_matrix_units = false;
  bool exact_floats = true;  // denormals, and correctly rounded division and square roots
  int units = 1;             // multiprocessors, or CPU threads
  int max_threads = 1;
  int shared_bytes = 0;
  std::size_t memory_bytes = 0;
  std::size_t max_allocation = 0;
};

/// A place in device memory. `block` is an address, or in OpenCL a `cl_mem`.
struct Pointer {
  void* block = nullptr;
  std::int64_t offset = 0;

  Pointer operator+(std::int64_t bytes) const { return {block, offset + bytes}; }
  bool operator==(const Pointer&) const = default;
};

/// One `plan::Parameter`. The queue passes it as its target's kernels expect.
struct Argument {
  std::uint64_t bits = 0;
  std::int64_t offset = 0;
  int size = 0;  // zero for an array

  /// `stored` is as `plan::to_storage` gives it.
  static Argument value(std::uint64_t stored, int size) { return {stored, 0, size}; }
  static Argument array(Pointer at) { return {reinterpret_cast<std::uint64_t>(at.block), at.offset, 0}; }
  bool operator==(const Argument&) const = default;
};

struct Grid {
  std::array<std::uint32_t, 3> groups = {1, 1, 1};
  std::array<std::uint32_t, 3> threads = {1, 1, 1};

  bool operator==(const Grid&) const = default;
};

/// `rows` runs of `width` bytes, which start `pitch` apart on the device and are packed on the host.
struct Shape {
  std::size_t width = 0;
  std::size_t rows = 1;
  std::size_t pitch = 0;
};

struct Macro {
  std::string name;
  std::string value;
};

struct Kernel {
  virtual ~Kernel() = default;
  int max_threads = 1;  // in a group; registers may keep it below the device's limit
};

/// Compiled source. It must outlive its launches. Any thread may use it.
class Program {
 public:
  virtual ~Program() = default;
  /// `name` is as in `plan::Step`. Look it up once and keep the result.
  virtual Kernel& kernel(const std::string& name) = 0;
};

/// A point in a queue.
class Event {
 public:
  virtual ~Event() = default;
  virtual void wait() = 0;
  /// Waits for this event, and gives the device's time since an earlier one of the same queue.
  virtual double seconds_since(Event& earlier) = 0;
};

/// Runs commands in order, without waiting for them. For one thread at a time.
class Queue {
 public:
  virtual ~Queue() = default;
  /// A grid with no groups does nothing.
  virtual void launch(Kernel& kernel, const Grid& grid, std::span<const Argument> arguments) = 0;
  /// The host's bytes must stay as they are until the copy has run.
  virtual void upload(Pointer to, const void* from, Shape shape) = 0;
  virtual void download(void* to, Pointer from, Shape shape) = 0;
  /// The two places have the same pitch and do not overlap.
  virtual void copy(Pointer to, Pointer from, Shape shape) = 0;
  /// The pattern has 1, 2 or 4 bytes, and its size divides the address and `bytes`.
  virtual void fill(Pointer to, std::size_t bytes, std::span<const std::byte> pattern) = 0;
  /// It ends a batch of small launches, so time runs of launches rather than each one.
  virtual std::unique_ptr<Event> mark() = 0;
  virtual void wait() = 0;
  /// The `CUstream` or `cl_command_queue`, with all earlier commands in it.
  virtual void* native() = 0;
};

/// Lives until the process ends. Any thread may use it.
class Device {
 public:
  virtual ~Device() = default;
  const Properties& properties() const { return properties_; }

  /// False once the driver cannot be called: in a child forked after it was loaded, and for CUDA and OpenCL during
  /// exit, when it has shut itself down. Run the original loop then.
  bool alive() const;

  /// Empty if `compile` can work, else a message that names the missing compiler and the remedy.
  virtual std::string missing_compiler() = 0;
  /// Goes through the kernel cache. The error of a failed build holds the compiler's log.
  virtual std::unique_ptr<Program> compile(std::string_view source, std::span<const Macro> macros) = 0;
  /// Takes what was compiled ahead of time: a shared library, or for CUDA a cubin or PTX that ends in a zero.
  virtual std::unique_ptr<Program> load(std::span<const std::byte> image) = 0;
  virtual std::unique_ptr<Queue> make_queue() = 0;

  /// Gives a `Pointer::block` aligned to 256 bytes, or null if the device is full.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* block) noexcept = 0;
  /// Host memory that the device copies at full speed. It is never freed.
  virtual std::byte* allocate_pinned(std::size_t bytes) = 0;

 protected:
  Properties properties_;
};

/// The device of a target that LOFT_DEVICE or the MPI rank selects; OpenCL prefers GPUs. Loads the driver at first
/// use, and throws if there is no such device. C and Fortran always open, even with no compiler.
Device& open(Target target);
/// For `auto`: null where there is no driver, no device or none with exact floats. A bad LOFT_DEVICE still throws.
Device* find(Target target);

/// How many sources this process has compiled, rather than found in the cache.
std::uint64_t compilations();

/// The text of `loft --devices`.
[[gnu::visibility("default")]] std::string describe_devices();

}  // namespace loft::device
