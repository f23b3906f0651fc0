#include "residency/terms.hpp"

#include <algorithm>
#include <cstdlib>

#include <llvm/Support/MathExtras.h>

namespace loft::residency {
namespace {

std::optional<Word> fold(Op op, Word a, Word b, Word n) {
  const auto x = std::uint64_t(a), y = std::uint64_t(b);
  switch (op) {
    case Op::Add: return Word(x + y);
    case Op::Multiply: return Word(x * y);
    case Op::Mask: return a & b;
    case Op::Less: return a < b;
    case Op::Equal: return a == b;
    case Op::Index: return a;
    case Op::Divide: return b > 0 ? std::optional(a / b) : std::nullopt;
    case Op::Remainder: return b > 0 ? std::optional(a % b) : std::nullopt;
    case Op::Natural: return a >= 0 ? std::optional(a) : std::nullopt;
    case Op::Convert: return n < 0 ? llvm::SignExtend64(x, -8 * n) : Word(x & llvm::maskTrailingOnes<uint64_t>(8 * n));
    default: return std::nullopt;
  }
}

}  // namespace

Terms::Terms() {
  constant(0);
  constant(1);
}

Term Terms::make(const Node& node) {
  const auto [entry, added] =
      numbers_.try_emplace({node.op, node.a, node.b, node.c, node.n, node.guard, node.loop, node.flags}, size());
  if (!added) return entry->second;
  int newest = node.op == Op::Counter || (node.op == Op::Unknown && node.flags == 0) ? size() : -1;
  for (Term operand : operands(node))
    if (operand != none) newest = std::max(newest, newest_[operand]);
  nodes_.push_back(node);
  newest_.push_back(newest);
  return entry->second;
}

Term Terms::apply(Op op, Term a, Term b, Word n) {
  // Fresh addresses are one term, although they differ.
  if (nodes_[a].op == Op::Fresh || (b != none && nodes_[b].op == Op::Fresh)) return unknown();
  if (op == Op::Convert && std::abs(n) >= 8) return a;
  if (value(a) && (b == none || value(b))) {
    if (const auto folded = fold(op, *value(a), b == none ? 0 : *value(b), n)) return constant(*folded);
  }
  return make({.op = op, .a = a, .b = b, .n = n});
}

Term Terms::add(Term a, Term b) {
  if (value(a)) std::swap(a, b);
  if (b == no) return a;
  const Node left = nodes_[a];
  if (value(b) && left.op == Op::Add && value(left.b)) return add(left.a, apply(Op::Add, left.b, b));
  return apply(Op::Add, a, b);
}

Term Terms::multiply(Term a, Term b) {
  if (value(a)) std::swap(a, b);
  return b == no ? no : b == yes ? a : apply(Op::Multiply, a, b);
}

Term Terms::subtract(Term a, Term b) {
  const auto [a_base, a_offset] = split(a);
  const auto [b_base, b_offset] = split(b);
  if (a_base == b_base && nodes_[a_base].op != Op::Fresh) return add(a_offset, multiply(b_offset, constant(-1)));
  return add(a, multiply(b, constant(-1)));
}

Term Terms::offset(Term pointer, Term bytes) {
  const Node node = nodes_[pointer];
  if (bytes == no || node.op == Op::Fresh) return pointer;
  if (node.op == Op::Offset) return offset(node.a, add(node.b, bytes));
  if (node.op == Op::Select) return select(node.a, offset(node.b, bytes), offset(node.c, bytes));
  return make({.op = Op::Offset, .a = pointer, .b = bytes});
}

Term Terms::within(Term pointer, Term begin, Term end) {
  const Node node = nodes_[pointer];
  if (node.op == Op::Fresh || node.op == Op::Constant || is_object(split(pointer).first)) return pointer;
  if (node.op != Op::Select) return make({.op = Op::Within, .a = pointer, .b = begin, .c = end});
  const Term otherwise = negate(node.a);
  return select(node.a, within(node.b, given(node.a, begin), given(node.a, end)),
                within(node.c, given(otherwise, begin), given(otherwise, end)));
}

Term Terms::compare(Op op, Term a, Term b) {
  const auto [a_base, a_offset] = split(a);
  const auto [b_base, b_offset] = split(b);
  if (a_base == b_base && nodes_[a_base].op != Op::Fresh) return apply(op, a_offset, b_offset);
  if (op == Op::Equal && is_object(a_base) && (b == no || is_object(b_base))) return no;
  return apply(op, a, b);
}

Term Terms::truth(Term a) {
  const Op op = nodes_[a].op;
  return op == Op::Less || op == Op::Equal || op == Op::And || op == Op::Or ? a : negate(equal(a, no));
}

Term Terms::negate(Term condition) {
  const Node node = nodes_[condition];
  const bool negation = node.op == Op::Equal && node.b == no && node.n == 1;
  return negation ? node.a : apply(Op::Equal, condition, no, 1);
}

Term Terms::both(Term a, Term b) {
  if (a == no || b == yes || a == b) return a;
  return a == yes || b == no ? b : make({.op = Op::And, .a = a, .b = b});
}

Term Terms::either(Term a, Term b) {
  if (a == yes || b == no || a == b) return a;
  return a == no || b == yes ? b : make({.op = Op::Or, .a = a, .b = b});
}

Term Terms::select(Term condition, Term a, Term b) {
  if (condition == yes || a == b) return a;
  return condition == no ? b : make({.op = Op::Select, .a = condition, .b = a, .c = b});
}

std::optional<Word> Terms::value(Term term) const {
  return nodes_[term].op == Op::Constant ? std::optional(nodes_[term].n) : std::nullopt;
}

std::pair<Term, Term> Terms::split(Term pointer) const {
  const Node& node = nodes_[pointer];
  return node.op == Op::Offset ? std::pair(node.a, node.b) : std::pair(pointer, no);
}

bool Terms::implies(Term condition, Term consequence, int depth) const {
  if (condition == consequence) return true;
  if (depth == 0) return false;
  const Node &premise = nodes_[condition], &goal = nodes_[consequence];
  if (premise.op == Op::And) {
    return implies(premise.a, consequence, depth - 1) || premise.b == consequence ||
           (goal.op == Op::And && premise.b == goal.b && implies(premise.a, goal.a, depth / 2));
  }
  return premise.op == Op::Or && implies(premise.a, consequence, depth / 2) &&
         implies(premise.b, consequence, depth / 2);
}

Term Terms::given(Term condition, Term term) {
  constexpr int depth = 32;
  while (nodes_[term].op == Op::Select) {
    const Node choice = nodes_[term];
    if (implies(condition, choice.a, depth)) {
      term = choice.b;
    } else if (implies(condition, negate(choice.a), depth)) {
      term = choice.c;
    } else {
      break;
    }
  }
  return term;
}

Term Terms::substitute(Term term, const std::map<Term, Term>& values) {
  if (term == none || values.empty() || !varies_since(term, values.begin()->first)) return term;
  if (const auto found = values.find(term); found != values.end()) return found->second;
  const Node node = nodes_[term];
  const auto replaced = [&](Term operand) { return substitute(operand, values); };
  switch (node.op) {
    case Op::Offset: return offset(replaced(node.a), replaced(node.b));
    case Op::Add: return add(replaced(node.a), replaced(node.b));
    case Op::Multiply:
    case Op::Convert:
    case Op::Natural: return apply(node.op, replaced(node.a), replaced(node.b), node.n);
    default: return unknown();
  }
}

}  // namespace loft::residency
