#include "analysis/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/facts.hpp"
#include "analysis/flow/flow.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;
using Form = Recurrence::Form;

std::string name_of(const Recurrence& recurrence) {
  if (recurrence.form == Form::Last) return "last value";
  if (recurrence.form == Form::Flag) return "flag";
  if (recurrence.form == Form::IntegerAll) return "logical and";
  const bool alone = recurrence.members.size() == 1;
  switch (recurrence.op) {
    case Op::Add: return "sum";
    case Op::Mul: return alone ? "product" : "complex product";
    case Op::Min: return alone ? "minimum" : "arg-min";
    case Op::Max: return alone ? "maximum" : "arg-max";
    case Op::BitAnd: return "bitwise and";
    case Op::BitOr: return "bitwise or";
    case Op::And: return "logical and";
    case Op::Or: return "logical or";
    case Op::Select: return "first match";
    default: return "exclusive or";
  }
}

State identity_of(const Recurrence& recurrence) {
  const Type type = recurrence.members[0].var->type;
  State identity(recurrence.members.size());
  if (recurrence.form == Form::Operator) identity[0] = neutral_element(recurrence.op, type);
  if (recurrence.form == Form::ComplexProduct) identity = {real(type.scalar, 1), real(type.scalar, 0)};
  if (recurrence.form == Form::FloatMin || recurrence.form == Form::FloatMax || recurrence.nan_resets) {
    identity[0] = real(type.scalar, NAN);
  }
  return identity;
}

State choose(const Expr& condition, const State& then, State otherwise) {
  for (std::size_t k = 0; k < then.size(); ++k) otherwise[k] = select(condition, then[k], otherwise[k]);
  return otherwise;
}

State later_assignment(const State& a, const State& b) { return choose(less(b.back(), a.back()), a, b); }

/// Replays the loop's own test on the two winners, in the order in which the loop would have met them.
State winner(const Recurrence& selection, const State& a, const State& b) {
  const auto beats = [&](const State& challenger, const State& holder) {
    NodeMap values;
    for (std::size_t k = 0; k < selection.members.size(); ++k) {
      values[selection.members[k].before] = holder[k];
      values[selection.challenger[k]] = challenger[k];
    }
    return to_expression(selection.wins, std::move(values));
  };
  const Scalar type = b.back()->type.scalar;
  const Expr present = at_most(integer(type, 0), b.back());
  const Expr a_first = at_most(a.back(), b.back());
  if (!selection.nan_resets) {
    State merged = choose(both(present, select(a_first, beats(b, a), negation(beats(a, b)))), b, a);
    for (std::size_t k = 0; k < selection.members.size(); ++k) {
      if (std::ranges::count(selection.fragile, selection.members[k].var) == 0) continue;
      for (const State& side : {a, b}) {
        merged[k] =
            select(both(at_most(integer(type, 0), side.back()), binary(Op::Ne, side[k], side[k])), side[k], merged[k]);
      }
    }
    return merged;
  }
  const Expr reset = neutral_element(Op::Min, type);
  const Expr a_reset = equals(a.back(), reset), b_reset = equals(b.back(), reset);
  const Expr b_wins = select(either(a_first, a_reset), beats(b, a), negation(beats(a, b)));
  State merged = choose(either(b_reset, both(present, b_wins)), b, a);
  merged.back() = select(a_reset, reset, merged.back());
  return merged;
}

Pattern describe(const Recurrence& recurrence) {
  Pattern pattern{.name = name_of(recurrence), .at = recurrence.members[0].at, .identity = identity_of(recurrence)};
  for (const Carry& member : recurrence.members) pattern.state.push_back(member.var);
  if (recurrence.form == Form::Last || recurrence.form == Form::Selection) {
    pattern.position = variable(pattern.state[0]->name + "_at", Scalar::I64);
    pattern.state.push_back(pattern.position);
  }
  if (recurrence.form == Form::Last) {
    pattern.kind = Pattern::Kind::Last;
    pattern.every_iteration = recurrence.every_iteration;
    pattern.combine = later_assignment;
  } else if (recurrence.form == Form::Selection) {
    pattern.kind = Pattern::Kind::Selection;
    pattern.in_order = recurrence.nan_resets;
    pattern.fragile = recurrence.fragile;
    pattern.combine = [recurrence](const State& a, const State& b) { return winner(recurrence, a, b); };
  } else {
    const Scalar type = pattern.state[0]->type.scalar;
    if (recurrence.form == Form::Operator && type != Scalar::Bool && type != Scalar::F16) pattern.op = recurrence.op;
    pattern.reassociates = recurrence.reassociates();
    pattern.combine = [recurrence](const State& a, const State& b) { return merge_folds(recurrence, a, b); };
  }
  return pattern;
}

