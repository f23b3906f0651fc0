#include "analysis/conflicts.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "analysis/facts.hpp"
#include "ir/build.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

constexpr std::int64_t assumed_trips = 17, most_trips = 1024, most_points_an_iteration = 64;

/// Evaluates nodes for given counters.
class Example {
 public:
  struct Number {
    std::uint64_t bits = 0;
    bool invented = false;  // it rests on a number that stands in for an unknown one
  };
  std::vector<std::pair<Expr, Number>> counters;

  /// The invented numbers rise in one example and fall in the other, so that no chance order decides.
  Example(const Graph& graph, int first_varying, bool rising) : graph_(graph), first_(first_varying), rising_(rising) {}

  std::optional<Number> evaluate(const Expr& node) {
    budget_ = 300;
    return number(node);
  }

 private:
  std::optional<Number> number(const Expr& node) {
    if (node->op == Op::Literal) return Number{node->bits};
    if (--budget_ < 0 || node->type.lanes > 1 || plan::is_float(node->type.scalar)) return std::nullopt;
    for (const auto& [counter, value] : counters) {
      if (counter == node) return value;
    }
    if (const std::optional<Number> computed = node->op == Op::Load ? look_up(node) : calculate(node)) return computed;
    if (!graph_.is_invariant(node, first_) || plan::size_of(node->type.scalar) < 4) return std::nullopt;
    const std::uint64_t rank = invented_.try_emplace(node, invented_.size()).first->second % 16;
    const std::uint64_t offset = rank * (211 + 37 * rank);
    return Number{rising_ ? 1009 + offset : 14009 - offset, true};
  }

  std::optional<Number> look_up(const Expr& load) {
    const Array& array = *load->array;
    if (array.space != Space::Table && array.space != Space::RowOffsets) return std::nullopt;
    const std::optional<Number> index = number(load->operands[0]);
    if (!index) return index;
    if (array.space == Space::RowOffsets) return Number{(index->bits + 1) * 0x9E3779B1 << 12, true};
    return index->bits < array.values.size() ? std::optional(Number{array.values[index->bits]}) : std::nullopt;
  }

  std::optional<Number> calculate(const Expr& node) {
    if (!plan::is_arithmetic(node->op)) return std::nullopt;
    const std::optional<Number> a = number(node->operands[0]);
    if (const std::optional<Choice> choice = as_choice(node); choice && a) {
      std::optional<Number> chosen = number(a->bits ? choice->then : choice->otherwise);
      if (chosen) chosen->invented |= a->invented;
      return chosen;
    }
    const std::optional<Number> b = a && node->operands.size() > 1 ? number(node->operands[1]) : a;
    if (!a || !b) return std::nullopt;
    // The bits of an invented mask or shift count mean nothing.
    const bool on_bits = node->op >= Op::Shl && node->op <= Op::BitXor;
    if (on_bits && (b->invented || (a->invented && node->operands[1]->op != Op::Literal))) return std::nullopt;
    return Number{plan::apply(node->op, node->type.scalar, node->operands[0]->type.scalar, a->bits, b->bits),
                  a->invented || b->invented};
  }

  const Graph& graph_;
  int first_;
  bool rising_;
  std::unordered_map<Expr, std::uint64_t> invented_;
  int budget_ = 0;
};

/// One execution of an access.
struct Touch {
  std::uint64_t context = 0;  // a hash of the counters that must agree
  std::int64_t address = 0;
  std::optional<std::int64_t> iteration;  // none if the access lies outside the loop
  bool doubtful = false;                  // data decides whether it happens
  std::size_t access = 0;
};

/// As in `for (j = lo; j < std::min(lo + 4, n); ++j)`.
bool is_short_by_form(const Expr& begin, const Expr& end) {
  if (end->op != Op::Min) return (polynomial_of(end) - polynomial_of(begin)).constant().has_value();
  return std::ranges::any_of(end->operands, [&](const Expr& limit) { return is_short_by_form(begin, limit); });
}

class Search {
 public:
  using Found = std::map<std::pair<std::size_t, std::size_t>, std::int64_t>;

