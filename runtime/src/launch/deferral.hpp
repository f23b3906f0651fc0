// Holds back the launches of a time loop, so that several steps can run as one pass over memory.
//
//   for (int t = 0; t < steps; ++t) { [[loft::parallel]] for (...) next[i] = f(u); std::swap(u, next); }
//
// The memory layer is told of each launch as if it had run, and calls `flush` before it next needs the device.
#pragma once

#include <array>
#include <memory>

#include "launch/launch.hpp"

namespace loft::launch {

/// One for each thread. Every launch passes through it, which keeps them in order.
class Deferral {
 public:
  Launch::Outcome run(const std::shared_ptr<Launch>& launch);
  /// Puts in the queue whatever is held back.
  void flush();
  /// Call it before changing a launch.
  void forget();

 private:
  bool follows(const std::shared_ptr<Launch>& launch) const;
  void release(std::size_t keep);

  /// The last launch, and the one before it if the two are known to exchange their buffers.
  std::shared_ptr<Launch> last_, partner_;
  std::size_t held_ = 0;  // they alternate between the two and end with `last_`
};

}  // namespace loft::launch
