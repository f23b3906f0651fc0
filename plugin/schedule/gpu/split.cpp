// Where there are too few points to fill the device, each point's reduction is cut into parts.
//
// The parts are one more axis, so another schedule can run them. A second kernel combines them in order, runs the few
// iterations that are left over, and finishes the point.
#include <algorithm>

#include "ir/build.hpp"
#include "ir/simplify.hpp"
#include "ir/walk.hpp"
#include "schedule/contract.hpp"
#include "schedule/gpu/draft.hpp"
#include "schedule/gpu/schedules.hpp"
#include "schedule/gpu/sweep.hpp"
#include "schedule/state.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

constexpr int fewest_parts = 4, most_parts = 128, shortest_part = 256, threads = 32;

/// The work of a point: code that stores nothing, a loop that only reduces, and the rest.
struct Reduction {
  Block before;
  For loop;
  Block after;
  std::vector<analysis::Pattern> patterns;
};

std::optional<Reduction> find_reduction(const Domain& domain) {
  const Block& body = domain.body;
  const auto is_long = [](const Stmt& stmt) { return has_long_loop(stmt); };
  const auto stmt = std::ranges::find_if(body, is_long);
  if (!domain.patterns.empty() || !domain.nest->carried.empty() || std::ranges::count_if(body, is_long) != 1 ||
      !stmt->as<For>()) {
    return std::nullopt;
  }
  Reduction found{{body.begin(), stmt}, *stmt->as<For>(), {stmt + 1, body.end()}};
  const For& loop = found.loop;
  if (writes_memory(found.before) || contains<Store>(loop.body) || contains<Atomic>(loop.body) || breaks(loop.body) ||
      !is_host(loop.begin) || !is_host(loop.end) ||
      literal_trips(loop).value_or(fewest_parts * shortest_part) < fewest_parts * shortest_part) {
    return std::nullopt;
  }
  analysis::Patterns patterns = analysis::find_patterns(loop);
  const auto is_plain = [](const analysis::Pattern& pattern) { return !pattern.scan && !pattern.position; };
  if (patterns.obstacle || patterns.list.empty() || !std::ranges::all_of(patterns.list, is_plain)) return std::nullopt;
  found.patterns = std::move(patterns.list);
  return found;
}

class Splitter {
 public:
  Splitter(const Domain& domain, Reduction reduction, const Expr& wanted_points)
      : domain_(domain),
        reduction_(std::move(reduction)),
        depth_(make_axis(reduction_.loop.counter, reduction_.loop.begin, reduction_.loop.end)),
        fold_(reduction_.patterns, [](const Var& var) { return ref(var); }),
        count_(parameter("parts", minimum(minimum(wanted_points / domain.points(), depth_.trips / shortest_part),
                                          wide(most_parts)))),
        length_(parameter("part_length", depth_.trips / maximum(count_, wide(1)))) {
    for (const Var& var : fold_.state) {
      const Array array{.name = var->name + "_parts",
                        .element = var->type.scalar,
                        .space = Space::Scratch,
                        .scratch = int(parts_.arrays.size())};
      parts_.arrays.push_back(std::make_shared<Array>(array));
      parts_.types.push_back(array.element);
    }
  }

  std::optional<Variant> run(Schedule schedule) const {
    std::optional<Variant> variant = schedule(in_parts());
    if (!variant || !variant->scratch.empty()) return std::nullopt;
    variant->name += "_split";
    variant->description += ", in parts";
    variant->condition = both(at_most(wide(fewest_parts), count_), variant->condition);
    for (const ArrayRef& array : parts_.arrays) {
      variant->scratch.push_back({domain_.points() * count_ * plan::size_of(array->element)});
    }
    variant->kernels.push_back(finishing());
    return variant;
  }

 private:
  Expr slot(const Expr& part) const {
    return part * as_index(parameter("points", domain_.points())) + domain_.position();
  }

  Domain in_parts() const {
    Domain result = domain_;
    const Var part = variable("part", Scalar::I32);
    const Scalar type = depth_.counter->type.scalar;
    result.axes.insert(result.axes.begin(), make_axis(part, integer(Scalar::I32, 0), cast(Scalar::I32, count_)));
    result.sliced = false;
    result.body = reduction_.before;
    assign(result.body, fold_.state, fold_.start);
    For loop = reduction_.loop;
    loop.counter = variable(depth_.counter->name, type);
    loop.begin = integer(type, 0);
    loop.end = parameter("length", cast(type, length_));
    loop.body.insert(loop.body.begin(),
                     Declare{depth_.counter, depth_.begin + cast(type, ref(part)) * loop.end + ref(loop.counter)});
    result.body.push_back(std::move(loop));
    parts_.store(result.body, slot(as_index(ref(part))), values_of(fold_.state));
    result.body = clone(result.body);
    simplify(result.body);
    return result;
  }

  Kernel finishing() const {
    Block point = reduction_.before;
    For parts = count_up("part", number(0), as_index(count_), number(1), [&](const Expr& part) {
      Block body;
      fold_.combine(body, fold_.state, values_of(fold_.state), parts_.load(slot(part)));
      return body;
    });
    For rest = reduction_.loop;
    rest.begin = parameter("rest", depth_.begin + cast(depth_.counter->type.scalar, count_ * length_));
    parts.hints.unroll = rest.hints.unroll = 16;
    append(point, {std::move(parts), std::move(rest)});
    append(point, reduction_.after);

    const std::vector<Digit> digits = digits_of(domain_, serial_order(domain_));
    const Expr items = count_items(digits);
    Block body;
    const Expr item = let(body, "item", group_index() * threads + thread_index());
    append_if(body, less(item, as_index(items)), at_point(domain_, unravel(domain_, digits, item), point));
    simplify(body);
    contract(body, domain_.nest->contract);
    return {.name = "_total",
            .body = std::move(body),
            .groups = {ceil_div(items, wide(threads))},
            .threads = {number(threads)}};
  }

  const Domain& domain_;
  Reduction reduction_;
  Axis depth_;
  Fold fold_;
  Expr count_, length_;  // of the parts: host i64
  StateArrays parts_;
};

}  // namespace

std::optional<Variant> split(const Domain& domain, Schedule schedule, std::int64_t points_for_each_unit) {
  std::optional<Reduction> reduction = find_reduction(domain);
  if (!reduction) return std::nullopt;
  return Splitter(domain, std::move(*reduction), operation(Op::Units, Scalar::I64) * points_for_each_unit)
      .run(schedule);
}

}  // namespace loft::schedule::gpu
