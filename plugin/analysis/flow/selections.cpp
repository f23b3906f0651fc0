// Variables that take new values together when those beat the old ones. The test that the loop makes is kept, as a
// function of the old and the new values, so merging two parts has the loop's own ties and its way with NaNs.
#include <algorithm>
#include <set>
#include <utility>

#include "analysis/flow/recurrence.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;
using Values = std::vector<Expr>;
using plan::is_float;

void split_conjunction(const Expr& condition, bool holds, Values& terms) {
  if (condition->op == Op::Not) {
    split_conjunction(condition->operands[0], !holds, terms);
  } else if (condition->op == (holds ? Op::And : Op::Or)) {
    for (const Expr& operand : condition->operands) split_conjunction(operand, holds, terms);
  } else {
    terms.push_back(holds ? condition : negation(condition));
  }
}

class SelectionMatcher {
 public:
  SelectionMatcher(Graph& graph, std::vector<Carry> members, NodeSet tainted, int first)
      : graph_(graph),
        first_(first),
        result_{.form = Recurrence::Form::Selection, .members = std::move(members)},
        tainted_(std::move(tainted)) {
    old_ = result_.values(&Carry::before);
    matched_.insert(old_);
    for (const Expr& value : old_) result_.challenger.push_back(graph.opaque(value->type));
  }

  std::optional<Recurrence> match() {
    if (!match(result_.values(&Carry::after)) || !result_.wins || !match_order(graph_, result_, first_))
      return std::nullopt;
    if (is_plain_integer_extreme()) result_.form = Recurrence::Form::Operator;
    put_witness_first();
    return result_;
  }

 private:
  struct Sides {
    Values then, otherwise;
  };

  /// `intern` makes nodes after the dependents were listed.
  bool is_free(const Expr& node) const {
    if (tainted_.contains(node)) return false;
    const bool logical =
        node->op == Op::Not || plan::is_comparison(node->op) || node->op == Op::And || node->op == Op::Or;
    return !logical || std::ranges::all_of(node->operands, [this](const Expr& operand) { return is_free(operand); });
  }
  bool are_free(const Values& values) const {
    return std::ranges::all_of(values, [this](const Expr& value) { return is_free(value); });
  }

  /// An integer `Min` or `Max` is a choice on any condition that compares its operands.
  Choice split(const Expr& value, const Expr& condition) {
    const std::optional<Choice> choice = is_free(value) ? std::nullopt : as_choice(value);
    if (choice && choice->condition == condition) return *choice;
    if (choice && choice->condition == graph_.intern(negation(condition))) {
      return {condition, choice->otherwise, choice->then};
    }
    for (int k = 0; k < 2 && (value->op == Op::Min || value->op == Op::Max); ++k) {
      const Expr &then = value->operands[k], &otherwise = value->operands[1 - k];
      if (select(condition, then, otherwise)->op == value->op) return {condition, then, otherwise};
    }
    return {condition, value, value};
  }

  Sides split(const Values& values, const Expr& condition) {
    Sides sides;
    for (const Expr& value : values) {
      const Choice choice = split(value, condition);
      sides.then.push_back(graph_.intern(choice.then));
      sides.otherwise.push_back(graph_.intern(choice.otherwise));
    }
    return sides;
  }

  Expr outermost_condition(const Values& values) {
    for (const Expr& value : values) {
      if (value->op == Op::Select && !is_free(value)) return value->operands[0];
    }
    for (const Expr& value : values) {
      if (const std::optional<Choice> choice = as_choice(value); choice && !is_free(value)) return choice->condition;
    }
    const Expr& key = values[0];
    if (key->op != Op::Min && key->op != Op::Max) return nullptr;
    return graph_.intern(less(key->operands[0], key->operands[1]));
  }

  bool match(const Values& values) {
    if (matched_.contains(values)) return true;
    const Expr condition = outermost_condition(values);
    if (!condition) return false;
    const Sides sides = split(values, condition);
    const bool matches = is_free(condition) ? match(sides.then) && match(sides.otherwise)
                                            : match_update({condition}, sides.then, sides.otherwise) ||
                                                  match_update({negation(condition)}, sides.otherwise, sides.then);
    if (matches) matched_.insert(values);
    return matches;
  }

