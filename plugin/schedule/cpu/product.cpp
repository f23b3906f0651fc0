#include "schedule/cpu/product.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "schedule/cpu/draft.hpp"
#include "schedule/cpu/hoist.hpp"
#include "schedule/cpu/lanes.hpp"
#include "schedule/forward.hpp"
#include "schedule/host.hpp"
#include "schedule/support.hpp"
#include "schedule/unroll.hpp"

namespace loft::schedule::cpu {
using namespace ir;
namespace {

constexpr std::int64_t panel_row_bytes = 128, most_variables = 6, most_panels = 9;
constexpr std::int64_t fewest_rows = 8, fewest_columns = 8, most_rows_a_task = 768, most_panel_elements = 1 << 22;

/// The work of a point: code that stores nothing, the loop, and the rest.
struct Shape {
  Block before;
  For loop;
  Block after;
  const Axis *row = nullptr, *column = nullptr;
  std::vector<Expr> packed;  // the loads that the panels replace
  bool needs_disjoint = false;
};

bool is_long(const Stmt& stmt) { return has_long_loop(stmt); }

/// Moves behind the first long loop what is stored before it, as in `c[i][j] *= beta`. False if there is nothing.
bool put_off_stores(Block& body) {
  const auto loop = std::ranges::find_if(body, is_long);
  if (loop == body.end() || !writes_memory({body.begin(), loop})) return false;
  Block start(body.begin(), loop + 1);
  forward_stores(start);
  sink_stores(start);
  start.insert(start.end(), loop + 1, body.end());
  body = std::move(start);
  return true;
}

std::optional<Shape> split_at_loop(Block body) {
  expand_loops(body, [](const For&) { return true; });
  hoist_loads(body);
  const bool reordered = put_off_stores(body);
  const auto found = std::ranges::find_if(body, is_long);
  if (std::ranges::count_if(body, is_long) != 1 || !found->as<For>() || contains<DeclareArray>(body))
    return std::nullopt;
  Shape shape{{body.begin(), found}, *found->as<For>(), {found + 1, body.end()}};
  shape.needs_disjoint = reordered;
  const Block& step = shape.loop.body;
  shape.loop.run = For::Run::Serial;
  if (writes_memory(shape.before) || writes_memory(step) || breaks(step) || contains<For>(step) ||
      contains<While>(step) || shape.loop.hints.vectorize > 0) {
    return std::nullopt;
  }
  return shape;
}

/// The bounds of the loop are host values, except that one may move by one with the row.
bool has_simple_bounds(Shape& shape, const analysis::Facts& facts) {
  int moving = 0;
  for (Expr* bound : {&shape.loop.begin, &shape.loop.end}) {
    *bound = facts.expand(*bound);
    if (is_host(*bound)) continue;
    const bool even = std::abs(facts.literal_stride(*bound, shape.row->counter).value_or(0)) == 1;
    if (!even || !is_host(substitute(*bound, {{shape.row->counter, shape.row->begin}}))) return false;
    ++moving;
  }
  return moving < 2;
}

bool find_packed_loads(Shape& shape, const Domain& domain, const analysis::Facts& facts) {
  VarSet allowed = domain.counters();
  allowed.erase(shape.row->counter);
  allowed.insert(shape.loop.counter);
  const auto is_unknown = [&](const Expr& node) {
    if (node->op == Op::Load) return facts.is_written(node->array);
    return node->var && !node->var->definition && !allowed.contains(node->var);
  };
  std::vector<Expr> guarded;
  for (const analysis::Access& access : analysis::accesses_in(shape.loop)) {
    if (!is_global_load(access.load) || !facts.varies(access.load, shape.column->counter)) continue;
    const Expr value = load(access.array, facts.expand(access.index), access.lanes);
    if (access.lanes > 1 || any_node(value, is_unknown)) return false;
    std::vector<Expr>& list = access.guards.empty() ? shape.packed : guarded;
    if (std::ranges::none_of(list, [&](const Expr& other) { return same(other, value); })) list.push_back(value);
  }
  const auto is_packed = [&](const Expr& value) {
    return std::ranges::any_of(shape.packed, [&](const Expr& other) { return same(other, value); });
  };
  return !shape.packed.empty() && std::ssize(shape.packed) <= most_panels && std::ranges::all_of(guarded, is_packed);
}

class Builder {
 public:
  Builder(const Domain& domain, Shape shape, const analysis::Facts& facts)
      : domain_(domain),
        shape_(std::move(shape)),
        row_(*shape_.row),
        column_(*shape_.column),
        facts_(facts),
        draft_(domain, "product") {
    const VarSet variables = assigned_outside(shape_.loop.body);
    int widest = 1;
    for (const Var& var : variables) widest = std::max(widest, plan::size_of(var->type.scalar));
    rows_ = std::max<std::int64_t>(most_variables / std::max<std::int64_t>(std::ssize(variables), 1), 1);
    const std::int64_t usual = panel_row_bytes / widest;
    columns_ = as_wide(macro("LOFT_COLUMNS", tunable("columns", {usual, usual * 2, usual / 2}), usual));
    const auto [begin, end] = steps_of_rows(wide(0), row_.trips - 1);
    first_step_ = parameter("first_step", as_wide(begin));
    panel_size_ = parameter("panel_size", maximum(as_wide(end) - first_step_, wide(1)) * columns_);
    for (const Expr& value : shape_.packed) {
      panels_.push_back(
          draft_.scratch(value->array->name + "_panel", value->type.scalar, panel_size_ * draft_.threads));
    }
  }

