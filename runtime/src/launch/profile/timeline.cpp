#include "launch/profile/timeline.hpp"

#include <chrono>
#include <cstdlib>
#include <deque>

#include "device/environment.hpp"
#include "memory/traffic.hpp"

namespace loft::launch {
namespace {

using Clock = std::chrono::steady_clock;

thread_local const Site* current_site = nullptr;

int thread_number() {
  static std::atomic<int> threads = 0;
  thread_local const int number = threads++;
  return number;
}

class Timeline {
 public:
  Timeline() {
    if (!settings().trace_path.empty()) memory::observe_transfers(on_transfer);
  }

  static Timeline& instance() {
    static auto* const timeline = new Timeline;
    return *timeline;
  }

  /// Ties the device's clock to the host's.
  void anchor(device::Queue& queue) {
    const std::scoped_lock lock(mutex_);
    if (anchors_.contains(&queue)) return;
    std::unique_ptr<device::Event> event = queue.mark();
    event->wait();
    anchors_.emplace(&queue, Anchor{std::move(event), since_origin(Clock::now())});
    // Registered after the driver has loaded, this runs before the driver shuts down.
    std::atexit([] { instance().close(); });
  }

  struct Timing {
    Site* site;
    device::Device* device;
    const plan::Variant* variant;
    device::Queue* queue;
    int thread;
    std::unique_ptr<device::Event> start, stop;
  };

  void add(Timing timing) {
    constexpr std::size_t most_pending = 512;
    const std::scoped_lock lock(mutex_);
    pending_.push_back(std::move(timing));
    resolve(closed_ ? 0 : most_pending);
  }

  std::vector<Episode> close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    try {
      resolve(0);
    } catch (const error& failure) {
      environment::warn(std::string("warning: some kernels could not be timed: ") + failure.what());
    }
    return episodes_;
  }

 private:
  struct Anchor {
    std::unique_ptr<device::Event> event;
    double seconds;
  };

  static void on_transfer(const memory::Transfer& transfer) {
    Timeline& self = instance();
    const double start = self.since_origin(transfer.start);
    const std::scoped_lock lock(self.mutex_);
    self.keep({current_site, transfer.direction == memory::Direction::ToDevice ? "to device" : "to host", true,
               thread_number(), start, self.since_origin(transfer.end) - start, transfer.bytes});
  }

  double since_origin(Clock::time_point time) const { return std::chrono::duration<double>(time - origin_).count(); }

  void keep(Episode episode) {
    constexpr std::size_t most_episodes = 1000000;
    if (episodes_.size() < most_episodes) episodes_.push_back(std::move(episode));
  }

  void resolve(std::size_t leave) {
    while (pending_.size() > leave && pending_.front().device->alive()) {
      const Timing timing = std::move(pending_.front());
      pending_.pop_front();
      const double seconds = timing.stop->seconds_since(*timing.start);
      timing.site->tally.kernel_seconds.at(std::size_t(timing.device->properties().target)) += seconds;
      if (settings().trace_path.empty()) continue;
      const Anchor& anchor = anchors_.at(timing.queue);
      const double start = anchor.seconds + timing.start->seconds_since(*anchor.event);
      keep({timing.site, timing.variant->name, false, timing.thread, start, seconds});
    }
  }

  const Clock::time_point origin_ = Clock::now();
  std::mutex mutex_;
  std::map<device::Queue*, Anchor> anchors_;
  std::deque<Timing> pending_;
  std::vector<Episode> episodes_;
  bool closed_ = false;
};

thread_local Stopwatch* stopwatch = nullptr;

}  // namespace

void KernelTimer::start() {
  if (stopwatch == nullptr && !settings().is_reported()) return;
  if (stopwatch == nullptr) Timeline::instance().anchor(queue_);
  start_ = queue_.mark();
}

void KernelTimer::record(const plan::Variant& variant) {
  std::unique_ptr<device::Event> stop = queue_.mark();
  if (stopwatch != nullptr) {
    stopwatch->seconds += stop->seconds_since(*start_);
  } else {
    Timeline::instance().add(
        {&site_, &device_, &variant, &queue_, thread_number(), std::move(start_), std::move(stop)});
  }
}

Stopwatch::Stopwatch() { stopwatch = this; }

Stopwatch::~Stopwatch() { stopwatch = nullptr; }

void attribute_transfers_to(const Site* site) {
  Timeline::instance();
  current_site = site;
}

std::vector<Episode> finish_timeline() { return Timeline::instance().close(); }

}  // namespace loft::launch
