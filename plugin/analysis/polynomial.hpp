// Integer expressions as sums of products, so that `(i + 1) * n + j` and `j + n + n * i` are one thing.
//
// Arithmetic of 32 bits or more is taken not to wrap. That suits strides and distances; to compute an address,
// substitute into the subscript itself.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/ir.hpp"

namespace loft::analysis {

class Polynomial {
 public:
  /// An atom is whatever is no sum or product: a variable, a load, a quotient. The constant term has none.
  struct Term {
    std::int64_t coefficient = 0;
    std::vector<ir::Expr> atoms;
  };

  Polynomial() = default;
  Polynomial(std::int64_t value);
  explicit Polynomial(Term term);

  /// No two have the same atoms, and none is zero.
  const std::vector<Term>& terms() const { return terms_; }
  bool is_zero() const { return terms_.empty(); }
  /// Its value, if it has no atoms.
  std::optional<std::int64_t> constant() const;
  std::int64_t constant_term() const;
  /// The polynomial with each atom cast to `type`.
  ir::Expr to_expr(ir::Scalar type) const;

  friend Polynomial operator+(Polynomial left, const Polynomial& right);
  friend Polynomial operator-(const Polynomial& left, const Polynomial& right);
  friend Polynomial operator*(const Polynomial& left, const Polynomial& right);
  friend bool operator==(const Polynomial& left, const Polynomial& right);

 private:
  void add(const Term& term);
  std::vector<Term> terms_;
};

}  // namespace loft::analysis
