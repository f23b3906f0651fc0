#include "schedule/interior.hpp"

#include <algorithm>
#include <unordered_map>

#include "analysis/facts.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"
#include "schedule/host.hpp"
#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
namespace {

/// Offsets and thresholds up to this size belong to an edge.
constexpr std::int64_t widest_edge = 16, farthest_edge = std::int64_t{1} << 61;

std::optional<std::int64_t> small_literal(const Expr& expr) {
  if (!as_integer(expr) || plan::size_of(expr->type.scalar) < 4) return std::nullopt;
  const auto value = as_integer(cast(plan::integer_type(plan::size_of(expr->type.scalar), true), expr));
  return -widest_edge <= *value && *value <= widest_edge ? value : std::nullopt;
}

bool is_threshold(const Expr& expr) { return plan::is_integer(expr->type.scalar) && is_host(expr); }

class Finder {
 public:
  /// A bare `j < k` counts as an edge only if `plain_ends`.
  Finder(const Block& body, const Var& counter, bool plain_ends)
      : counter_(counter), plain_ends_(plain_ends), facts_(once(body)), body_(body) {
    edit_each_stmt(body_, [this](Stmt& stmt) {
      for (Expr* expr : expressions_of(stmt))
        *expr = rewrite(*expr, [this](const Expr& node) { return resolved(node); });
      if (const auto* loop = stmt.as<For>(); loop && small_literal(loop->begin) && small_literal(loop->end)) {
        taps_[loop->counter] = {*small_literal(loop->begin), *small_literal(loop->end) - 1};
      }
      const auto* declare = stmt.as<Declare>();
      if (declare && facts_.definition(declare->var)) definitions_[declare->var] = declare->value;
    });
  }

  bool has_start() const { return has_start_; }

  std::optional<Interior> result() const {
    if (!has_edge_) return std::nullopt;
    const std::string& name = counter_->name;
    return Interior{body_, parameter(name + "_inside", first_), parameter(name + "_inside_end", end_)};
  }

 private:
  struct Offset {
    std::int64_t least = 0, most = 0;
    Offset operator+(Offset other) const { return {least + other.least, most + other.most}; }
    Offset operator-() const { return {-most, -least}; }
    bool operator==(const Offset&) const = default;
  };
  /// `counter + offset`, and perhaps `+ period`, as long as the counter is from `first` up to `end`.
  struct Shifted {
    Offset offset;
    bool has_period = false;
    std::int64_t first = 1 - farthest_edge, end = farthest_edge - 1;
  };

  Expr expanded(const Expr& expr) const {
    const auto found = definitions_.find(expr->var);
    return found == definitions_.end() ? expr : expanded(found->second);
  }

  /// Of literals and the counters of short inner loops.
  std::optional<Offset> parse_offset(const Expr& source) const {
    const Expr expr = expanded(source);
    if (const auto value = small_literal(expr)) return Offset{*value, *value};
    if (const auto tap = taps_.find(expr->var); tap != taps_.end()) return tap->second;
    if ((expr->op != Op::Add && expr->op != Op::Sub) || expr->type != Scalar::I32) return std::nullopt;
    const auto left = parse_offset(expr->operands[0]), right = parse_offset(expr->operands[1]);
    return left && right ? std::optional(*left + (expr->op == Op::Add ? *right : -*right)) : std::nullopt;
  }

  std::optional<Shifted> parse(const Expr& source, const Expr& period = nullptr) const {
    const Expr expr = expanded(source);
    if (expr->var == counter_) return Shifted{};
    const Scalar type = expr->type.scalar;
    if (expr->type.lanes > 1 || !plan::is_integer(type) || plan::size_of(type) < 4 || type == Scalar::Index)
      return std::nullopt;
    std::optional<Shifted> shifted;
    if (expr->op == Op::Cast) {
      shifted = parse(expr->operands[0]);
    } else if (expr->op == Op::Add || expr->op == Op::Sub) {
      shifted = parse_sum(expr->operands[0], expr->operands[1], expr->op == Op::Add ? 1 : -1, period);
      if (!shifted && expr->op == Op::Add) shifted = parse_sum(expr->operands[1], expr->operands[0], 1, period);
    }
    if (!shifted || (shifted->has_period && type == Scalar::U32)) return std::nullopt;
    if (shifted->has_period || (plan::is_signed(type) && expr->op != Op::Cast)) return shifted;
    // Other arithmetic wraps.
    const std::int64_t span = plan::size_of(type) == 8 ? farthest_edge : std::int64_t{1} << 31;
    shifted->first = std::max(shifted->first, (plan::is_signed(type) ? -span : 0) - shifted->offset.least);
    shifted->end = std::min(shifted->end, span - shifted->offset.most);
    return shifted;
  }

