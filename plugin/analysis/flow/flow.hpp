// Runs one iteration of a loop on symbols. Afterwards every subscript, guard and stored value is a node of one graph,
// whatever temporaries and assignments it passed through, and each loop's variables are classified.
//
// Distinct buffers are taken not to overlap; the runtime checks that.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "analysis/flow/recurrence.hpp"
#include "analysis/polynomial.hpp"

namespace loft::analysis {

struct FlowLoop {
  const ir::For* source = nullptr;  // null for a `While`
  const FlowLoop* parent = nullptr;
  int first = 0;                // the number of its first node
  ir::Expr counter;             // an `Op::Counter`; null for a `While`
  ir::Expr control;             // opaque: depends on all that decides how often it runs
  std::vector<ir::Expr> exits;  // the conditions of its breaks
  std::vector<Recurrence> recurrences;

  bool leaves_early() const { return !exits.empty() || !source; }
  /// A loop is within itself.
  bool is_within(const FlowLoop& other) const { return this == &other || (parent && parent->is_within(other)); }
};

/// An access or a failure. The expressions are nodes, apart from `source`.
struct Effect {
  enum class Kind : std::uint8_t { Load, Store, Atomic, Fail };
  Kind kind = Kind::Load;
  const ir::Stmt* stmt = nullptr;
  ir::Expr source;  // the load as the statement has it
  ir::ArrayRef array;
  ir::Expr index;
  ir::Expr value;    // loaded or stored
  ir::Expr old;      // Store: what a load of the element would have given
  ir::Expr outcome;  // unless it is a load: depends on all that the effect does
  int size = 0;      // in bytes
  std::vector<ir::Expr> guards;
  const FlowLoop* loop = nullptr;
  ir::Location at;

  bool is_global() const { return array && array->space == ir::Space::Global; }
  bool writes() const { return kind == Kind::Store || kind == Kind::Atomic; }
  Polynomial byte_offset() const;
  /// The counters around it, outermost first.
  std::vector<ir::Expr> counters() const;
};

/// What an opaque node stands for: a member's value at the top of an iteration, or else what the whole loop
/// contributes to it.
struct Origin {
  const FlowLoop* loop = nullptr;
  std::size_t recurrence = 0, member = 0;
};

/// It points into the loop, which must outlive it.
struct Flow {
  explicit Flow(const ir::For& loop);
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  Graph graph;
  std::deque<FlowLoop> loops;  // parents first
  std::deque<Effect> effects;  // in order of execution
  std::unordered_map<ir::Expr, Origin> origins;
  /// For a memory node that one store made: that store, and the memory before it.
  std::unordered_map<ir::Expr, std::pair<const Effect*, ir::Expr>> stores;

  const FlowLoop& root() const { return loops.front(); }
};

}  // namespace loft::analysis
