// Groups a loop's variables into recurrences.
#include "analysis/flow/recurrence.hpp"

#include <algorithm>
#include <utility>

#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;
using Form = Recurrence::Form;

class Classifier {
 public:
  Classifier(Graph& graph, const std::vector<Carry>& carries, int first)
      : graph_(graph), carries_(carries), first_(first) {
    for (const Carry& carry : carries) {
      tainted_.push_back(graph.dependents({carry.before}));
      alone_.push_back(match_scalar(carry, tainted_.back()));
    }
  }

  std::vector<Recurrence> run() {
    for (std::size_t k = 0; k < carries_.size(); ++k) {
      if (!is_taken(k)) take(group_around(k));
    }
    for (std::size_t k = 0; k < carries_.size(); ++k) {
      if (is_taken(k)) continue;
      if (!alone_[k]) alone_[k] = select_among({carries_[k]});
      take(alone_[k].value_or(Recurrence{.members = {carries_[k]}}));
    }
    return std::move(found_);
  }

 private:
  bool is_taken(std::size_t k) const { return taken_.contains(carries_[k].var); }
  bool feeds(std::size_t source, std::size_t user) const { return tainted_[source].contains(carries_[user].after); }

  void take(std::optional<Recurrence> recurrence) {
    if (!recurrence) return;
    for (const Carry& member : recurrence->members) taken_.insert(member.var);
    found_.push_back(std::move(*recurrence));
  }

  std::optional<Recurrence> select_among(const std::vector<Carry>& members) {
    const std::vector<Expr> old = Recurrence{.members = members}.values(&Carry::before);
    return match_selection(graph_, members, graph_.dependents(old), first_);
  }

  /// Whether it does nothing but take new values.
  bool may_accompany(std::size_t k) const {
    return !alone_[k] || alone_[k]->form == Form::Last || alone_[k]->form == Form::Flag ||
           carries_[k].var->type == Scalar::Bool;
  }

  std::optional<Recurrence> group_around(std::size_t key) {
    if (!feeds(key, key)) return std::nullopt;
    std::vector<Carry> mutual{carries_[key]}, all = mutual;
    for (std::size_t k = 0; k < carries_.size(); ++k) {
      if (k == key || is_taken(k) || !feeds(key, k)) continue;
      if (feeds(k, key)) mutual.push_back(carries_[k]);
      if (feeds(k, key) || may_accompany(k)) all.push_back(carries_[k]);
    }
    std::optional<Recurrence> group;
    if (all.size() > 1) group = select_among(all);
    if (!group && mutual.size() > 1) group = select_among(mutual);
    if (!group && mutual.size() == 2) group = match_complex_product(graph_, mutual[0], mutual[1]);
    return group;
  }

  Graph& graph_;
  const std::vector<Carry>& carries_;
  int first_;
  std::vector<NodeSet> tainted_;
  std::vector<std::optional<Recurrence>> alone_;
  VarSet taken_;
  std::vector<Recurrence> found_;
};

}  // namespace

std::vector<Expr> Recurrence::values(Expr Carry::* which) const {
  std::vector<Expr> result;
  result.reserve(members.size());
  for (const Carry& member : members) result.push_back(member.*which);
  return result;
}

bool Recurrence::reassociates() const {
  return (form == Form::Operator || form == Form::ComplexProduct) && plan::is_float(members[0].before->type.scalar);
}

std::vector<Recurrence> classify(Graph& graph, const std::vector<Carry>& carries, int first) {
  return Classifier(graph, carries, first).run();
}

}  // namespace loft::analysis
