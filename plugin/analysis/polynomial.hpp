// Integer expressions as sums of products, so that `(i + 1) * n + j` and `j + n + n * i` are one thing.
//
// Arithmetic of 32 bits or more is taken not to wrap. That suits strides and distances; to compute an address,
// substitute into the subscript itself.
#pragma once

#include <cstdint>
#include <functional>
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

  /// What multiplies `atom`; nothing if that holds the atom again, or if another atom `interferes`.
  std::optional<Polynomial> slope(const ir::Expr& atom, const std::function<bool(const ir::Expr&)>& interferes) const;

  friend Polynomial operator+(Polynomial left, const Polynomial& right);
  friend Polynomial operator-(const Polynomial& left, const Polynomial& right);
  friend Polynomial operator*(const Polynomial& left, const Polynomial& right);
  friend bool operator==(const Polynomial& left, const Polynomial& right);

 private:
  void add(const Term& term);
  std::vector<Term> terms_;
};

/// `definition` gives the value of a variable that is to be seen through, or else null.
Polynomial polynomial_of(const ir::Expr& expr, const std::function<ir::Expr(const ir::Var&)>& definition = {});

/// Whether byte ranges of these sizes, at these offsets, can overlap for some values of the atoms. Unless
/// `same_atoms`, the two sides choose their values apart.
bool may_overlap(const Polynomial& first, int first_size, const Polynomial& second, int second_size, bool same_atoms);

}  // namespace loft::analysis