  Search(const Flow& flow, const Pairs& pairs, const std::vector<const Effect*>& accesses, Evidence evidence,
         bool rising)
      : flow_(flow),
        pairs_(pairs),
        accesses_(accesses),
        likely_(evidence == Evidence::Likely),
        example_(flow.graph, pairs.first_varying(), rising) {}

  Found run() {
    one_subscript_ = std::ranges::count(accesses_, accesses_[0]->index, &Effect::index) == std::ssize(accesses_);
    for (std::size_t k = 0; k < accesses_.size(); ++k) {
      std::vector<const FlowLoop*> loops;
      for (const FlowLoop* loop = accesses_[k]->loop; loop; loop = loop->parent) loops.push_back(loop);
      enumerate(std::move(loops), Touch{.access = k}, most_points_an_iteration);
    }
    std::ranges::sort(touches_, {}, [](const Touch& touch) {
      return std::tie(touch.context, touch.address, touch.iteration, touch.access);
    });
    constexpr std::size_t window = 64;
    for (std::size_t a = 0; a < touches_.size(); ++a) {
      const Touch& first = touches_[a];
      for (std::size_t b = a; b < std::min(touches_.size(), a + window); ++b) {
        const Touch& second = touches_[b];
        if (second.context != first.context || second.address - first.address >= accesses_[first.access]->size) break;
        compare(first, second);
        compare(second, first);
      }
    }
    return std::move(found_);
  }

 private:
  void compare(const Touch& write, const Touch& other) {
    const Effect &writer = *accesses_[write.access], &partner = *accesses_[other.access];
    const bool commute = writer.kind == Effect::Kind::Atomic && partner.kind == Effect::Kind::Atomic;
    if (!writer.writes() || (!likely_ && (commute || (write.doubtful && other.doubtful)))) return;
    const std::int64_t distance = write.iteration && other.iteration ? *other.iteration - *write.iteration : 1;
    if (distance == 0) return;
    std::int64_t& best = found_.try_emplace({write.access, other.access}, distance).first->second;
    if (std::pair(std::abs(distance), -distance) < std::pair(std::abs(best), -best)) best = distance;
  }

  bool is_fixed(const FlowLoop& loop) const { return pairs_.fixed && pairs_.fixed->is_within(loop); }

  /// How many iterations to try, of a loop with `depth` more inside it.
  std::int64_t tries(const FlowLoop& loop, std::optional<std::int64_t> known, std::int64_t room,
                     std::size_t depth) const {
    if (&loop == pairs_.differing) {
      return std::min(known.value_or(assumed_trips), one_subscript_ || pairs_.fixed ? assumed_trips : most_trips);
    }
    if (is_fixed(loop)) return std::min<std::int64_t>(known.value_or(3), 3);
    return std::min(known.value_or(likely_ ? room : 2), depth == 0 ? room : std::min<std::int64_t>(room, 4));
  }

  /// `loops` is innermost first.
  void enumerate(std::vector<const FlowLoop*> loops, Touch touch, std::int64_t room) {
    if (loops.empty()) return record(touch);
    const FlowLoop& loop = *loops.back();
    loops.pop_back();
    touch.doubtful |= loop.leaves_early() && !is_fixed(loop);
    if (!loop.counter) return enumerate(loops, touch, room);

    std::optional<Example::Number> begin = example_.evaluate(loop.counter->operands[0]);
    const std::optional<Example::Number> end = example_.evaluate(loop.counter->operands[1]);
    const std::int64_t trips = begin && end ? std::int64_t(end->bits - begin->bits) : -1;
    const bool exact = begin && end && !begin->invented && !end->invented;
    // A quotient of invented numbers is small by chance.
    const bool known = exact || (trips > 0 && trips < 200 &&
                                 (!likely_ || is_short_by_form(loop.counter->operands[0], loop.counter->operands[1])));
    // The loop in question is taken to be long, whatever order the invented numbers have.
    if (!known && trips <= 0 && !likely_ && !(&loop == pairs_.differing && !loop.parent)) return;
    if (!begin) begin = Example::Number{};

    const std::int64_t count = tries(loop, known ? std::optional(trips) : std::nullopt, room, loops.size());
    const bool multiplies = &loop != pairs_.differing && !is_fixed(loop);
    for (std::int64_t k = 0; k < count; ++k) {
      Touch next = touch;
      if (&loop == pairs_.differing) next.iteration = std::int64_t(begin->bits + k);
      if (is_fixed(loop)) next.context = touch.context * 5 + k + 1;
      example_.counters.emplace_back(loop.counter, Example::Number{begin->bits + k, begin->invented});
      enumerate(loops, next, multiplies ? std::max<std::int64_t>(room / count, 1) : room);
      example_.counters.pop_back();
    }
  }

