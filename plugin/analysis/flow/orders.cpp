// Decides whether a selection's test ranks its candidates. It tries the test on every way in which the keys can
// compare, so `a < b || (a == b && i < j)` and what `<=>` makes of a pair are the same to it.
#include <algorithm>
#include <numeric>

#include "analysis/flow/recurrence.hpp"
#include "ir/build.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

/// How a challenger's key stands to the holder's.
enum class Relation : std::uint8_t { Less, Equal, Greater, Unordered };
using Relations = std::vector<Relation>;

class OrderMatcher {
 public:
  OrderMatcher(Graph& graph, Recurrence& selection, int first) : graph_(graph), selection_(selection), first_(first) {
    for (std::size_t k = 0; k < selection.members.size(); ++k) {
      const Expr& old = selection.members[k].before;
      as_challenger_[old] = selection.challenger[k];
      as_fixed_[old] = ref(temporary(old->type));
    }
  }

  bool match() {
    selection_.op = Op::Select;
    if (is_of_holder(selection_.wins)) return true;  // `if (first < 0 && ...) first = i`
    find_atoms(selection_.wins);
    constexpr std::size_t most_keys = 3;
    if (keys_.empty() || keys_.size() > most_keys || !set_sentinel_aside()) return false;
    std::vector<std::size_t> ranking(keys_.size());
    std::iota(ranking.begin(), ranking.end(), 0);
    do {
      if (ranks_by(ranking)) return note_fragile_keys(ranking);
    } while (std::ranges::next_permutation(ranking).found);
    return is_reset_by_nan();
  }

 private:
  struct Comparison {
    Expr node;
    std::size_t key = 0;
    bool challenger_first = false;
  };

  bool is_of_holder(const Expr& node) {
    const Expr rest = graph_.replace(node, as_fixed_);
    return rest != node && graph_.is_invariant(rest, first_);
  }

  bool add_comparison(const Expr& node) {
    for (int side = 0; side < 2 && plan::is_comparison(node->op); ++side) {
      const Expr& key = node->operands[side];
      if (!is_of_holder(key) || graph_.replace(key, as_challenger_) != node->operands[1 - side]) continue;
      if (std::ranges::count(keys_, key) == 0) keys_.push_back(key);
      comparisons_.push_back({node, std::size_t(std::ranges::find(keys_, key) - keys_.begin()), side == 1});
      return true;
    }
    return false;
  }

  void find_atoms(const Expr& node) {
    if (!seen_.insert(node).second || add_comparison(node)) return;
    if (node->type == Scalar::Bool && is_of_holder(node)) return sentinels_.push_back(node);
    for (const Expr& operand : node->operands) find_atoms(operand);
  }

  /// In `best < 0 || x < m`, the first test only says that there is no holder yet.
  bool set_sentinel_aside() {
    test_ = selection_.wins;
    if (sentinels_.size() != 1) return sentinels_.empty();
    const auto given = [&](bool value) { return graph_.replace(selection_.wins, {{sentinels_[0], boolean(value)}}); };
    const bool vacant = is_integer(given(true), 1);
    test_ = given(!vacant);
    return is_integer(given(vacant), 1);
  }

  std::optional<std::int64_t> wins_if(const Relations& relations) {
    NodeMap answers;
    for (const auto& [node, key, challenger_first] : comparisons_) {
      const bool equal = relations[key] == Relation::Equal;
      const bool below = relations[key] == (challenger_first ? Relation::Less : Relation::Greater);
      answers[node] =
          boolean(node->op == Op::Ne ? !equal : (below && node->op != Op::Eq) || (equal && node->op != Op::Lt));
    }
    return as_integer(graph_.replace(test_, answers));
  }

  bool is_float(std::size_t key) const { return plan::is_float(keys_[key]->type.scalar); }

  /// The relation of this key with which a challenger wins when the others tie.
  Relation better(std::size_t key) {
    Relations relations(keys_.size(), Relation::Equal);
    relations[key] = Relation::Greater;
    return wins_if(relations) == 1 ? Relation::Greater : Relation::Less;
  }

  /// Whether the first key that differs decides, and a NaN there loses.
  bool ranks_by(const std::vector<std::size_t>& ranking) {
    for (unsigned code = 0; code < 1U << 2 * keys_.size(); ++code) {
      Relations relations;
      bool possible = true;
      for (std::size_t key = 0; key < keys_.size(); ++key) {
        relations.push_back(Relation(code >> 2 * key & 3));
        possible &= is_float(key) || relations[key] != Relation::Unordered;
      }
      const auto decider =
          std::ranges::find_if(ranking, [&](std::size_t key) { return relations[key] != Relation::Equal; });
      if (!possible) continue;
      const std::optional<std::int64_t> wins = wins_if(relations);
      if (!wins || (decider != ranking.end() && *wins != (relations[*decider] == better(*decider)))) return false;
    }
    selection_.op = better(ranking[0]) == Relation::Greater ? Op::Max : Op::Min;
    return true;
  }

  /// The variable that is this key, or null.
  Var variable_of(std::size_t key) const {
    const Expr& value = keys_[key]->op == Op::Cast ? keys_[key]->operands[0] : keys_[key];
    const auto member = std::ranges::find(selection_.members, value, &Carry::before);
    return member != selection_.members.end() && plan::is_float(value->type.scalar) ? member->var : nullptr;
  }

  /// A NaN gets in without a comparison if there is no holder yet, or if an earlier key decides.
  bool note_fragile_keys(const std::vector<std::size_t>& ranking) {
    for (std::size_t rank = sentinels_.empty() ? 1 : 0; rank < ranking.size(); ++rank) {
      if (!is_float(ranking[rank])) continue;
      selection_.fragile.push_back(variable_of(ranking[rank]));
      if (!selection_.fragile.back()) return false;
    }
    return true;
  }

  bool is_reset_by_nan() {
    const Expr& key = keys_[0]->op == Op::Cast ? keys_[0]->operands[0] : keys_[0];
    const std::optional<std::int64_t> less = wins_if({Relation::Less, {}, {}}),
                                      greater = wins_if({Relation::Greater, {}, {}});
    selection_.nan_resets = keys_.size() == 1 && sentinels_.empty() && key == selection_.members[0].before &&
                            plan::is_float(key->type.scalar) && less && greater && less != greater;
    selection_.op = greater == 1 ? Op::Max : Op::Min;
    return selection_.nan_resets;
  }

  Graph& graph_;
  Recurrence& selection_;
  int first_;
  NodeMap as_challenger_, as_fixed_;
  NodeSet seen_;
  std::vector<Expr> keys_, sentinels_;
  std::vector<Comparison> comparisons_;
  Expr test_;
};

}  // namespace

bool match_order(Graph& graph, Recurrence& selection, int first) {
  return OrderMatcher(graph, selection, first).match();
}

}  // namespace loft::analysis
