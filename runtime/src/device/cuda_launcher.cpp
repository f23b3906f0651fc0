#include "device/cuda_launcher.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace loft::device::cuda {
namespace {

/// Launches that must be periodic before a graph is made, and the most that a graph holds.
constexpr std::size_t evidence = 64;
constexpr std::size_t graph_length = 32;
constexpr std::size_t max_graphs = 16;
constexpr double large_launch = 0x1p22;
/// About how many replays pay for making a graph.
constexpr std::int64_t graph_cost = 4;

}  // namespace

Launcher::Replay::~Replay() {
  if (ready) cu().GraphExecDestroy(ready);
  if (graph) cu().GraphDestroy(graph);
}

void Launcher::Launches::add(const Launch& launch) {
  if (count == items.size()) items.emplace_back();
  items[count++] = launch;
}

std::span<Launcher::Launch> Launcher::Launches::take_all() { return std::span(items).first(std::exchange(count, 0)); }

void Launcher::launch(Function function, const Grid& grid, std::span<const Argument> arguments) {
  next_.function = function;
  next_.grid = grid;
  next_.arguments.clear();
  for (const Argument& argument : arguments) next_.arguments.push_back(argument.bits + argument.offset);

  if (following_ && !following_->launches[held_.count].resembles(next_)) send_held();
  if (!following_) following_ = replay_that_starts_with(next_);
  if (following_) {
    held_.add(next_);
    if (held_.count == following_->launches.size()) replay_held();
  } else {
    send(next_);
    look_for_period();
  }
  // A large kernel gains nothing from a graph, and should start while the host goes on.
  double threads = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) threads *= double(grid.groups[axis]) * grid.threads[axis];
  if (threads > large_launch) flush();
}

void Launcher::flush() {
  send_held();
  sent_.count = 0;
}

KernelNode Launcher::describe(Launch& launch) {
  addresses_.clear();
  for (std::uint64_t& argument : launch.arguments) addresses_.push_back(&argument);
  const auto& [groups, threads] = launch.grid;
  return {
      launch.function, {groups[0], groups[1], groups[2]}, {threads[0], threads[1], threads[2]}, 0, addresses_.data()};
}

Launcher::Replay* Launcher::replay_that_starts_with(const Launch& launch) {
  const auto found =
      std::ranges::find_if(replays_, [&](const Replay& old) { return old.launches[0].resembles(launch); });
  return found == replays_.end() ? nullptr : &*found;
}

void Launcher::send(Launch& launch) {
  const UsingContext current(context_);
  const KernelNode node = describe(launch);
  check(cu().LaunchKernel(node.function, node.groups[0], node.groups[1], node.groups[2], node.threads[0],
                          node.threads[1], node.threads[2], 0, stream_, node.parameters, nullptr),
        "launching a kernel");
  sent_.add(launch);
}

void Launcher::send_held() {
  following_ = nullptr;
  for (Launch& launch : held_.take_all()) send(launch);
}

void Launcher::replay_held() {
  const UsingContext current(context_);
  const std::span<Launch> held = held_.take_all();
  for (std::size_t index = 0; index < held.size(); ++index) {
    if (held[index] == following_->launches[index]) continue;
    const KernelNode node = describe(held[index]);
    check(cu().GraphExecKernelNodeSetParams(following_->ready, following_->nodes[index], &node), "updating a graph");
    following_->launches[index] = held[index];
  }
  check(cu().GraphLaunch(following_->ready, stream_), "launching a graph");
  sent_.count = 0;
  ++credit_;
}

void Launcher::look_for_period() {
  if (sent_.count < evidence) return;
  const std::span<Launch> recent = sent_.take_all().last(evidence);
  if (credit_ < -graph_cost * std::int64_t(max_graphs)) return;
  // The length at which the fewest arguments will change, and of those the longest.
  std::size_t best = 0, fewest_changes = evidence;
  for (std::size_t length = graph_length; length > graph_length / 2; --length) {
    if (!std::equal(recent.begin() + length, recent.end(), recent.begin(), std::mem_fn(&Launch::resembles))) continue;
    std::size_t changes = 0;
    for (std::size_t index = 0; index < graph_length; ++index) changes += recent[index] != recent[index + length];
    if (changes < fewest_changes) best = length;
    fewest_changes = std::min(fewest_changes, changes);
  }
  if (best > 0) record(recent.last(best));
}

void Launcher::record(std::span<Launch> launches) {
  credit_ -= graph_cost;
  const UsingContext current(context_);
  Replay& replay = replays_.emplace_front();
  replay.launches.assign(launches.begin(), launches.end());
  const auto add_node = [&](Launch& launch) {
    const KernelNode node = describe(launch);
    GraphNode added = nullptr;
    const GraphNode* previous = replay.nodes.empty() ? nullptr : &replay.nodes.back();
    const int status = cu().GraphAddKernelNode(&added, replay.graph, previous, previous ? 1 : 0, &node);
    replay.nodes.push_back(added);
    return status == 0;
  };
  // Without a graph the launches still go singly.
  if (cu().GraphCreate(&replay.graph, 0) != 0 || !std::ranges::all_of(launches, add_node) ||
      cu().GraphInstantiateWithFlags(&replay.ready, replay.graph, 0) != 0)
    replays_.pop_front();
  if (replays_.size() > max_graphs) replays_.pop_back();
}

}  // namespace loft::device::cuda
