// Turns `a[i * n + j]` into `a(j, i)`. An array gets a further rank only if, at each of its accesses, the subscript
// divides by one extent with a remainder that is shown to lie below it.
#include <algorithm>

#include "analysis/facts.hpp"
#include "emit/fortran/forms.hpp"
#include "emit/fortran/lower/passes.hpp"
#include "emit/fortran/lower/ranges.hpp"
#include "emit/types.hpp"
#include "ir/simplify.hpp"

namespace loft::emit::fortran {

using namespace ir;
using Term = Polynomial::Term;

namespace {

struct Access {
  Expr index;
  int lanes = 1;
  std::vector<Polynomial> parts;  // its subscripts so far; the last may divide further
};

struct Accessed {
  ArrayRef array;
  std::vector<Access> accesses;
  std::vector<Polynomial> leading;
};

/// `term / divisor`, if that is exact.
std::optional<Term> quotient_of(Term term, const Term& divisor) {
  if (term.coefficient % divisor.coefficient != 0) return {};
  term.coefficient /= divisor.coefficient;
  for (const Expr& atom : divisor.atoms) {
    const auto found = std::ranges::find_if(term.atoms, [&](const Expr& other) { return same(other, atom); });
    if (found == term.atoms.end()) return {};
    term.atoms.erase(found);
  }
  return term;
}

std::size_t degree_of(const Term& term) { return term.atoms.size(); }
const Term& leading_term(const Polynomial& value) { return *std::ranges::max_element(value.terms(), {}, degree_of); }

Polynomial quotient_of(Polynomial dividend, const Polynomial& divisor) {
  Polynomial quotient;
  if (const auto literal = divisor.constant()) {
    quotient = dividend.constant_term() / *literal;
    dividend = dividend - dividend.constant_term();
  }
  for (int step = 0; step < 32; ++step) {
    std::optional<Term> next;
    for (const Term& term : dividend.terms()) next = next ? next : quotient_of(term, leading_term(divisor));
    if (!next) break;
    quotient = quotient + Polynomial(*next);
    dividend = dividend - Polynomial(*next) * divisor;
  }
  return quotient;
}

/// What the user's variables are multiplied by in `index`, smallest first.
std::vector<Polynomial> strides_in(const Polynomial& index) {
  std::vector<std::pair<Expr, Polynomial>> found;
  for (Term term : index.terms()) {
    const auto varying = std::ranges::partition(term.atoms, is_host);
    if (varying.size() != 1 || (varying[0]->var && varying[0]->var->temporary)) continue;
    const Expr atom = std::move(varying[0]);
    term.atoms.pop_back();
    auto known = std::ranges::find_if(found, [&](const auto& entry) { return same(entry.first, atom); });
    if (known == found.end()) known = found.insert(known, {atom, 0});
    known->second = known->second + Polynomial(term);
  }
  std::vector<Polynomial> strides;
  for (const auto& [atom, stride] : found) {
    const Polynomial positive = leading_term(stride).coefficient < 0 ? 0 - stride : stride;
    if (positive.constant() != 1) strides.push_back(positive);
  }
  std::ranges::sort(strides, {}, [](const Polynomial& stride) {
    return std::pair(degree_of(leading_term(stride)), leading_term(stride).coefficient);
  });
  return strides;
}

/// Fortran has no unsigned subscripts, and one that is in bounds needs none.
Expr as_signed(const Expr& index) {
  const Scalar type = index->type.scalar;
  if (size_of(type) < 8) return is_signed(type) ? index : cast(size_of(type) < 4 ? Scalar::I32 : Scalar::I64, index);
  const auto part = [&](int k) { return cast(Scalar::I64, as_signed(index->operands[k])); };
  if (index->op == Op::Cast && is_integer(index->operands[0]->type.scalar) &&
      size_of(index->operands[0]->type.scalar) == 8)
    return part(0);
  return index->op >= Op::Add && index->op <= Op::Mul ? binary(index->op, part(0), part(1)) : cast(Scalar::I64, index);
}

/// One of several subscripts stays in 32 bits if the whole did, or if it is just a 32-bit value and a small offset.
Scalar type_for(const Polynomial& subscript, const Expr& index) {
  if (index->type == Scalar::I32) return Scalar::I32;
  const bool narrow = std::ranges::all_of(subscript.terms(), [](const Term& term) {
    if (term.atoms.empty()) return std::abs(term.coefficient) < 1024;
    return term.coefficient == 1 && term.atoms.size() == 1 && term.atoms[0]->type == Scalar::I32;
  });
  return narrow && (subscript - subscript.constant_term()).terms().size() <= 1 ? Scalar::I32 : Scalar::I64;
}

bool needs_lowering(const Expr& extent) {
  return any_node(extent, [](const Expr& node) {
    if (node->op == Op::Variable && node->type == Scalar::U64) return false;
    const bool plain = node->operands.empty() || node->op == Op::Cast || (node->op >= Op::Add && node->op <= Op::Mul);
    return !plain || !is_signed(node->type.scalar) || size_of(node->type.scalar) < 4;
  });
}

class Recovery {
 public:
  explicit Recovery(Block& body) : body_(body), ranges_(body) {
    for_each_node(body, [&](const Expr& node) {
      if (node->op == Op::Load) note(node->array, node->operands[0], node->type.lanes);
    });
    for_each_stmt(body, [&](const Stmt& stmt) {
      if (const auto* store = stmt.as<Store>()) note(store->array, store->index, store->value->type.lanes);
      if (const auto* atomic = stmt.as<Atomic>()) note(atomic->array, atomic->index, 1);
    });
  }

