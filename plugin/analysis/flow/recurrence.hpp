// Classifies how one iteration takes variables from their values at its top to those at its end.
//
// It sees only values, so `if (x > m) m = x`, `m = std::max(m, x)` and a helper that does either all look alike.
#pragma once

#include <optional>
#include <vector>

#include "analysis/flow/graph.hpp"

namespace loft::analysis {

/// A variable that a loop assigns and does not declare, as nodes.
struct Carry {
  ir::Var var;
  ir::Expr entry;   // before the loop
  ir::Expr before;  // opaque: at the top of an iteration
  ir::Expr after;   // at its end
  ir::Location at;
};

struct Recurrence {
  enum class Form : std::uint8_t {
    Other,
    Operator,  // `op`, which for booleans is `And`, `Or` or `Ne`
    FloatMin,
    FloatMax,
    Flag,        // set to `literal`, or left alone
    IntegerAll,  // `ok = ok && x` on an integer
    ComplexProduct,
    Selection,
    Last,
  };
  Form form = Form::Other;
  std::vector<Carry> members;
  ir::Op op = ir::Op::Add;  // of a selection: `Min`, `Max`, or `Select` if it keeps the first that qualifies
  ir::Expr literal;
  /// Selection: whether the opaque `challenger`, one for each member, replaces the members' `before`.
  ir::Expr wins;
  std::vector<ir::Expr> challenger;
  bool nan_resets = false;
  std::vector<ir::Var> fragile;  // keys in which a NaN may lodge, and spoil a part
  bool every_iteration = false;

  std::vector<ir::Expr> values(ir::Expr Carry::* which) const;
  /// Whether it is a floating-point sum or product.
  bool reassociates() const;
};

/// Nodes numbered below `first` were made before the loop. Every carry is a member of one recurrence.
std::vector<Recurrence> classify(Graph& graph, const std::vector<Carry>& carries, int first);

/// The forms from `Operator` to `IntegerAll`, and `Last`. `tainted` is all that depends on `carry.before`.
std::optional<Recurrence> match_scalar(const Carry& carry, const NodeSet& tainted);
std::optional<Recurrence> match_complex_product(const Graph& graph, const Carry& real, const Carry& imaginary);
/// The first member is the one that is compared. In the result, the first is one whose assignments show each win.
std::optional<Recurrence> match_selection(Graph& graph, std::vector<Carry> members, NodeSet tainted, int first);

/// Whether parts can be merged by `selection.wins`. Sets `op`, `nan_resets` and `fragile`.
bool match_order(Graph& graph, Recurrence& selection, int first);

/// For the forms from `Operator` to `ComplexProduct`: two partial results, merged.
std::vector<ir::Expr> merge_folds(const Recurrence& recurrence, const std::vector<ir::Expr>& earlier,
                                  const std::vector<ir::Expr>& later);
/// The value that `op` leaves its other operand alone for.
ir::Expr neutral_element(ir::Op op, ir::Type type);

/// A select's condition and its two values. `a && b` is `a ? b : false`, and `a || b` is `a ? true : b`.
struct Choice {
  ir::Expr condition, then, otherwise;
};
std::optional<Choice> as_choice(const ir::Expr& expr);

}  // namespace loft::analysis
