// Puts kernels in a CUDA stream, and replays a sequence that keeps repeating as a graph.
//
// A launch costs the host several microseconds, which is more than a small kernel takes. Once the last launches have
// been periodic, those that continue the pattern are held back, and go to the device a whole graph at a time, with any
// arguments that have changed. Anything else first sends the held ones singly.
#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <vector>

#include "device/cuda_api.hpp"
#include "device/device.hpp"

namespace loft::device::cuda {

class Launcher {
 public:
  Launcher(Context context, Stream stream) : context_(context), stream_(stream) {}

  void launch(Function function, const Grid& grid, std::span<const Argument> arguments);
  /// Call it before anything else goes into the stream.
  void flush();

 private:
  struct Launch {
    Function function = nullptr;
    Grid grid;
    std::vector<std::uint64_t> arguments;

    bool resembles(const Launch& other) const { return function == other.function && grid == other.grid; }
    bool operator==(const Launch&) const = default;
  };
  struct Replay {
    std::vector<Launch> launches;  // as `ready` now has them
    std::vector<GraphNode> nodes;
    Graph graph = nullptr;
    GraphExec ready = nullptr;

    Replay() = default;
    Replay(const Replay&) = delete;
    ~Replay();
  };
  /// A list that keeps its items' memory when it is emptied.
  struct Launches {
    std::vector<Launch> items;
    std::size_t count = 0;

    void add(const Launch& launch);
    std::span<Launch> take_all();
  };

  KernelNode describe(Launch& launch);
  Replay* replay_that_starts_with(const Launch& launch);
  void send(Launch& launch);
  void send_held();
  void replay_held();
  void look_for_period();
  void record(std::span<Launch> launches);

  Context context_;
  Stream stream_;
  Launch next_;
  std::vector<void*> addresses_;
  Launches sent_;              // singly, since anything else went into the stream
  Launches held_;              // the start of `following_`
  std::list<Replay> replays_;  // the newest first
  Replay* following_ = nullptr;
  std::int64_t credit_ = 0;  // replays so far, less what the graphs have cost
};

}  // namespace loft::device::cuda