/// Which recurrences' running values are used, and by which others.
class Uses {
 public:
  explicit Uses(const Flow& flow) : all_(flow.root().recurrences), inputs_(all_.size()), observed_(all_.size()) {
    for (std::size_t source = 0; source < all_.size(); ++source) {
      const NodeSet tainted = flow.graph.dependents(all_[source].values(&Carry::before));
      const auto is_tainted = [&](const Expr& node) { return tainted.contains(node); };
      observed_[source] = std::ranges::any_of(flow.effects, is_tainted, &Effect::outcome);
      for (std::size_t user = 0; user < all_.size(); ++user) {
        if (user == source || std::ranges::none_of(all_[user].members, is_tainted, &Carry::after)) continue;
        observed_[source] = true;
        inputs_[user].push_back(source);
      }
    }
    // The stages of those that feed each other grow past the number of recurrences.
    stages_.resize(all_.size());
    for (std::size_t round = 0; round < all_.size(); ++round) {
      for (std::size_t user = 0; user < all_.size(); ++user) {
        for (const std::size_t source : inputs_[user]) stages_[user] = std::max(stages_[user], stages_[source] + 1);
      }
    }
  }

  bool is_observed(std::size_t k) const { return observed_[k]; }
  int stage(std::size_t k) const { return int(stages_[k]); }

  std::optional<Message> obstacle(std::size_t k, bool may_rerun) const {
    const Carry& carry = all_[k].members[0];
    const std::string name = "'" + carry.var->name + "'";
    if (all_[k].form == Form::Other || stages_[k] >= all_.size()) {
      return Message{carry.at,
                     name + " is computed from its value in the previous iteration, and is no reduction or scan"};
    }
    if (!all_[k].fragile.empty() && (!may_rerun || observed_[k])) {
      return Message{carry.at, "a NaN would stay in '" + all_[k].fragile[0]->name +
                                   "'; start it at an infinity, and compare only it"};
    }
    if (all_[k].form == Form::Last && observed_[k]) {
      return Message{carry.at, name + " may be read with the value that an earlier iteration gave it"};
    }
    return std::nullopt;
  }

 private:
  const std::vector<Recurrence>& all_;
  std::vector<std::vector<std::size_t>> inputs_;
  std::vector<bool> observed_;
  std::vector<std::size_t> stages_;
};

/// Whether the original loop, run after the kernels, would leave what it alone would have.
bool can_rerun(const Flow& flow) {
  std::unordered_set<const void*> read;
  for (const Effect& effect : flow.effects) {
    if (effect.is_global() && effect.kind != Effect::Kind::Store) read.insert(storage_of(effect.array));
  }
  return std::ranges::none_of(
      flow.effects, [&](const Effect& effect) { return effect.writes() && read.contains(storage_of(effect.array)); });
}

Patterns patterns_of(const For& source, bool outermost) {
  const VarSet declared = declared_in(source.body);
  const auto is_carried = [&](const Var& var) { return !declared.contains(var); };
  if (std::ranges::none_of(assigned_in(source.body), is_carried) && !breaks(source.body)) return {};
  const Flow flow(source);
  const FlowLoop& loop = flow.root();
  const Uses uses(flow);
  Patterns patterns;
  if (loop.leaves_early()) patterns.obstacle = Message{loop.source->at, "it can be left early"};
  for (std::size_t k = 0; k < loop.recurrences.size(); ++k) {
    if (std::optional<Message> obstacle = uses.obstacle(k, outermost && can_rerun(flow))) {
      if (!patterns.obstacle) patterns.obstacle = std::move(obstacle);
      continue;
    }
    Pattern& pattern = patterns.list.emplace_back(describe(loop.recurrences[k]));
    pattern.scan = uses.is_observed(k);
    pattern.stage = uses.stage(k);
  }
  return patterns;
}

}  // namespace

State Pattern::entering(const State& before) const {
  State values(before.begin(), before.begin() + std::ptrdiff_t(variables()));
  if (position) values.push_back(integer(position->type.scalar, -1));
  return values;
}

State Pattern::start(const State& before) const {
  State values = entering(before);
  for (std::size_t k = 0; k < identity.size(); ++k) {
    if (identity[k]) values[k] = identity[k];
  }
  return values;
}

bool Patterns::has_scan() const { return std::ranges::any_of(list, &Pattern::scan); }

const Pattern* Patterns::find(const Var& var) const {
  const auto found =
      std::ranges::find_if(list, [&](const Pattern& pattern) { return std::ranges::count(pattern.state, var) > 0; });
  return found == list.end() ? nullptr : &*found;
}

Patterns find_patterns(const For& loop) { return patterns_of(loop, false); }

Patterns find_patterns(const Nest& nest) { return patterns_of(nest.loop, true); }

}  // namespace loft::analysis