  std::optional<Variant> run() {
    draft_.require(both(at_most(wide(fewest_rows), row_.trips), at_most(wide(fewest_columns), column_.trips)));
    draft_.require(at_most(panel_size_, wide(most_panel_elements)));
    const Expr panels = parameter("panels", ceil_div(column_.trips, columns_));
    const Expr batches = domain_.points() / maximum(row_.trips * column_.trips, wide(1));
    // Enough tasks for all threads, and few enough rows in each to stay in cache from one panel to the next.
    const Expr wanted = maximum(ceil_div(draft_.threads * 8, maximum(panels * batches, wide(1))),
                                ceil_div(row_.trips, wide(most_rows_a_task)));
    const Expr height = parameter("task_rows", maximum(ceil_div(row_.trips, wanted * rows_), wide(4)) * rows_);
    const Expr bands = parameter("bands", ceil_div(row_.trips, height));
    const For tasks = deal_tasks(
        draft_, "task", parameter("tasks", panels * bands * batches), [&](const Expr& task, const Expr& thread) {
          Block block;
          declare_batch(block, task / panels / bands);
          const Expr left = let(block, "left", task % panels * columns_),
                     top = let(block, "top", task / panels % bands * height);
          add_task(block, thread, left, top, let(block, "bottom", minimum(top + height, row_.trips)));
          return block;
        });
    if (failed_) return std::nullopt;
    if (shape_.needs_disjoint) draft_.require(disjoint());
    draft_.describe("register tiles of " + std::to_string(rows_) + " along '" + row_.counter->name +
                    "' by vectors along '" + column_.counter->name + "', over packed panels");
    return draft_.finish({tasks});
  }

 private:
  Expr at_row(const Expr& bound, const Expr& row) const {
    return substitute(bound, {{row_.counter, row_.counter_at(as_index(row))}});
  }

  /// The steps that any row from `top` to `last` takes.
  std::pair<Expr, Expr> steps_of_rows(const Expr& top, const Expr& last) const {
    const For& loop = shape_.loop;
    return {minimum(at_row(loop.begin, top), at_row(loop.begin, last)),
            maximum(at_row(loop.end, top), at_row(loop.end, last))};
  }

  void declare_batch(Block& block, Expr batch) const {
    for (const Axis& axis : std::views::reverse(domain_.axes)) {
      if (&axis == &row_ || &axis == &column_) continue;
      block.push_back(Declare{axis.counter, axis.counter_at(as_index(batch % axis.trips))});
      batch = batch / axis.trips;
    }
  }

  Expr panel_index(const Expr& lane) const {
    return panel_start_ + (as_wide(ref(shape_.loop.counter)) - first_step_) * columns_ + as_wide(lane);
  }
  Expr column_at(const Expr& lane) const { return first_column_ + cast(first_column_->type.scalar, lane); }

  static For over_lanes(const Expr& begin, const Expr& end, const std::function<Block(const Expr&)>& body) {
    return count_up("lane", cast(Scalar::I32, begin), cast(Scalar::I32, end), integer(Scalar::I32, 1), body);
  }

  void add_task(Block& block, const Expr& thread, const Expr& left, const Expr& top, const Expr& bottom) {
    panel_start_ = let(block, "panel", thread * panel_size_);
    first_column_ = let(block, column_.counter->name + "_first", column_.counter_at(as_index(left)));
    width_ = let(block, "width", cast(Scalar::I32, minimum(column_.trips - left, columns_)));
    append(block, pack(top, bottom));
    block.push_back(count_up("row", top, bottom, wide(rows_), [&](const Expr& row) { return tile(row, bottom); }));
  }

