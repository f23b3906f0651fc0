// The entry points of translated loops.
#include "loft/glue.hpp"

#include <pthread.h>

#include <utility>

#include "launch/profile/report.hpp"
#include "launch/profile/timeline.hpp"
#include "launch/runner.hpp"

namespace loft::launch {
namespace {

class Thread {
 public:
  /// It outlives the thread's `thread_local` objects, and on the main thread the statics too: they may run loops.
  static Thread& current() { return current_ != nullptr ? *current_ : create(); }

  Runner& runner(Site& site) {
    if (site.number >= runners_.size()) runners_.resize(site.number + 1);
    std::unique_ptr<Runner>& own = runners_[site.number];
    if (own == nullptr) own = std::make_unique<Runner>(site, context);
    return *own;
  }

  ThreadContext context;
  const bool traces = !settings().trace_path.empty();
  int originals = 0;  // how many original loops are running, one inside another

 private:
  static Thread& create() {
    static const pthread_key_t key = [] {
      pthread_key_t created{};
      pthread_key_create(&created, [](void*) { delete std::exchange(current_, nullptr); });
      return created;
    }();
    current_ = new Thread;
    pthread_setspecific(key, current_);
    report_at_exit();
    return *current_;
  }

  static inline thread_local Thread* current_ = nullptr;
  std::vector<std::unique_ptr<Runner>> runners_;  // by site
};

bool run_traced(Runner& runner, const Site& site, Roots roots) {
  const std::unique_ptr<const Site, void (*)(const Site*)> reset(&site,
                                                                 [](const Site*) { attribute_transfers_to(nullptr); });
  attribute_transfers_to(&site);
  return runner.run(roots);
}

/// `originals` is how many original loops the caller starts if this returns false.
bool try_launch(glue::Loop& loop, Roots roots, int originals) {
  Site& site = Site::of(loop);
  try {
    Thread& thread = Thread::current();
    if (thread.originals == 0) {
      Runner& runner = thread.runner(site);
      if (thread.traces ? run_traced(runner, site, roots) : runner.run(roots)) return true;
    }
    thread.originals += originals;
    return false;
  } catch (const FailedCheck& failure) {
    throw error(failure.what());
  } catch (const error& failure) {
    throw error(site.place() + ": " + failure.what());
  }
}

}  // namespace
}  // namespace loft::launch

namespace loft::glue {

bool launch(Loop& loop, const void* const* roots) { return loft::launch::try_launch(loop, roots, 1); }

bool launch_fused(Loop& loops, const void* const* roots) { return loft::launch::try_launch(loops, roots, 0); }

void ran_on_host(Loop&) {
  auto& thread = loft::launch::Thread::current();
  if (--thread.originals > 0 || thread.context.verification == nullptr) return;
  std::exchange(thread.context.verification, nullptr)->conclude();
}

}  // namespace loft::glue
