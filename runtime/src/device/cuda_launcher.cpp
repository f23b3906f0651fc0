#include "device/cuda_launcher.hpp"

#include <algorithm>
#include <utility>

namespace loft::device::cuda {
namespace {

/// Launches that must be periodic before a graph is made, and the most that a graph holds.
constexpr std::size_t evidence = 64;
constexpr std::size_t graph_length = 32;
constexpr std::size_t max_graphs = 16;
/// About how many replays pay for making a graph.
constexpr std::int64_t graph_cost = 4;

}  // namespace

Launcher::~Launcher() {
  for (const Replay& replay : replays_) cu().GraphExecDestroy(replay.graph);
}

void Launcher::launch(Function function, const Grid& grid, std::span<const Argument> arguments) {
  next_.function = function;
  next_.grid = grid;
  next_.arguments.clear();
  for (const Argument& argument : arguments) next_.arguments.push_back(argument.bits + argument.offset);

  if (following_ && following_->launches[counted_] != next_) send_counted();
  if (!following_) {
    const auto found = std::ranges::find_if(replays_, [&](const Replay& old) { return old.launches[0] == next_; });
    if (found != replays_.end()) following_ = &*found;
  }
  if (!following_) {
    send(next_);
    look_for_period();
  } else if (++counted_ == following_->launches.size()) {
    counted_ = sent_ = 0;
    ++credit_;
    const UsingContext current(context_);
    check(cu().GraphLaunch(following_->graph, stream_), "launching a graph");
  }
}

void Launcher::flush() {
  send_counted();
  sent_ = 0;
}

void** Launcher::addresses(Launch& launch) {
  addresses_.clear();
  for (std::uint64_t& argument : launch.arguments) addresses_.push_back(&argument);
  return addresses_.data();
}

void Launcher::send(Launch& launch) {
  const UsingContext current(context_);
  const auto& [groups, threads] = launch.grid;
  check(cu().LaunchKernel(launch.function, groups[0], groups[1], groups[2], threads[0], threads[1], threads[2], 0,
                          stream_, addresses(launch), nullptr),
        "launching a kernel");
  if (sent_ == history_.size()) history_.emplace_back();
  history_[sent_++] = launch;
}

void Launcher::send_counted() {
  Replay* replay = std::exchange(following_, nullptr);
  const std::size_t count = std::exchange(counted_, 0);
  for (std::size_t index = 0; index < count; ++index) send(replay->launches[index]);
}

void Launcher::look_for_period() {
  if (sent_ < evidence) return;
  const std::span<Launch> recent = std::span(history_).first(std::exchange(sent_, 0)).last(evidence);
  if (credit_ < -graph_cost * std::int64_t(max_graphs)) return;
  for (std::size_t period = 1; period <= graph_length; ++period)
    if (std::equal(recent.begin() + period, recent.end(), recent.begin()))
      return record(recent.last(graph_length / period * period));
}

void Launcher::record(std::span<Launch> launches) {
  credit_ -= graph_cost;
  const UsingContext current(context_);
  Graph graph = nullptr;
  if (cu().GraphCreate(&graph, 0) != 0) return;
  GraphNode last = nullptr;
  const bool complete = std::ranges::all_of(launches, [&](Launch& launch) {
    const auto& [groups, threads] = launch.grid;
    const KernelNode node = {
        launch.function, {groups[0], groups[1], groups[2]}, {threads[0], threads[1], threads[2]}, 0, addresses(launch)};
    GraphNode previous = last;
    return cu().GraphAddKernelNode(&last, graph, previous ? &previous : nullptr, previous ? 1 : 0, &node) == 0;
  });
  // Without a graph the launches still go singly.
  if (GraphExec ready = nullptr; complete && cu().GraphInstantiateWithFlags(&ready, graph, 0) == 0)
    replays_.insert(replays_.begin(), {{launches.begin(), launches.end()}, ready});
  cu().GraphDestroy(graph);
  if (replays_.size() > max_graphs) {
    cu().GraphExecDestroy(replays_.back().graph);
    replays_.pop_back();
  }
}

}  // namespace loft::device::cuda
