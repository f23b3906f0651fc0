// What the tests of devices, memory and the cache share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "cache/files.hpp"
#include "device/device.hpp"
#include "device/environment.hpp"

namespace loft {

/// Sets an environment variable for the length of a scope.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name), old_(environment::text(name)) {
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  ~Variable() { old_.empty() ? unsetenv(name_) : setenv(name_, old_.c_str(), 1); }

 private:
  const char* name_;
  std::string old_;
};

/// Points the cache at a new, empty folder.
struct EmptyCache {
  cache::TemporaryFolder temporary{testing::TempDir()};
  std::string path = temporary.path() + "/cache é";
  Variable variable{"LOFT_CACHE_DIR", path};
};

/// A test that runs on each of some targets, and is skipped where the machine lacks one.
class OnDevice : public testing::TestWithParam<device::Target> {
 protected:
  void SetUp() override {
    const Variable limit("LOFT_DEVICE_MEMORY", std::to_string(device_memory));
    device = device::find(GetParam());
    if (!device || !device->missing_compiler().empty()) GTEST_SKIP() << "this machine lacks the backend";
  }

  static constexpr std::size_t device_memory = 192 << 20;
  EmptyCache cache;
  Variable poison{"LOFT_POISON", "1"};
  device::Device* device = nullptr;
};

inline std::string target_name(const testing::TestParamInfo<device::Target>& info) {
  return std::array{"cuda", "opencl", "fortran", "c"}[std::size_t(info.param)];
}

inline auto fails_with(const std::string& text) { return testing::ThrowsMessage<error>(testing::HasSubstr(text)); }

}  // namespace loft
