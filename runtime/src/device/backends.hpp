// What the backends and the code that chooses among them share. The rest of the runtime needs only device.hpp.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace loft::device {

/// A device that a driver offers. Listing it is cheap; opening it makes a context.
struct Candidate {
  Properties properties;
  std::vector<std::string> details;  // more lines for `loft --devices`
  std::function<std::unique_ptr<Device>(const Properties&)> open;
};

/// Each lists GPUs first, and throws if there is no driver or no device.
std::vector<Candidate> cuda_devices();
std::vector<Candidate> opencl_devices();
Candidate native_device(Target target);

/// Call it just before running a compiler.
void note_compilation(std::span<const std::string> command);

/// The error for a failed build.
[[noreturn]] void fail_build(const std::string& compiler, const std::string& log);

/// Adds `-DNAME=value` for each macro.
std::vector<std::string> with_definitions(std::vector<std::string> options, std::span<const Macro> macros);

std::string join(std::span<const std::string> words);

/// A shared library that stays loaded, because drivers and OpenMP runtimes leave threads behind.
class Library {
 public:
  /// Loads the first of `names` that it can. The empty name is the program, with the libraries that it has.
  explicit Library(std::span<const std::string> names);

  explicit operator bool() const { return handle_ != nullptr; }
  /// Why the first name did not load.
  const std::string& failure() const { return failure_; }

  bool has(const char* name) const;
  /// Throws if the library lacks the symbol.
  template <class Function>
  void bind(Function*& function, const std::string& name) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const std::string& name) const;

  void* handle_ = nullptr;
  std::string name_, failure_;
};

}  // namespace loft::device