  std::optional<Shifted> parse_sum(const Expr& moving, const Expr& term, int sign, const Expr& period) const {
    std::optional<Shifted> shifted = parse(moving, period);
    if (!shifted) return std::nullopt;
    if (period && sign > 0 && !shifted->has_period && same(expanded(term), period)) {
      shifted->has_period = true;
      return shifted;
    }
    const auto offset = parse_offset(term);
    if (!offset) return std::nullopt;
    shifted->offset = shifted->offset + (sign > 0 ? *offset : -*offset);
    return shifted;
  }

  /// Narrows the range to where the value is at least `first` and below `end`. Either may be null.
  void confine(const Shifted& value, const Expr& first, const Expr& end) {
    first_ = maximum(first_, first ? maximum(first - value.offset.least, wide(value.first)) : wide(value.first));
    end_ = minimum(end_, end ? minimum(end - value.offset.most, wide(value.end)) : wide(value.end));
    has_start_ |= first != nullptr;
    has_edge_ = true;
  }

  Expr resolved(const Expr& node) {
    const bool is_clamp = node->op == Op::Min || node->op == Op::Max;
    if (node->op == Op::Rem) return unwrapped(node);
    if (!is_clamp && !plan::is_comparison(node->op)) return node;
    for (const int side : {0, 1}) {
      const Expr &moving = node->operands[side], threshold = expanded(node->operands[1 - side]);
      const auto value = is_threshold(threshold) ? parse(moving) : std::nullopt;
      if (!value) continue;
      const bool above = small_literal(threshold) && as_integer(bounded(threshold)) <= widest_edge;
      const bool is_plain = value->offset == Offset{} && threshold->operands.empty();
      if (!above && is_plain && !is_clamp && !plain_ends_) return node;
      // Where equal operands give the same result, they are inside too.
      const bool left_is_less = above == (side == 1);
      const bool with_equal = is_clamp || node->op == (left_is_less ? Op::Le : Op::Lt);
      const Expr edge = bounded(threshold);
      above ? confine(*value, edge + (with_equal ? 0 : 1), nullptr)
            : confine(*value, nullptr, edge + (with_equal ? 1 : 0));
      if (is_clamp) return node->operands[left_is_less == (node->op == Op::Min) ? 0 : 1];
      return boolean(node->op == Op::Ne || (node->op != Op::Eq && left_is_less));
    }
    return node;
  }

  Expr unwrapped(const Expr& remainder) {
    const Expr period = expanded(remainder->operands[1]);
    const auto value =
        is_threshold(period) && !small_literal(period) ? parse(remainder->operands[0], period) : std::nullopt;
    // A bare `j % n` takes a flat index apart.
    if (!value || (value->offset == Offset{} && !value->has_period)) return remainder;
    confine(*value, wide(0),
            bounded(cast(plan::size_of(period->type.scalar) < 8 ? period->type.scalar : Scalar::I64, period)));
    return value->has_period ? remainder->operands[0] - period : remainder->operands[0];
  }

  Var counter_;
  bool plain_ends_;
  analysis::Facts facts_;
  Block body_;
  Substitution definitions_;  // as they are in `body_`
  std::unordered_map<Var, Offset> taps_;
  Expr first_ = wide(-farthest_edge), end_ = wide(farthest_edge);
  bool has_start_ = false, has_edge_ = false;
};

}  // namespace

Expr bounded(const Expr& value) {
  const Scalar type = value->type.scalar;
  if (plan::size_of(type) < 8) return as_wide(value);
  if (!plan::is_signed(type)) return as_wide(minimum(value, integer(type, farthest_edge)));
  return maximum(minimum(as_wide(value), wide(farthest_edge)), wide(-farthest_edge));
}

Expr Interior::holds(const Var& counter) const {
  const Expr value = bounded(ref(counter));
  return both(at_most(first, value), less(value, end));
}

std::optional<Interior> find_interior(const Block& body, const Var& counter) {
  const Finder finder(body, counter, true);
  return finder.has_start() ? finder.result() : Finder(body, counter, false).result();
}

}  // namespace loft::schedule
