// The `c` and `fortran` backends: kernels are functions that run on the calling thread's OpenMP team.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <new>

#include "device/backends.hpp"
#include "device/environment.hpp"
#include "device/host_compiler.hpp"

namespace loft::device {
namespace {

constexpr std::align_val_t alignment{256};

/// Element 0 may lie outside any object, so the sum is made in integers.
std::byte* host_address(Pointer at) {
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(at.block) + at.offset);
}

struct NativeKernel : Kernel {
  void (*function)(void* const* arguments) = nullptr;
};

class NativeProgram final : public Program {
 public:
  explicit NativeProgram(Library library) : library_(std::move(library)) {}

  Kernel& kernel(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    NativeKernel& found = kernels_[name];
    if (!found.function) library_.bind(found.function, name + "_entry");
    return found;
  }

 private:
  Library library_{{}};
  std::mutex mutex_;
  std::map<std::string, NativeKernel> kernels_;
};

struct NativeEvent final : Event {
  void wait() override {}
  double seconds_since(Event& earlier) override {
    return std::chrono::duration<double>(time - static_cast<NativeEvent&>(earlier).time).count();
  }

  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

void copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, Shape shape) {
  for (std::size_t row = 0; row < shape.rows; ++row)
    std::copy_n(static_cast<const std::byte*>(from) + row * from_pitch, shape.width,
                static_cast<std::byte*>(to) + row * to_pitch);
}

class NativeQueue final : public Queue {
 public:
  void launch(Kernel& kernel, const Grid&, std::span<const Argument> arguments) override {
    addresses_.clear();
    for (const Argument& argument : arguments)
      addresses_.push_back(argument.size ? const_cast<std::uint64_t*>(&argument.bits)
                                         : reinterpret_cast<void*>(argument.bits + argument.offset));
    static_cast<NativeKernel&>(kernel).function(addresses_.data());
  }
  void upload(Pointer to, const void* from, Shape shape) override {
    copy_rows(host_address(to), shape.pitch, from, shape.width, shape);
  }
  void download(void* to, Pointer from, Shape shape) override {
    copy_rows(to, shape.width, host_address(from), shape.pitch, shape);
  }
  void copy(Pointer to, Pointer from, Shape shape) override {
    copy_rows(host_address(to), shape.pitch, host_address(from), shape.pitch, shape);
  }
  void fill(Pointer to, std::size_t bytes, std::span<const std::byte> pattern) override {
    if (std::ranges::count(pattern, pattern[0]) == std::ssize(pattern))
      std::fill_n(host_address(to), bytes, pattern[0]);
    else
      copy_rows(host_address(to), pattern.size(), pattern.data(), 0, {pattern.size(), bytes / pattern.size()});
  }
  std::unique_ptr<Event> mark() override { return std::make_unique<NativeEvent>(); }
  void wait() override {}
  void* native() override { return nullptr; }

 private:
  std::vector<void*> addresses_;
};

class NativeDevice final : public Device {
 public:
  NativeDevice(const Properties& properties, HostCompiler compiler) : compiler_(std::move(compiler)) {
    properties_ = properties;
  }

  std::string missing_compiler() override { return compiler_.missing(); }
  std::unique_ptr<Program> compile(std::string_view source, std::span<const Macro> macros) override {
    return std::make_unique<NativeProgram>(compiler_.compile(source, macros));
  }
  std::unique_ptr<Program> load(std::span<const std::byte> image) override {
    const std::string bytes(reinterpret_cast<const char*>(image.data()), image.size());
    return std::make_unique<NativeProgram>(HostCompiler::load_image(bytes));
  }
  std::unique_ptr<Queue> make_queue() override { return std::make_unique<NativeQueue>(); }
  void* allocate(std::size_t bytes) override { return operator new(bytes, alignment, std::nothrow); }
  void release(void* block) noexcept override { operator delete(block, alignment); }
  std::byte* allocate_pinned(std::size_t bytes) override { return new std::byte[bytes]; }

 private:
  HostCompiler compiler_;
};

}  // namespace

Candidate native_device(Target target) {
  const std::string model = processor_field("model name");
  const std::size_t memory = std::size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  const int threads = environment::leading_number("OMP_NUM_THREADS").value_or(environment::processors());
  const HostCompiler compiler(target);
  return {{.target = target,
           .name = model.empty() ? "CPU" : model,
           .in_place = true,
           .units = std::max(threads, 1),
           .memory_bytes = memory,
           .max_allocation = memory},
          {compiler.missing().empty() ? "compiler: " + compiler.name() : compiler.missing()},
          [compiler](const Properties& properties) { return std::make_unique<NativeDevice>(properties, compiler); }};
}

}  // namespace loft::device