  /// Where all `conditions` hold the values are `taken`, and elsewhere `kept`.
  bool match_update(Values conditions, const Values& taken, const Values& kept) {
    if (are_free(taken)) return note_test(conditions, taken, kept) && match(kept);
    const Expr inner = outermost_condition(taken);
    if (!inner) return false;
    const Sides sides = split(taken, inner);
    if (sides.then != kept && sides.otherwise != kept) return false;
    conditions.push_back(sides.then == kept ? negation(inner) : inner);
    return match_update(std::move(conditions), sides.then == kept ? sides.otherwise : sides.then, kept);
  }

  /// Whether `if (wide > m) m = wide` may be read as comparing the narrowed value.
  bool narrows_harmlessly(const Expr& value) const {
    if (value->op != Op::Cast) return false;
    const Scalar from = value->operands[0]->type.scalar, to = value->type.scalar;
    if (is_float(from) && is_float(to)) return old_.size() == 1 || plan::size_of(to) > plan::size_of(from);
    return plan::is_integer(from) && plan::is_integer(to) && plan::size_of(to) >= 4;
  }

  /// Folding may have hidden the new values in their key, as in `abs(x - 1)`. So each old key that the test compares is
  /// computed again from the new values, and looked for on the other side.
  void add_keys(const Expr& node, const Values& taken, const Values& kept, NodeMap& roles, NodeSet& seen) {
    if (is_free(node) || roles.contains(node) || !seen.insert(node).second) return;
    for (int side = 0; side < 2 && plan::is_comparison(node->op); ++side) {
      NodeMap as_taken, as_challenger;
      for (std::size_t k = 0; k < kept.size(); ++k) {
        as_taken[kept[k]] = taken[k];
        as_challenger[kept[k]] = result_.challenger[k];
      }
      const Expr &key = node->operands[side], &other = node->operands[1 - side];
      if (other->op != Op::Literal && is_free(other) && graph_.replace(key, as_taken) == other) {
        roles.emplace(other, graph_.replace(key, as_challenger));
      }
    }
    for (const Expr& operand : node->operands) add_keys(operand, taken, kept, roles, seen);
  }

  /// Every update must make the same test. What does not involve the state only says whether there is a challenger.
  bool note_test(const Values& conditions, const Values& taken, const Values& kept) {
    NodeMap roles;
    for (std::size_t k = 0; k < old_.size(); ++k) {
      roles.emplace(kept[k], old_[k]);
      if (taken[k]->op != Op::Literal) roles.emplace(taken[k], result_.challenger[k]);
    }
    for (std::size_t k = 0; k < old_.size(); ++k) {
      if (!narrows_harmlessly(taken[k])) continue;
      roles.emplace(taken[k]->operands[0], cast(taken[k]->operands[0]->type.scalar, result_.challenger[k]));
    }
    Values terms;
    for (const Expr& condition : conditions) split_conjunction(condition, true, terms);
    NodeSet seen;
    for (const Expr& term : terms) add_keys(graph_.intern(term), taken, kept, roles, seen);
    Expr test = boolean(true);
    for (const Expr& term : terms) {
      if (!is_free(term)) test = both(test, graph_.replace(graph_.intern(term), roles));
    }
    if (old_.size() == 1 && test->op == Op::Le && test->operands[0]->op == Op::Unknown &&
        !is_float(old_[0]->type.scalar)) {
      test = less(test->operands[0], test->operands[1]);  // equal integers are the same value
    }
    test = graph_.intern(test);
    if (!result_.wins) result_.wins = test;
    return result_.wins == test;
  }

  bool is_plain_integer_extreme() const {
    return old_.size() == 1 && select(result_.wins, result_.challenger[0], old_[0])->op == result_.op &&
           result_.op != Op::Select;
  }

  /// An integer key may be updated by `Min` or `Max`, and a boolean by `||`, which hide who won.
  void put_witness_first() {
    if (is_float(old_[0]->type.scalar) || old_.size() == 1) return;
    const auto plain =
        std::find_if(old_.begin() + 1, old_.end(), [](const Expr& value) { return value->type != Scalar::Bool; });
    if (plain == old_.end() && result_.op == Op::Select) return;
    const auto witness = plain == old_.end() ? 1 : plain - old_.begin();
    std::swap(result_.members[0], result_.members[witness]);
    std::swap(result_.challenger[0], result_.challenger[witness]);
  }

  Graph& graph_;
  int first_;
  Recurrence result_;
  Values old_;
  NodeSet tainted_;
  std::set<Values> matched_;
};

}  // namespace

std::optional<Recurrence> match_selection(Graph& graph, std::vector<Carry> members, NodeSet tainted, int first) {
  return SelectionMatcher(graph, std::move(members), std::move(tainted), first).match();
}

}  // namespace loft::analysis
