// What the variables of a loop nest stand for: in `row = i * n; a[row + j]`, the subscript has stride n in i.
//
// Distinct buffers are taken not to overlap. `Facts` keeps no reference to the loop, and is stale once that changes.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "analysis/polynomial.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {

/// The same for all views of one piece of memory.
const void* storage_of(const ir::ArrayRef& array);

class Facts {
 public:
  explicit Facts(const ir::For& loop);

  /// The value of a variable that keeps it, if evaluating it again anywhere in its scope gives the same. Else null.
  ir::Expr definition(const ir::Var& var) const;
  /// `expr` with such variables replaced by their values, as far as it stays of a moderate size.
  ir::Expr expand(const ir::Expr& expr) const;
  /// Sees through definitions and through casts that keep the value.
  Polynomial polynomial(const ir::Expr& expr) const;

  /// Whether the value may differ between iterations of the loop with this counter, all other counters being equal.
  bool varies(const ir::Expr& expr, const ir::Var& counter) const;
  /// How far `index` moves when `counter` grows by one; nothing if that is uneven. It may hold other counters.
  std::optional<Polynomial> stride(const ir::Expr& index, const ir::Var& counter) const;
  /// The stride, if it is a literal.
  std::optional<std::int64_t> literal_stride(const ir::Expr& index, const ir::Var& counter) const;
  /// Whether the value comes from global memory, through any chain of assignments and loop bounds.
  bool depends_on_data(const ir::Expr& expr) const;
  /// Whether the nest stores to, or updates, the memory behind this array.
  bool is_written(const ir::ArrayRef& array) const;

 private:
  struct Loop {
    ir::VarSet varying;
    std::unordered_set<const void*> written;
  };
  void add_loop(const ir::For& loop);
  void add_definitions(const ir::For& loop);
  void find_data(const ir::For& loop);

  ir::Substitution definitions_;
  std::unordered_map<ir::Var, Loop> loops_;
  std::unordered_set<const void*> written_;
  ir::VarSet data_;
};

}  // namespace loft::analysis
