// Shows that a subscript stays in range for every launch: inside `for j in [1, n - 1)`, `j + 1` is below `n`.
// It knows loop bounds and the variables that keep their value, and ignores guards.
#pragma once

#include <unordered_map>

#include "analysis/polynomial.hpp"
#include "ir/walk.hpp"

namespace loft::emit::fortran {

using analysis::Polynomial;

class Ranges {
 public:
  explicit Ranges(const ir::Block& body);

  /// Equal to `expr` modulo 2^64, wherever `expr` is in scope.
  Polynomial polynomial(const ir::Expr& expr) const;
  /// False if it cannot tell.
  bool never_negative(const Polynomial& value) const;

 private:
  struct Loop {
    ir::Expr begin, end;
  };
  /// Bounds of which one, or all, must satisfy a claim.
  struct Bounds {
    std::vector<Polynomial> each;
    bool all = false;
  };
  bool prove(const Polynomial& value) const;
  Bounds bounds_of(const ir::Expr& atom, bool upper) const;
  /// Whether it is the host's `begin < end ? end - begin : ...`.
  bool counts_trips(const ir::Node& select) const;
  Bounds bounds_of_operation(const ir::Node& node, bool upper) const;

  ir::Substitution definitions_;
  std::unordered_map<ir::Var, Polynomial> polynomials_;  // of the definitions that are sums or products
  std::unordered_map<ir::Var, Loop> loops_;
  mutable std::vector<Polynomial> proved_;
  mutable int fuel_ = 0;
};

}  // namespace loft::emit::fortran
