// Values as a graph in which equal computations are one node, so that comparing them is comparing pointers.
//
// Nodes are IR expressions. What cannot be written as one (a variable at the top of a loop, the state of an array)
// is an opaque node, which lists what it depends on. Nodes share their operands: walk them with a memo.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/ir.hpp"

namespace loft::analysis {

using NodeSet = std::unordered_set<ir::Expr>;
using NodeMap = std::unordered_map<ir::Expr, ir::Expr>;

class Graph {
 public:
  /// The node for an expression whose leaves are nodes, literals or variables that do not change.
  ir::Expr intern(const ir::Expr& expr);
  ir::Expr opaque(ir::Type type, const std::vector<ir::Expr>& inputs = {});
  /// An opaque node for the contents of an array. It is the second operand of a load, if the array is ever written.
  ir::Expr memory(const std::vector<ir::Expr>& inputs = {});
  ir::Expr counter(const ir::Expr& begin, const ir::Expr& end);
  void add_input(const ir::Expr& opaque, const ir::Expr& input);

  /// Nodes are numbered as they are made.
  int size() const { return int(entries_.size()); }
  /// Whether it is free of the opaque nodes and counters numbered `first` and up.
  bool is_invariant(const ir::Expr& node, int first) const;
  const std::vector<ir::Expr>& inputs(const ir::Expr& node) const { return entries_.at(node).inputs; }
  /// `sources` and all that depends on them.
  NodeSet dependents(const std::vector<ir::Expr>& sources, bool through_memory = true) const;
  /// The nodes outside `inside` at which the walk from `roots` leaves it.
  std::vector<ir::Expr> frontier(const std::vector<ir::Expr>& roots, const NodeSet& inside) const;
  ir::Expr replace(const ir::Expr& node, NodeMap values);

 private:
  struct Entry {
    int latest = -1;  // the highest number of an opaque node or counter among it and its operands
    std::vector<ir::Expr> inputs, users;
  };
  using Key = std::tuple<ir::Op, ir::Scalar, int, std::uint64_t, const void*, std::string, std::vector<ir::Expr>>;

  ir::Expr add(ir::Node node, bool unique);
  ir::Expr replace_with_memo(const ir::Expr& node, NodeMap& values);

  std::unordered_map<ir::Expr, Entry> entries_;
  std::map<Key, ir::Expr> known_;
};

bool is_memory(const ir::Expr& node);

/// An ordinary expression for a node whose opaque parts all have `values`.
ir::Expr to_expression(const ir::Expr& node, NodeMap values = {});

}  // namespace loft::analysis
