// Keeps compiled kernels on disk between runs.
//
// The cache holds executable code, so it is used only if no other user can write to it. It is never needed: where it
// is missing, damaged, read-only or full, kernels are compiled again.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

namespace loft::cache {

/// The folder that LOFT_CACHE_DIR names, created if need be; empty if there is none that is safe to load from.
/// Kernels are in its subfolder `kernels`, and nothing else in it is ever removed.
std::string folder();

/// The bytes stored under a key, or else those that `build` returns, which are stored for next time. The key must
/// hold all that the result depends on. A stored entry that `accept` refuses is built again.
std::string fetch(std::initializer_list<std::string_view> key, const std::function<std::string()>& build,
                  const std::function<bool(const std::string&)>& accept = {});

/// Replaces a file in one step, so that readers see the old contents or the new. False if it could not.
bool write_atomically(const std::string& path, std::string_view contents);

}  // namespace loft::cache