  std::vector<Shape> run() {
    const analysis::Facts facts(
        For{temporary(Scalar::I32), integer(Scalar::I32, 0), integer(Scalar::I32, 1), integer(Scalar::I32, 1), body_});
    std::vector<Shape> shapes;
    for (Accessed& accessed : arrays_) {
      Array& array = *accessed.array;
      if (array.space == Space::Table || array.space == Space::Private) {
        const std::vector<std::int64_t> extents = extents_of(array);
        if (!divide_by_each(accessed, {extents.begin(), extents.end() - 1}) && array.space == Space::Private) {
          array.shape.clear();
        }
      } else if (array.space == Space::Global && !array.buffer->parent) {
        find_extents(accessed);
        shapes.push_back(shape_of(accessed, facts));
      }
    }
    replace_subscripts(body_);
    if (std::ranges::any_of(arrays_, [](const Accessed& one) { return !one.leading.empty(); })) simplify(body_);
    const Signature signature = signature_of({.body = body_});
    std::erase_if(shapes, [&](const Shape& shape) { return std::ranges::count(signature.arrays, shape.array) == 0; });
    return shapes;
  }

 private:
  void note(const ArrayRef& array, const Expr& index, int lanes) {
    const auto [place, is_new] = places_.emplace(array, arrays_.size());
    if (is_new) arrays_.push_back({array});
    arrays_[place->second].accesses.push_back({index, lanes, {ranges_.polynomial(index)}});
  }

  bool divide(Access& access, const Polynomial& extent) const {
    const Polynomial whole = access.parts.back(), guess = quotient_of(whole, extent);
    const int reach = access.parts.size() == 1 ? access.lanes : 1;
    for (const int nudge : {0, -1, 1}) {
      const Polynomial remainder = whole - (guess + nudge) * extent;
      if (!ranges_.never_negative(remainder) || !ranges_.never_negative(extent - reach - remainder)) continue;
      access.parts.back() = remainder;
      access.parts.push_back(guess + nudge);
      return true;
    }
    return false;
  }

  /// Adds all these extents, or none.
  bool divide_by_each(Accessed& accessed, const std::vector<Polynomial>& extents) const {
    std::vector<Access> accesses = accessed.accesses;
    for (const Polynomial& extent : extents) {
      if (extent.is_zero()) return false;
      if (!std::ranges::all_of(accesses, [&](Access& access) { return divide(access, extent); })) return false;
    }
    accessed.accesses = std::move(accesses);
    accessed.leading.insert(accessed.leading.end(), extents.begin(), extents.end());
    return true;
  }

  bool add_rank(Accessed& accessed) const {
    const auto richest = std::ranges::max_element(
        accessed.accesses, {}, [](const Access& access) { return strides_in(access.parts.back()).size(); });
    for (const Polynomial& stride : strides_in(richest->parts.back())) {
      // A lone `a[2 * i]` is a stride through a vector, not a row of a matrix.
      const Polynomial& whole = richest->parts.back();
      const bool has_column = !(whole - quotient_of(whole, stride) * stride).constant();
      if (has_column && divide_by_each(accessed, {stride})) return true;
    }
    return false;
  }

