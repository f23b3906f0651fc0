// Puts kernels in a CUDA stream, and replays a sequence that keeps repeating as a graph.
//
// A launch costs the host several microseconds, which is more than a small kernel takes. Once the last launches have
// been periodic, arguments included, those that continue the pattern are only counted, and go to the device a whole
// graph at a time. Anything else first sends the counted ones singly.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "device/cuda_api.hpp"
#include "device/device.hpp"

namespace loft::device::cuda {

class Launcher {
 public:
  Launcher(Context context, Stream stream) : context_(context), stream_(stream) {}
  Launcher(const Launcher&) = delete;
  ~Launcher();

  void launch(Function function, const Grid& grid, std::span<const Argument> arguments);
  /// Call it before anything else goes into the stream.
  void flush();

 private:
  struct Launch {
    Function function = nullptr;
    Grid grid;
    std::vector<std::uint64_t> arguments;

    bool operator==(const Launch&) const = default;
  };
  struct Replay {
    std::vector<Launch> launches;
    GraphExec graph = nullptr;
  };

  void** addresses(Launch& launch);
  void send(Launch& launch);
  void send_counted();
  void look_for_period();
  void record(std::span<Launch> launches);

  Context context_;
  Stream stream_;
  Launch next_;
  std::vector<void*> addresses_;
  std::vector<Launch> history_;  // the first `sent_` are the latest single launches
  std::size_t sent_ = 0;
  std::vector<Replay> replays_;  // the newest first
  Replay* following_ = nullptr;
  std::size_t counted_ = 0;  // launches of `following_` that are held back
  std::int64_t credit_ = 0;  // replays so far, less what the graphs have cost
};

}  // namespace loft::device::cuda
