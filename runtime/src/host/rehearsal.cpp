#include "host/rehearsal.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "host/heap.hpp"
#include "memory/probe.hpp"
#include "memory/residency.hpp"

namespace loft::host {
namespace {

using memory::Range;

// Indirect subscripts are followed iteration by iteration up to these counts: the first if the alternative is to
// move one array, the second if it is to synchronise.
constexpr std::int64_t few_iterations = 128, many_iterations = 4096;
constexpr std::int64_t page_bytes = 4096;
constexpr Range everything{0, std::numeric_limits<std::int64_t>::max() / 2};

bool is_step(const Node& node) { return node.op >= Op::Read; }

/// The terms that a node uses; -1 for none.
std::array<int, 4> operands(const Node& node) {
  return {node.a, node.op == Op::Load ? -1 : node.b, node.c, node.guard};
}

/// The bytes may lie in a sanitiser's red zone, when the statement would not have read them.
[[gnu::no_sanitize("address", "thread")]] std::uint64_t peek(Range range) {
  std::uint64_t bits = 0;
  for (memory::Address at = range.end; at-- > range.begin;)
    bits = bits << 8 | *reinterpret_cast<volatile unsigned char*>(at);
  return bits;
}

/// Where an access may lie, if that is known.
std::optional<Range> extent(const Values& address, const Values& bytes) {
  const Range array = address.array;
  const Values end = add(address, bytes);
  if (!end.known()) {
    if (array.empty()) return std::nullopt;
    return Range{address.known() ? std::max(address.first, array.begin) : array.begin, array.end};
  }
  if (array.empty()) return Range{address.first, end.last()};
  return Range{std::max(address.first, array.begin), std::min(end.last(), array.end)};
}

}  // namespace

bool Action::writes() const {
  const Op op = step->op;
  return op == Op::Write || op == Op::Discard || op == Op::Free || op == Op::Copy || op == Op::Fill;
}

Rehearsal::Rehearsal(const Node* effects, const Word* arguments, bool late)
    : nodes_(effects), arguments_(arguments), late_(late) {
  while (!is_step(nodes_[first_step_])) ++first_step_;
  terms_.resize(first_step_);
  actions_.reserve(8);
}

bool Rehearsal::run() {
  do {
    forget_from(0);
    actions_.clear();
    fetches_.clear();
    if (!run_steps()) return false;
  } while (find_clobbered_loads());
  return true;
}

bool Rehearsal::run_steps() {
  for (const Node* step = nodes_ + first_step_; step->op != Op::End; ++step) {
    if (step->flags & Node::Late) {
      if (!late_) break;
      digesting_ = false;
    }
    if (!run_step(*step, step->loop != 0)) return false;
  }
  return true;
}

bool Rehearsal::run_step(const Node& step, bool may_enumerate) {
  if (step.guard >= 0 && value(step.guard).is_false()) return true;
  if (step.op == Op::Synchronise) return false;
  if (step.a >= 0 && value(step.a).kind == Values::Kind::Fresh && step.op != Op::Copy) return true;
  std::optional<Action> action = locate(step);
  if (may_enumerate && step.a >= 0 && terms_[step.a].scattered) {
    const std::vector<int> counters = counters_of(step);
    if (iterations(counters) <= (action ? few_iterations : many_iterations)) return enumerate(step, counters, 0);
  }
  if (!action && (step.op == Op::Read || step.op == Op::ReadText)) action = Action{.step = &step, .hull = everything};
  if (action) actions_.push_back(*action);
  return action.has_value();
}

std::optional<Action> Rehearsal::locate(const Node& step) {
  Action action{.step = &step, .sure = step.guard < 0 || value(step.guard).is_true()};
  if (step.a < 0) return action;
  action.address = value(step.a);
  if (step.c >= 0 && step.op != Op::Write) action.operand = value(step.c);
  Values bytes = step.b >= 0 ? value(step.b) : Values{};
  if (step.op == Op::Copy) {
    if (!bytes.known() || (!action.operand.known() && action.operand.kind != Values::Kind::Fresh)) return std::nullopt;
    if (action.address.kind == Values::Kind::Fresh)
      return Action{.step = &step, .bytes = bytes.last(), .operand = action.operand};
  }
  if (step.op == Op::Free) {
    // Only a pointer that is surely freed is surely valid.
    if (!action.sure || !action.address.single()) return std::nullopt;
    const auto size = block_size(action.address.first, step.n == 1);
    bytes = size ? Values::of(*size) : Values{};
  }
  if (step.op == Op::ReadText && action.address.single() && action.address.array.empty()) return action;
  const std::optional<Range> hull = extent(action.address, bytes);
  if (!hull) return std::nullopt;
  action.hull = *hull;
  if (!add(action.address, bytes).known()) action.address = {};
  action.bytes = action.address.known() ? bytes.last() : 0;
  action.whole = action.sure && (step.flags & Node::Certain) && action.address.full && bytes.single();
  return action;
}

std::vector<int> Rehearsal::counters_of(const Node& step) const {
  std::vector<bool> used(first_step_);
  const auto use = [&](const Node& node) {
    for (int operand : operands(node))
      if (operand >= 0) used[operand] = true;
  };
  use({.op = step.op, .a = step.a, .b = step.b});
  std::vector<int> counters;
  for (int index = first_step_; index-- > 0;) {
    if (!used[index]) continue;
    use(nodes_[index]);
    if (nodes_[index].op == Op::Counter) counters.insert(counters.begin(), index);
  }
  return counters;
}

/// At most; or some number above `many_iterations`.
std::int64_t Rehearsal::iterations(const std::vector<int>& counters) {
  std::int64_t product = 1;
  for (int counter : counters) {
    const Values& trips = value(nodes_[counter].a);
    if (!trips.known() || trips.last() > many_iterations || product > many_iterations) return many_iterations + 1;
    product *= trips.last();
  }
  return product;
}

bool Rehearsal::enumerate(const Node& step, const std::vector<int>& counters, std::size_t level) {
  if (level == counters.size()) return run_step(step, false);
  const int counter = counters[level];
  const Values trips = value(nodes_[counter].a);
  bool located = trips.single();
  for (std::int64_t k = 0; located && k < trips.first; ++k) {
    terms_[counter].pinned = k;
    forget_from(counter);
    located = enumerate(step, counters, level + 1);
  }
  terms_[counter].pinned.reset();
  forget_from(counter);
  return located;
}

/// Loads in a loop are first taken to be invariant. This finds those that are not.
bool Rehearsal::find_clobbered_loads() {
  bool found = false;
  for (const Action& action : actions_) {
    if (!action.writes() || action.step->loop == 0 || action.step->op == Op::Discard) continue;
    const bool settles = action.step->flags & Node::Settles;
    for (const auto& [term, range] : fetches_) {
      const Node& load = nodes_[term];
      if (load.loop != action.step->loop || !range.meets(action.hull)) continue;
      if (settles && (load.flags & Node::Settles)) continue;
      auto& clobbered = terms_[term].clobbered;
      const bool fresh = settles && action.address.single() && value(load.a).single();
      if (clobbered == Values::Kind::Unknown || (clobbered && fresh)) continue;
      clobbered = fresh ? Values::Kind::Fresh : Values::Kind::Unknown;
      found = true;
    }
  }
  return found;
}

void Rehearsal::forget_from(int index) {
  for (; index < first_step_; ++index) terms_[index].values.reset();
}

const Values& Rehearsal::value(int index) {
  Term& term = terms_[index];
  if (!term.values) {
    term.values = compute(index);
    for (int operand : operands(nodes_[index])) term.scattered |= operand >= 0 && terms_[operand].scattered;
  }
  return *term.values;
}

Values Rehearsal::compute(int index) {
  const Node& node = nodes_[index];
  const Values a = node.a >= 0 ? value(node.a) : Values{};
  switch (node.op) {
    case Op::Constant: return Values::of(node.n);
    case Op::Argument: return Values::of(arguments_[node.n]);
    case Op::Fresh: return Values::fresh();
    case Op::Load: return load(index);
    case Op::Offset: return offset(a, value(node.b));
    case Op::Within: {
      Values bounded = a;
      const Values &begin = value(node.b), &end = value(node.c);
      if (begin.known() && end.known()) bounded.array = {begin.first, end.last()};
      return bounded;
    }
    case Op::Index: return a.known() ? a : Values::between(0, node.n - 1);
    case Op::Add: return add(a, value(node.b));
    case Op::Multiply: return multiply(a, value(node.b));
    case Op::Divide: return divide(a, value(node.b));
    case Op::Remainder: return remainder(a, value(node.b));
    case Op::ShiftRight: return shift_right(a, value(node.b));
    case Op::Mask: return mask(a, value(node.b));
    case Op::Convert: return convert(a, int(node.n));
    case Op::Natural: return a.known() && a.first >= 0 ? a : Values{};
    case Op::Less: return less(a, value(node.b));
    case Op::Equal: return equal(a, value(node.b));
    case Op::And: return a.is_false() || value(node.b).is_false() ? Values::of(0) : a.is_true() ? value(node.b) : a;
    case Op::Or: return a.is_true() || value(node.b).is_true() ? Values::of(1) : a.is_false() ? value(node.b) : a;
    case Op::Select:
      return a.is_true() ? value(node.b) : a.is_false() ? value(node.c) : either(value(node.b), value(node.c));
    case Op::Trips: return trips(a, value(node.b), node.n == 1);
    case Op::Counter: return count(index);
    default: return {};
  }
}

Values Rehearsal::count(int index) {
  if (terms_[index].pinned) return Values::of(*terms_[index].pinned);
  const Values& trips = value(nodes_[index].a);
  if (!trips.known()) return {};
  Values counter = Values::between(0, std::max(trips.last() - 1, 0L));
  counter.full = trips.single();
  counter.counters = std::uint64_t{1} << (index % 64);
  return counter;
}

Values Rehearsal::load(int index) {
  const Node& node = nodes_[index];
  const int type = int(node.n);
  const Values address = value(node.a);
  terms_[index].scattered |= address.known() && !address.single();
  if (!address.single() || terms_[index].clobbered == Values::Kind::Unknown) return convert({}, type);
  const Range range{address.first, address.first + std::abs(type)};
  if (node.loop != 0) fetches_.push_back({index, range});
  if (terms_[index].clobbered) return Values::fresh();
  const std::optional<Values> own = stored(node, range);
  return convert(own ? *own : fetch(node, range), type);
}

/// What the statement itself will have put there.
std::optional<Values> Rehearsal::stored(const Node& load, Range range) {
  const Node* position = nodes_ + first_step_ + load.b;
  for (std::size_t k = actions_.size(); k-- > 0;) {
    const Action& action = actions_[k];
    const Node& step = *action.step;
    if (&step >= position || !action.writes() || !action.hull.meets(range)) continue;
    const bool plain = step.op == Op::Write && action.address.single();
    if (plain && (step.flags & Node::Settles)) return Values::fresh();
    return plain && action.sure && step.c >= 0 && step.loop == 0 && action.hull == range ? value(step.c) : Values{};
  }
  return std::nullopt;
}

Values Rehearsal::fetch(const Node& load, Range range) {
  const memory::Address page = range.begin / page_bytes;
  if (!(load.flags & Node::Safe) && (page != readable_page_ || (range.end - 1) / page_bytes != page)) {
    std::uint64_t ignored = 0;
    if (!memory::try_read(&ignored, reinterpret_cast<const void*>(range.begin), range.size())) return {};
    readable_page_ = page;
  }
  if (memory::holding) memory::acquire(range, memory::Intent::Read);
  const std::uint64_t bits = peek(range);
  if (digesting_) inputs_ = (inputs_ ^ inputs_ >> 29 ^ bits) * 0x9e3779b97f4a7c15 + 1;
  return Values::of(std::int64_t(bits));
}

}  // namespace loft::host
