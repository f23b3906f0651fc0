#include "analysis/flow/graph.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "ir/build.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

/// `int(c ? long(m) : x)` as `c ? m : int(x)`, so that a choice between a variable and a wider value shows as one.
Expr cast_into_choice(const Expr& node) {
  if (node->op != Op::Cast) return node;
  const Expr& choice = node->operands[0];
  if (choice->op != Op::Select && choice->op != Op::Min && choice->op != Op::Max) return node;
  const Scalar type = node->type.scalar;
  const Expr &first = choice->operands.end()[-2], &second = choice->operands.back();
  const auto widened = [&](const Expr& side) { return side->op == Op::Cast && side->operands[0]->type == type; };
  if (!widened(first) && !widened(second)) return node;
  const Expr takes_first = choice->op == Op::Select ? choice->operands[0]
                           : choice->op == Op::Min  ? less(first, second)
                                                    : less(second, first);
  return select(takes_first, cast(type, first), cast(type, second));
}

Expr without_widening(Expr index) {
  while (index->op == Op::Cast && plan::size_of(index->type.scalar) == 8 &&
         plan::is_integer(index->operands[0]->type.scalar)) {
    index = index->operands[0];
  }
  return index;
}

const void* identity_of(const Node& node) {
  if (node.var) return node.var.get();
  if (node.array) return node.array.get();
  return node.function.get();
}

}  // namespace

Expr Graph::intern(const Expr& expr) {
  if (entries_.contains(expr)) return expr;
  if (const Expr choice = cast_into_choice(expr); choice != expr) return intern(choice);
  Node node = *expr;
  if (node.op == Op::Load) node.operands[0] = without_widening(node.operands[0]);
  for (Expr& operand : node.operands) operand = intern(operand);
  Expr& known =
      known_[{node.op, node.type.scalar, node.type.lanes, node.bits, identity_of(node), node.name, node.operands}];
  if (!known) known = add(std::move(node), false);
  return known;
}

Expr Graph::add(Node node, bool unique) {
  Entry entry{.inputs = node.operands};
  if (unique) node.bits = entry.latest = size();
  const Expr made = std::make_shared<const Node>(std::move(node));
  for (const Expr& operand : made->operands) {
    entry.latest = std::max(entry.latest, entries_.at(operand).latest);
    entries_.at(operand).users.push_back(made);
  }
  entries_[made] = std::move(entry);
  return made;
}

Expr Graph::opaque(Type type, const std::vector<Expr>& inputs) {
  const Expr node = add({.op = Op::Unknown, .type = type}, true);
  for (const Expr& input : inputs) add_input(node, input);
  return node;
}

Expr Graph::memory(const std::vector<Expr>& inputs) {
  const Expr node = add({.op = Op::Unknown, .name = "memory"}, true);
  for (const Expr& input : inputs) add_input(node, input);
  return node;
}

Expr Graph::counter(const Expr& begin, const Expr& end) {
  return add({.op = Op::Counter, .type = begin->type, .operands = {begin, end}}, true);
}

void Graph::add_input(const Expr& opaque, const Expr& input) {
  entries_.at(opaque).inputs.push_back(input);
  entries_.at(input).users.push_back(opaque);
}

bool Graph::is_invariant(const Expr& node, int first) const { return entries_.at(node).latest < first; }

NodeSet Graph::dependents(const std::vector<Expr>& sources, bool through_memory) const {
  NodeSet found(sources.begin(), sources.end());
  for (std::vector<Expr> pending = sources; !pending.empty();) {
    const Entry& entry = entries_.at(pending.back());
    pending.pop_back();
    for (const Expr& user : entry.users) {
      if ((through_memory || !is_memory(user)) && found.insert(user).second) pending.push_back(user);
    }
  }
  return found;
}

std::vector<Expr> Graph::frontier(const std::vector<Expr>& roots, const NodeSet& inside) const {
  std::vector<Expr> outside;
  NodeSet seen;
  for (std::vector<Expr> pending = roots; !pending.empty();) {
    const Expr node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    if (inside.contains(node)) {
      pending.insert(pending.end(), inputs(node).begin(), inputs(node).end());
    } else {
      outside.push_back(node);
    }
  }
  return outside;
}

Expr Graph::replace(const Expr& node, NodeMap values) { return replace_with_memo(node, values); }

Expr Graph::replace_with_memo(const Expr& node, NodeMap& values) {
  if (const auto found = values.find(node); found != values.end()) return intern(found->second);
  if (node->op == Op::Counter) return node;
  std::vector<Expr> operands = node->operands;
  for (Expr& operand : operands) operand = replace_with_memo(operand, values);
  return values[node] = operands == node->operands ? node : intern(rebuild(node, operands));
}

bool is_memory(const Expr& node) { return node->op == Op::Unknown && !node->name.empty(); }

Expr to_expression(const Expr& node, NodeMap values) {
  const std::function<Expr(const Expr&)> convert = [&](const Expr& part) {
    if (const auto found = values.find(part); found != values.end()) return found->second;
    std::vector<Expr> operands = part->operands;
    if (part->op == Op::Load) operands.resize(1);
    for (Expr& operand : operands) operand = convert(operand);
    return values[part] = operands.empty() ? part : rebuild(part, operands);
  };
  return convert(node);
}

}  // namespace loft::analysis
