#include "analysis/polynomial.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

std::int64_t wrapping_product(std::int64_t a, std::int64_t b) { return std::int64_t(std::uint64_t(a) * b); }

bool is_wide(const Type& type) {
  return type.lanes == 1 && plan::is_integer(type.scalar) && plan::size_of(type.scalar) >= 4;
}

bool are_alike(const Polynomial::Term& a, const Polynomial::Term& b) {
  return std::ranges::is_permutation(a.atoms, b.atoms, same);
}

class Expander {
 public:
  explicit Expander(const std::function<Expr(const Var&)>& definition) : definition_(definition) {}

  Polynomial expand(const Expr& expr) {
    if (expr->op == Op::Literal && is_wide(expr->type)) {
      return std::int64_t(plan::from_storage(plan::integer_type(plan::size_of(expr->type.scalar), true), expr->bits));
    }
    if (const auto value = as_integer(expr)) return *value;
    if (--budget_ < 0) return atom(expr);
    if (const Expr value = expr->op == Op::Variable && definition_ ? definition_(expr->var) : nullptr) {
      return expand(value);
    }
    return is_wide(expr->type) ? arithmetic(expr) : atom(expr);
  }

 private:
  static Polynomial atom(const Expr& expr) { return Polynomial({1, {expr}}); }

  Polynomial arithmetic(const Expr& expr) {
    const std::vector<Expr>& operands = expr->operands;
    switch (expr->op) {
      case Op::Cast: return plan::is_integer(operands[0]->type.scalar) ? expand(operands[0]) : atom(expr);
      case Op::Neg: return 0 - expand(operands[0]);
      case Op::Shl: {
        const std::int64_t count = as_integer(operands[1]).value_or(-1);
        return count >= 0 && count < 31 ? expand(operands[0]) * (std::int64_t{1} << count) : atom(expr);
      }
      case Op::Add:
      case Op::Sub:
      case Op::Mul: break;
      default: return atom(expr);
    }
    const Polynomial left = expand(operands[0]), right = expand(operands[1]);
    if (expr->op != Op::Mul) return expr->op == Op::Add ? left + right : left - right;
    constexpr std::size_t most_terms = 64;
    return left.terms().size() * right.terms().size() <= most_terms ? left * right : atom(expr);
  }

  const std::function<Expr(const Var&)>& definition_;
  int budget_ = 400;  // shared subexpressions could take exponential time
};

}  // namespace

Polynomial::Polynomial(std::int64_t value) { add({value, {}}); }

Polynomial::Polynomial(Term term) {
  if (term.coefficient != 0) terms_.push_back(std::move(term));
}

void Polynomial::add(const Term& term) {
  const auto like = std::ranges::find_if(terms_, [&](const Term& other) { return are_alike(other, term); });
  if (like == terms_.end()) {
    if (term.coefficient != 0) terms_.push_back(term);
    return;
  }
  like->coefficient = std::int64_t(std::uint64_t(like->coefficient) + term.coefficient);
  if (like->coefficient == 0) terms_.erase(like);
}

std::optional<std::int64_t> Polynomial::constant() const {
  if (std::ranges::any_of(terms_, [](const Term& term) { return !term.atoms.empty(); })) return std::nullopt;
  return constant_term();
}

std::int64_t Polynomial::constant_term() const {
  const auto found = std::ranges::find_if(terms_, [](const Term& term) { return term.atoms.empty(); });
  return found == terms_.end() ? 0 : found->coefficient;
}

Expr Polynomial::to_expr(Scalar type) const {
  Expr sum = integer(type, 0);
  for (const Term& term : terms_) {
    if (term.atoms.empty()) continue;
    Expr product = integer(type, 1);
    for (const Expr& atom : term.atoms) product = product * cast(type, atom);
    sum = sum + product * term.coefficient;
  }
  return sum + constant_term();
}

std::optional<Polynomial> Polynomial::slope(const Expr& atom,
                                            const std::function<bool(const Expr&)>& interferes) const {
  Polynomial result;
  for (Term term : terms_) {
    const auto powers = std::erase_if(term.atoms, [&](const Expr& other) { return same(other, atom); });
    if (powers > 1 || std::ranges::any_of(term.atoms, interferes)) return std::nullopt;
    if (powers == 1) result.add(term);
  }
  return result;
}

Polynomial operator+(Polynomial left, const Polynomial& right) {
  for (const Polynomial::Term& term : right.terms_) left.add(term);
  return left;
}

Polynomial operator-(const Polynomial& left, const Polynomial& right) { return left + right * -1; }

Polynomial operator*(const Polynomial& left, const Polynomial& right) {
  Polynomial product;
  for (const Polynomial::Term& first : left.terms_) {
    for (const Polynomial::Term& second : right.terms_) {
      Polynomial::Term term{wrapping_product(first.coefficient, second.coefficient), first.atoms};
      term.atoms.insert(term.atoms.end(), second.atoms.begin(), second.atoms.end());
      product.add(term);
    }
  }
  return product;
}

bool operator==(const Polynomial& left, const Polynomial& right) {
  const auto is_in_right = [&](const Polynomial::Term& term) {
    return std::ranges::any_of(right.terms_, [&](const Polynomial::Term& other) {
      return other.coefficient == term.coefficient && are_alike(other, term);
    });
  };
  return left.terms_.size() == right.terms_.size() && std::ranges::all_of(left.terms_, is_in_right);
}

Polynomial polynomial_of(const Expr& expr, const std::function<Expr(const Var&)>& definition) {
  return Expander(definition).expand(expr);
}

bool may_overlap(const Polynomial& first, int first_size, const Polynomial& second, int second_size, bool same_atoms) {
  const Polynomial difference = second - first;
  std::int64_t period = 0;
  for (const Polynomial& side : same_atoms ? std::vector{difference} : std::vector{first, second}) {
    for (const Polynomial::Term& term : side.terms()) {
      if (!term.atoms.empty()) period = std::gcd(period, term.coefficient);
    }
  }
  const std::int64_t gap = difference.constant_term();
  if (period == 0) return gap < first_size && -gap < second_size;
  const std::int64_t ahead = (gap % period + period) % period;
  return ahead < first_size || period - ahead < second_size;
}

}  // namespace loft::analysis
