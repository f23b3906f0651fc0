// Symbolic integers and addresses, from which effects tables are made. Equal terms are one term, and what can be
// worked out now is.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "loft/detail/effects.hpp"

namespace loft::residency {

using host::Node;
using host::Op;
using host::Word;

using Term = int;
constexpr Term none = -1;

/// What a `Fresh` term points to.
enum class Origin : std::uint8_t {
  Allocated,
  Static,  // a literal, or a variable that no kernel can reach
  Device,
  Node,  // a scalar in a map, which may after all be on the device, but not as part of an array
};

class Terms {
 public:
  static constexpr Term no = 0, yes = 1;  // the constants 0 and 1

  Terms();

  const Node& operator[](Term term) const { return nodes_[term]; }
  int size() const { return int(nodes_.size()); }

  Term constant(Word value) { return make({.op = Op::Constant, .n = value}); }
  /// One value that is not known, and so differs from every other term.
  Term unknown() { return make({.op = Op::Unknown, .n = size()}); }
  Term fresh(Origin origin = Origin::Allocated) { return make({.op = Op::Fresh, .n = Word(origin)}); }
  /// The address of an object whose contents the translator follows. The runtime knows nothing of it.
  Term object() { return make({.op = Op::Unknown, .n = size(), .flags = Node::Quiet}); }
  Term counter(Term trips) { return make({.op = Op::Counter, .a = trips, .n = size()}); }
  /// Any node, as it is.
  Term make(const Node& node);

  /// An operation on one or two integers.
  Term apply(Op op, Term a, Term b = none, Word n = 0);
  Term add(Term a, Term b);
  Term multiply(Term a, Term b);
  Term subtract(Term a, Term b);
  Term offset(Term pointer, Term bytes);
  Term within(Term pointer, Term begin, Term end);
  Term less(Term a, Term b) { return compare(Op::Less, a, b); }
  Term equal(Term a, Term b) { return compare(Op::Equal, a, b); }
  Term truth(Term a);
  Term negate(Term condition);
  Term both(Term a, Term b);
  Term either(Term a, Term b);
  Term select(Term condition, Term a, Term b);

  std::optional<Word> value(Term term) const;
  bool is_object(Term term) const { return nodes_[term].op == Op::Unknown && nodes_[term].flags != 0; }
  bool is_fresh(Term term, Origin origin) const {
    return nodes_[term].op == Op::Fresh && nodes_[term].n == Word(origin);
  }
  /// A pointer without its offset, and that offset.
  std::pair<Term, Term> split(Term pointer) const;
  /// The term, for a place where `condition` holds.
  Term given(Term condition, Term term);
  /// Whether it has an unknown or a counter that was made after the first `count` terms.
  bool varies_since(Term term, int count) const { return newest_[term] >= count; }
  Term substitute(Term term, const std::map<Term, Term>& values);

 private:
  Term compare(Op op, Term a, Term b);
  bool implies(Term condition, Term consequence, int depth) const;

  std::vector<Node> nodes_;
  std::vector<int> newest_;
  std::map<std::tuple<Op, int, int, int, Word, int, int, unsigned>, Term> numbers_;
};

/// The terms that a node uses, and `none` for the rest.
inline std::array<Term, 3> operands(const Node& node) { return {node.a, node.op == Op::Load ? none : node.b, node.c}; }

}  // namespace loft::residency
