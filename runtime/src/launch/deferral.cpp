#include "launch/deferral.hpp"

#include <utility>

#include "memory/residency.hpp"

namespace loft::launch {
namespace {

bool has_same_values(const Dispatch& a, const Dispatch& b) {
  const auto same_value = [](const device::Argument& x, const device::Argument& y) { return x.size == 0 || x == y; };
  const auto same_call = [&](const Call& x, const Call& y) {
    return x.step == y.step && x.grid == y.grid && std::ranges::equal(x.arguments, y.arguments, same_value);
  };
  return a.specialisation.variant == b.specialisation.variant &&
         a.specialisation.constants == b.specialisation.constants && std::ranges::equal(a.calls, b.calls, same_call);
}

/// Whether the two differ only in that one's source is the other's destination.
bool exchange_buffers(const Launch& a, const Launch& b) {
  if (&a.library != &b.library || a.fused.empty() || a.placement.shape != b.placement.shape) return false;
  if (!a.placement.rows.empty() || !a.placement.aliases().empty() || !b.placement.aliases().empty()) return false;
  const auto exchanges = [&](const Dispatch& fused) {
    std::vector<Address> addresses = a.placement.addresses;
    std::swap(addresses[fused.variant->source], addresses[fused.variant->destination]);
    return addresses == b.placement.addresses;
  };
  return has_same_values(a.dispatch, b.dispatch) && std::ranges::equal(a.fused, b.fused, has_same_values) &&
         std::ranges::all_of(a.fused, exchanges);
}

/// The longest variant that stands for fewer than `count` launches, since one more must follow it.
Dispatch* longest_within(Launch& launch, std::size_t count) {
  for (Dispatch& fused : launch.fused) {
    if (std::size_t(fused.variant->repeats) >= count) continue;
    if (fused.build == nullptr) fused.compile(launch.library);
    if (fused.build != nullptr && fused.is_runnable()) return &fused;
  }
  return nullptr;
}

}  // namespace

bool Deferral::follows(const std::shared_ptr<Launch>& launch) const {
  return last_ != nullptr && (launch == partner_ || exchange_buffers(*last_, *launch));
}

Launch::Outcome Deferral::run(const std::shared_ptr<Launch>& launch) {
  const bool can_wait = !launch->fused.empty() && memory::region_depth > 0;
  if (!can_wait || !follows(launch)) {
    forget();
    if (can_wait) last_ = launch;
    return launch->run();
  }
  if (launch != partner_) flush();
  launch->bind();  // which flushes, if it moves anything
  partner_ = std::exchange(last_, launch);
  if (held_++ == 0) {
    memory::Workspace& space = launch->scratchpad->space;
    space.defer([](void* self) { static_cast<Deferral*>(self)->release(0); }, this);
    for (const Launch* each : {last_.get(), partner_.get()}) space.await(each->placement.uses);
  }
  const std::size_t longest = launch->fused.front().variant->repeats;
  if (held_ > longest) release(longest);
  return launch->finish();
}

void Deferral::release(std::size_t keep) {
  // Nothing is held while the queue is being filled, in case that fails or calls back.
  std::size_t left = std::exchange(held_, 0);
  while (left > keep) {
    Launch& first = left % 2 == 1 ? *last_ : *partner_;
    Dispatch* const fused = longest_within(first, left);
    first.enqueue(fused != nullptr ? *fused : first.dispatch);
    left -= fused != nullptr ? fused->variant->repeats : 1;
  }
  held_ = left;
}

void Deferral::flush() {
  if (held_ == 0) return;
  last_->scratchpad->space.defer(nullptr, nullptr);
  release(0);
}

void Deferral::forget() {
  if (last_ == nullptr) return;
  flush();
  last_ = partner_ = nullptr;
}

}  // namespace loft::launch