  /// Lanes past the last column repeat it, so they compute nothing that the program would not.
  Block pack(const Expr& top, const Expr& bottom) const {
    For steps = shape_.loop;
    std::tie(steps.begin, steps.end) = steps_of_rows(top, bottom - 1);
    steps.body.clear();
    steps.hints = {};
    for (std::size_t k = 0; k < panels_.size(); ++k) {
      const auto copy = [&](const Expr& lane, const Expr& from) {
        return Block{
            Store{panels_[k], panel_index(lane), substitute(shape_.packed[k], {{column_.counter, column_at(from)}})}};
      };
      For inside = over_lanes(wide(0), width_, [&](const Expr& lane) { return copy(lane, lane); });
      if (facts_.literal_stride(shape_.packed[k]->operands[0], column_.counter) == 1) inside.run = For::Run::Simd;
      steps.body.push_back(std::move(inside));
      steps.body.push_back(over_lanes(width_, columns_, [&](const Expr& lane) { return copy(lane, width_ - 1); }));
    }
    return clone({steps});
  }

  /// Rows past the last repeat it too.
  Block tile(const Expr& top, const Expr& bottom) {
    Block block;
    const Var wanted = variable("wanted", Scalar::Bool);
    std::vector<Substitution> rows;
    for (int k = 0; k < rows_; ++k) {
      const Expr row = let(block, row_.counter->name, row_.counter_at(as_index(minimum(top + k, bottom - 1))));
      rows.push_back({{row_.counter, row}, {wanted, less(top + k, bottom)}});
    }
    const Expr last = minimum(top + rows_, bottom) - 1;
    const For& loop = shape_.loop;
    const Expr begin = let(block, "all_begin", maximum(at_row(loop.begin, top), at_row(loop.begin, last)));
    const Expr end = let(block, "all_end", minimum(at_row(loop.end, top), at_row(loop.end, last)));
    const For lanes = over_lanes(wide(0), columns_,
                                 [&](const Expr& lane) { return jam(point(lane, begin, end, ref(wanted)), rows); });
    std::optional<Block> sunk = sink_lanes(lanes, columns_);
    failed_ |= !sunk;
    append(block, sunk.value_or(Block{}));
    return block;
  }

  /// The steps from `begin` to `end` are those that all rows of the tile take, in one loop.
  Block point(const Expr& lane, const Expr& begin, const Expr& end, const Expr& wanted) const {
    Block block{Declare{column_.counter, column_at(minimum(lane, width_ - 1))}};
    append(block, shape_.before);
    const For& loop = shape_.loop;
    const auto add_steps = [&](const Expr& from, const Expr& to) {
      For steps{loop.counter, from, to, loop.step, from_panels(lane), loop.run, loop.hints, loop.at};
      append(block, clone({std::move(steps)}));
    };
    if (!is_host(loop.begin)) add_steps(loop.begin, minimum(begin, loop.end));
    add_steps(begin, end);
    if (!is_host(loop.end)) add_steps(maximum(end, loop.begin), loop.end);
    Block after = shape_.after;
    rewrite(after, [this](const Expr& node) {
      return node->var && plan::is_integer(node->type.scalar) ? facts_.expand(node) : node;
    });
    append_if(block, both(wanted, less(lane, width_)), clone(after, {{column_.counter, column_at(lane)}}));
    return block;
  }

  Block from_panels(const Expr& lane) const {
    Replacements replacements;
    for_each_node(shape_.loop.body, [&](const Expr& node) {
      for (std::size_t k = 0; k < panels_.size() && is_global_load(node); ++k) {
        if (same(facts_.expand(node), shape_.packed[k])) replacements[node.get()] = load(panels_[k], panel_index(lane));
      }
    });
    Block body = shape_.loop.body;
    for (Stmt& stmt : body) replace_nodes(stmt, replacements);
    return body;
  }

  const Domain& domain_;
  Shape shape_;
  const Axis &row_, &column_;
  const analysis::Facts& facts_;
  Draft draft_;
  std::int64_t rows_ = 1;
  Expr columns_, first_step_, panel_size_;
  std::vector<ArrayRef> panels_;
  Expr panel_start_, first_column_, width_;  // of the task
  bool failed_ = false;
};

}  // namespace

std::optional<Variant> product(const Domain& domain) {
  if (domain.axes.size() < 2 || !domain.patterns.empty() || contains<Atomic>(domain.body)) return std::nullopt;
  const std::optional<Shape> parts = split_at_loop(domain.body);
  if (!parts) return std::nullopt;
  Domain whole = domain;
  whole.body = parts->before;
  whole.body.push_back(parts->loop);
  append(whole.body, parts->after);
  const Survey survey(whole);
  const std::vector<std::size_t> order = survey.fastest_first();
  for (const std::size_t column : order) {
    for (const std::size_t row : order) {
      Shape shape = *parts;
      shape.row = &domain.axes[row];
      shape.column = &domain.axes[column];
      if (row != column && has_simple_bounds(shape, survey.facts) && find_packed_loads(shape, domain, survey.facts)) {
        return Builder(domain, std::move(shape), survey.facts).run();
      }
    }
  }
  return std::nullopt;
}

}  // namespace loft::schedule::cpu