  void record(Touch touch) {
    const Effect& access = *accesses_[touch.access];
    for (const Expr& guard : likely_ ? std::vector<Expr>{} : access.guards) {
      if (flow_.graph.is_invariant(guard, flow_.root().first)) return;  // the launch decides
      const std::optional<Example::Number> holds = example_.evaluate(guard);
      if (holds && !holds->bits) return;
      touch.doubtful |= !holds;
    }
    const std::optional<Example::Number> index = example_.evaluate(access.index);
    if (!index) return;
    touch.address = std::int64_t(index->bits * plan::size_of(access.array->element) << 2) >> 2;
    touches_.push_back(touch);
  }

  const Flow& flow_;
  const Pairs& pairs_;
  const std::vector<const Effect*>& accesses_;
  bool likely_, one_subscript_ = false;
  Example example_;
  std::vector<Touch> touches_;
  Found found_;
};

std::uint64_t number_of(const Flow& flow, const FlowLoop* loop) {
  const auto found = std::ranges::find_if(flow.loops, [&](const FlowLoop& other) { return &other == loop; });
  return found - flow.loops.begin();
}

}  // namespace

int Pairs::first_varying() const {
  const FlowLoop* top = differing;
  while (top->parent != fixed) top = top->parent;
  return top->first;
}

std::vector<const Effect*> Pairs::global_accesses(const Flow& flow) const {
  std::vector<const Effect*> accesses;
  for (const Effect& effect : flow.effects) {
    if (effect.is_global() && effect.loop->is_within(*region)) accesses.push_back(&effect);
  }
  return accesses;
}

std::uint64_t Pairs::encode(const Flow& flow) const {
  return number_of(flow, differing) | number_of(flow, region) << 20 | std::uint64_t{fixed == region} << 40;
}

Pairs Pairs::decode(const Flow& flow, std::uint64_t bits) {
  constexpr std::uint64_t mask = (1 << 20) - 1;
  const FlowLoop& region = flow.loops.at(bits >> 20 & mask);
  return {&flow.loops.at(bits & mask), &region, bits >> 40 ? &region : region.parent};
}

std::string Conflict::describe() const {
  const std::string array = "'" + write->array->buffer->name + "'";
  if (write == other) return "different iterations write the same element of " + array;
  const std::string count = std::to_string(std::abs(distance));
  const std::string which = distance == 1    ? "the previous iteration"
                            : distance == -1 ? "the next iteration"
                                             : "the iteration " + count + (distance > 0 ? " before" : " after") + " it";
  return std::string("an iteration ") + (other->writes() ? "writes" : "reads") + " the element of " + array + " that " +
         which + " writes (distance " + count + ")";
}

std::vector<Conflict> find_conflicts(const Flow& flow, const Pairs& pairs, const std::vector<const Effect*>& accesses,
                                     Evidence evidence) {
  std::vector<Conflict> conflicts;
  std::unordered_set<const void*> searched;
  for (const Effect* write : accesses) {
    if (!write->writes() || !searched.insert(storage_of(write->array)).second) continue;
    std::vector<const Effect*> group;
    std::ranges::copy_if(accesses, std::back_inserter(group),
                         [&](const Effect* other) { return storage_of(other->array) == storage_of(write->array); });
    const Search::Found found = Search(flow, pairs, group, evidence, true).run();
    const bool confirm = evidence == Evidence::Shown && !found.empty();
    const Search::Found again = confirm ? Search(flow, pairs, group, evidence, false).run() : found;
    for (const auto& [pair, distance] : found) {
      if (again.contains(pair)) conflicts.push_back({group[pair.first], group[pair.second], distance});
    }
  }
  return conflicts;
}

}  // namespace loft::analysis
