// Builds C or Fortran source into a loaded shared library with the machine's own compiler.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/backends.hpp"

namespace loft::device {

class HostCompiler {
 public:
  /// Looks for the compiler that CC or FC names, else for the usual ones. It runs nothing.
  explicit HostCompiler(Target target);

  /// Empty if there is a compiler.
  const std::string& missing() const { return missing_; }
  std::string name() const { return join(command_); }

  Library compile(std::string_view source, std::span<const Macro> macros) const;

  /// The bytes of a shared library for a kind of processor, or for any if that is empty. It bypasses the cache.
  std::string build(std::string_view source, std::span<const Macro> macros, const std::string& processor) const;
  static Library load_image(const std::string& image);

 private:
  bool fortran_;
  std::vector<std::string> command_;
  std::string missing_;
};

/// The first value of a field of /proc/cpuinfo.
std::string processor_field(std::string_view field);

}  // namespace loft::device