  void find_extents(Accessed& accessed) const {
    constexpr std::size_t rank_limit = 7;
    const std::vector<std::int64_t>& declared = accessed.array->shape;
    if (declared.size() > 1 && declared.size() <= rank_limit &&
        divide_by_each(accessed, {declared.rbegin(), declared.rend() - 1})) {
      return;
    }
    while (accessed.leading.size() + 1 < rank_limit && add_rank(accessed)) {
    }
  }

  Shape shape_of(const Accessed& accessed, const analysis::Facts& facts) const {
    const ArrayRef& array = accessed.array;
    Shape shape{array};
    Expr step = integer(Scalar::I64, size_of(array->element));
    for (const Polynomial& extent : accessed.leading) {
      const Expr value = extent.to_expr(Scalar::I64);
      shape.leading.push_back(needs_lowering(value) ? ref(host_variable(array->name + "_extent", value)) : value);
      step = step * maximum(value, integer(Scalar::I64, 1));
    }
    const auto from_zero = [&](const Access& access) {
      return ranges_.never_negative(access.parts.back()) || facts.depends_on_data(access.index);
    };
    if (!array->buffer->table.empty() || std::ranges::all_of(accessed.accesses, from_zero)) return shape;
    const Expr first = std::make_shared<const Node>(Node{.op = Op::First, .type = Scalar::I64, .array = array});
    const Expr before = ceil_div(maximum(unary(Op::Neg, first), integer(Scalar::I64, 0)), step);
    shape.first = ref(host_variable(array->name + "_first", unary(Op::Neg, before)));
    return shape;
  }

  Expr subscripts_for(const ArrayRef& array, const Expr& index) const {
    const Accessed& accessed = arrays_[places_.at(array)];
    if (accessed.leading.empty()) return undivided(*array, index);
    const auto access = std::ranges::find(accessed.accesses, index, &Access::index);
    std::vector<Expr> each;
    each.reserve(access->parts.size());
    for (const Polynomial& part : access->parts)
      each.push_back(with_subscripts(part.to_expr(type_for(part, index->op == Op::Cast ? index->operands[0] : index))));
    return subscripts(std::move(each));
  }

  Expr undivided(const Array& array, const Expr& index) const {
    Expr rest = with_subscripts(as_signed(index));
    // Counting from 1, the last of 2^31 bytes is beyond a default integer.
    const bool may_be_greatest =
        size_of(array.element) == 1 && any_node(rest, [](const Expr& node) { return node->op == Op::Load; });
    if (array.space == Space::Global && may_be_greatest) return cast(Scalar::I64, rest);
    if (array.space != Space::Table || extents_of(array).size() == 1) return rest;
    std::vector<Expr> each;
    rest = cast(Scalar::I32, rest);
    for (const std::int64_t extent : extents_of(array)) {
      each.push_back(each.size() + 1 == array.shape.size() ? rest : rest % extent);
      rest = rest / extent;
    }
    return subscripts(std::move(each));
  }

  /// Outermost loads first, since accesses are known by their original subscripts.
  Expr with_subscripts(const Expr& expr) const {
    if (expr->op == Op::Load) return with_operands(expr, {subscripts_for(expr->array, expr->operands[0])});
    std::vector<Expr> operands = expr->operands;
    for (Expr& operand : operands) operand = with_subscripts(operand);
    return with_operands(expr, std::move(operands));
  }

  void replace_subscripts(Block& block) const {
    edit_each_stmt(block, [&](Stmt& stmt) {
      auto* store = stmt.as<Store>();
      auto* atomic = stmt.as<Atomic>();
      const Expr* index = store ? &store->index : atomic ? &atomic->index : nullptr;
      for (Expr* expr : expressions_of(stmt)) {
        *expr = expr == index ? subscripts_for(store ? store->array : atomic->array, *expr) : with_subscripts(*expr);
      }
    });
  }

  Block& body_;
  Ranges ranges_;
  std::vector<Accessed> arrays_;
  std::unordered_map<ArrayRef, std::size_t> places_;
};

}  // namespace

std::vector<Shape> recover_ranks(Block& body) { return Recovery(body).run(); }

}  // namespace loft::emit::fortran
