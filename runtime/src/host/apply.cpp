#include "host/apply.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "host/requests.hpp"
#include "memory/probe.hpp"
#include "memory/residency.hpp"

namespace loft::host {
namespace {

using memory::Intent;
using memory::Range;

void* pointer(memory::Address address) { return reinterpret_cast<void*>(address); }

void acquire(const Action& action, Intent intent) {
  if (action.hull.empty()) return;
  const Values& address = action.address;
  const std::int64_t width = address.width + action.bytes;
  if (!address.known() || address.rows == 1 || address.pitch <= width) return memory::acquire(action.hull, intent);
  const memory::Repeat rows{address.rows, address.pitch};
  memory::acquire(memory::ByteSet({address.first, address.first + width}, {&rows, 1}) & action.hull, intent);
}

void acquire_text(memory::Address at) {
  std::array<char, 256> piece{};
  constexpr auto size = std::int64_t(piece.size());
  for (;;) {
    const Range range{at, at / size * size + size};
    memory::acquire(range, Intent::Read);
    if (!memory::try_read(piece.data(), pointer(at), range.size()) || std::memchr(piece.data(), 0, range.size()))
      return;
    at = range.end;
  }
}

Range source_of(const Action& copy) {
  return copy.operand.known() ? Range{copy.operand.first, copy.operand.last() + copy.bytes} : Range{};
}

/// The device runs a fill or copy ahead of the whole statement, so the rest must not notice.
bool stands_alone(const Action& transfer, std::span<const Action> actions) {
  const Range source = transfer.step->op == Op::Copy ? source_of(transfer) : Range{};
  return std::ranges::none_of(actions, [&](const Action& other) {
    if (&other == &transfer) return false;
    if (other.step->op == Op::Copy && source_of(other).meets(transfer.hull) && &other > &transfer) return true;
    return other.hull.meets(transfer.hull) || (&other < &transfer && other.writes() && other.hull.meets(source));
  });
}

bool transfer_on_device(const Action& action, std::span<const Action> actions) {
  const Node& step = *action.step;
  if (!action.whole || step.loop != 0 || !action.address.single() || !action.operand.single()) return false;
  if (action.bytes <= 0 || !stands_alone(action, actions)) return false;
  void* to = pointer(action.address.first);
  if (step.op == Op::Copy) return memory::copy_on_device(to, pointer(action.operand.first), action.bytes);
  return memory::fill_on_device(to, action.bytes / step.n,
                                std::as_bytes(std::span(&action.operand.first, 1)).first(step.n));
}

/// Exit handlers run after the destructors of the exiting thread's variables.
void synchronise_at_exit() {
  struct Hook {
    ~Hook() { memory::synchronise(); }
  };
  thread_local const Hook hook;
}

/// Everything but forgetting, which waits until all reads have been served.
bool fetch(const Action& action) {
  switch (action.step->op) {
    case Op::ReadText:
      if (action.hull.empty() && action.address.single()) acquire_text(action.address.first);
      [[fallthrough]];
    case Op::Read: acquire(action, Intent::Read); return true;
    case Op::Post: post_request(action); return true;
    case Op::Complete: return complete_requests(action);
    case Op::Scalar: memory::acquire_scalars(); return true;
    case Op::Wait: memory::wait(); return true;
    case Op::Exit: synchronise_at_exit(); return !action.sure;
    case Op::Copy:
      if (!source_of(action).empty()) memory::acquire(source_of(action), Intent::Read);
      if ((action.step->flags & Node::Redo) && action.bytes > 0) {
        std::memcpy(pointer(action.address.first), pointer(action.operand.first), action.bytes);
      }
      break;
    default: break;
  }
  if (!action.whole && !(action.step->flags & Node::Quiet)) acquire(action, Intent::Write);
  return true;
}

void forget(const Action& action) {
  if (!action.writes() || (action.step->flags & Node::Quiet) || action.hull.empty()) return;
  const bool dies = action.step->op == Op::Discard || action.step->op == Op::Free;
  if (dies && action.address.single()) {
    memory::discard(action.hull);
  } else if (action.whole) {
    acquire(action, Intent::Overwrite);
  }
}

}  // namespace

Outcome apply(std::span<const Action> actions) {
  std::vector<const Action*> transferred;
  bool done = true;
  for (const Action& action : actions) {
    const Op op = action.step->op;
    if ((op == Op::Copy || op == Op::Fill) && transfer_on_device(action, actions)) {
      transferred.push_back(&action);
    } else {
      if (!fetch(action)) return Outcome::Failed;
      done &= op == Op::Read;
    }
  }
  for (const Action& action : actions)
    if (std::ranges::find(transferred, &action) == transferred.end()) forget(action);
  return done && !transferred.empty() ? Outcome::Done : Outcome::Ready;
}

}  // namespace loft::host
