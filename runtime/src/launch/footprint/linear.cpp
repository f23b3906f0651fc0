#include "launch/footprint/linear.hpp"

#include <numeric>
#include <utility>

namespace loft::launch {
namespace {

// With these limits, and variables of 65 bits, no sum in this file reaches `unbounded`.
constexpr Wide largest_coefficient = Wide(1) << 50;
constexpr Wide largest_constant = Wide(1) << 72;

}  // namespace

Wide floor_divide(Wide value, Wide divisor) {
  if (divisor == 1) return value;
  const bool small = value == std::int64_t(value) && divisor == std::int64_t(divisor);
  const Wide quotient = small ? std::int64_t(value) / std::int64_t(divisor) : value / divisor;
  return quotient * divisor > value ? quotient - 1 : quotient;
}

Interval Interval::operator|(Interval other) const {
  if (empty()) return other;
  return other.empty() ? *this : Interval{std::min(low, other.low), std::max(high, other.high)};
}

Interval Interval::operator*(Wide factor) const {
  return factor < 0 ? Interval{high * factor, low * factor} : Interval{low * factor, high * factor};
}

Interval Interval::divided(std::int64_t factor) const {
  if (factor < 0) return Interval{-high, -low}.divided(-factor);
  return {ceil_divide(low, factor), floor_divide(high, factor)};
}

Form Form::variable(int index) {
  Form form;
  form.terms_[form.size_++] = {index, 1};
  return form;
}

std::int64_t Form::coefficient(int variable) const {
  for (const Term& term : terms()) {
    if (term.variable == variable) return term.coefficient;
  }
  return 0;
}

std::int64_t Form::divisor() const {
  std::int64_t common = 0;
  for (const Term& term : terms()) {
    if (common != 1) common = std::gcd(common, term.coefficient);
  }
  return common;
}

Form& Form::add(int variable, Wide coefficient) {
  if (coefficient == 0) return *this;
  Term* const end = terms_.data() + size_;
  Term* const at = std::find_if(terms_.data(), end, [&](const Term& term) { return term.variable >= variable; });
  const bool present = at != end && at->variable == variable;
  if (present) coefficient += at->coefficient;
  if (magnitude(coefficient) > largest_coefficient || (!present && size_ == terms_.size())) {
    lost = true;
  } else if (coefficient == 0) {
    std::copy(at + 1, end, at);
    --size_;
  } else {
    if (!present) std::copy_backward(at, end, terms_.data() + ++size_);
    *at = {variable, std::int64_t(coefficient)};
  }
  return *this;
}

Form& Form::add(const Form& other, Wide factor) {
  lost |= other.lost || magnitude(factor) > largest_coefficient || magnitude(other.constant) > largest_constant;
  if (lost) return *this;
  constant += other.constant * factor;
  lost = magnitude(constant) > largest_constant;
  for (const Term& term : other.terms()) add(term.variable, term.coefficient * factor);
  return *this;
}

Form& Form::substitute(int variable, const Form& value) {
  const std::int64_t factor = coefficient(variable);
  return factor == 0 ? *this : add(variable, -factor).add(value, factor);
}

void Form::divide_terms(std::int64_t factor) {
  for (std::size_t k = 0; k < size_; ++k) terms_[k].coefficient /= factor;
}

int System::add_variable(Interval range) {
  empty |= range.empty();
  bounds.push_back(range.empty() ? Interval::point(0) : range);
  return int(bounds.size()) - 1;
}

Interval System::box(const Form& form) const {
  if (form.lost) return {};
  Interval sum = Interval::point(form.constant);
  for (const Term& term : form.terms()) {
    const Interval part = bounds[term.variable] * term.coefficient;
    sum = {sum.low + part.low, sum.high + part.high};
  }
  return sum;
}

// Takes the variables from the last to the first, and replaces each by its bound or by a constraint that ends in it.
Wide System::maximum(Form form, int& budget) const {
  if (form.lost || form.terms().empty() || --budget < 0) return box(form).high;
  const auto [variable, coefficient] = form.terms().back();
  Wide best = unbounded;
  for (const Constraint& constraint : constraints) {
    const Term& last = constraint.form.terms().back();
    if (last.variable != variable || coefficient % last.coefficient != 0) continue;
    const std::int64_t factor = coefficient / last.coefficient;
    const Form rest = Form(form)
                          .add(constraint.form, -factor)
                          .add(Form(factor > 0 ? constraint.range.high : constraint.range.low), factor);
    best = std::min(best, maximum(rest, budget));
  }
  form.substitute(variable, Form(coefficient > 0 ? bounds[variable].high : bounds[variable].low));
  return std::min(best, maximum(form, budget));
}

Interval System::range(const Form& form) const {
  const auto bears = [&](const Constraint& each) { return form.coefficient(each.form.terms().back().variable) != 0; };
  if (std::ranges::none_of(constraints, bears)) return box(form);
  int up = 200, down = 200;
  return box(form) & Interval{-maximum(form * -1, down), maximum(form, up)};
}

void System::narrow(int variable, Interval range) {
  const Interval narrowed = bounds[variable] & range;
  if (narrowed.empty()) {
    empty = true;
  } else if (narrowed != bounds[variable]) {
    bounds[variable] = narrowed;
    changed_ = true;
  }
}

void System::fold_fixed(Form& form) const {
  for (std::size_t k = form.terms().size(); k-- > 0;) {
    const int variable = form.terms()[k].variable;
    if (bounds[variable].is_point()) form.substitute(variable, Form(bounds[variable].low));
  }
}

// False if the bounds now say all that the constraint did.
bool System::normalise(Constraint& constraint) {
  auto& [form, range] = constraint;
  fold_fixed(form);
  if (form.lost) return exact = false;
  const Interval possible = box(form);
  if (range.covers(possible)) return false;
  range = (range & possible) + -std::exchange(form.constant, 0);
  if (!form.terms().empty()) {
    const std::int64_t factor = form.terms().back().coefficient < 0 ? -form.divisor() : form.divisor();
    if (factor != 1) form.divide_terms(factor);
    range = range.divided(factor);
  }
  empty |= range.empty();
  if (empty) return false;
  if (form.terms().size() > 1) return true;
  narrow(form.terms().front().variable, range);
  return false;
}

void System::require(const Form& form, Interval range) {
  Constraint added{form, range};
  if (!normalise(added)) return;
  for (Constraint& known : constraints) {
    if (!std::ranges::equal(known.form.terms(), added.form.terms())) continue;
    known.range = known.range & added.range;
    empty |= known.range.empty();
    return;
  }
  constraints.push_back(added);
}

// Applies `form != 0` where that is an ordinary constraint or none at all. False if nothing of it is left.
bool System::trim_by(Form& form) {
  fold_fixed(form);
  if (form.lost) return exact = false;
  const std::int64_t step = form.divisor();
  if (step > 1 && form.constant % step != 0) return false;
  const Interval values = range(form);
  if (values.low < 0 && values.high > 0) return true;
  changed_ = true;
  require(form, values.low >= 0 ? Interval::at_least(1) : Interval::at_most(-1));
  return false;
}

void System::require_nonzero(const Form& form) {
  Form added = form;
  if (trim_by(added)) nonzero.push_back(added);
}

void System::propagate(const Constraint& constraint) {
  const Interval whole = box(constraint.form);
  for (const Term& term : constraint.form.terms()) {
    const Interval own = bounds[term.variable] * term.coefficient;
    const Interval allowed = constraint.range - Interval{whole.low - own.low, whole.high - own.high};
    if (!allowed.covers(own)) narrow(term.variable, allowed.divided(term.coefficient));
  }
}

void System::settle() {
  const auto keep_if = [](auto& list, auto needed) {
    std::size_t kept = 0;
    for (auto& item : list) {
      if (needed(item)) list[kept++] = item;
    }
    list.resize(kept);
  };
  constexpr int rounds = 4;  // a cycle such as i < j < i would creep on for as long as the loops are
  for (int round = 0; round < rounds && !empty; ++round) {
    changed_ = false;
    for (const Constraint& constraint : constraints) propagate(constraint);
    keep_if(constraints, [&](Constraint& constraint) { return normalise(constraint); });
    keep_if(nonzero, [&](Form& form) { return trim_by(form); });
    if (!changed_) return;
  }
}

void System::substitute(int variable, const Form& value) {
  for (Form& form : nonzero) form.substitute(variable, value);
  for (Constraint& old : std::exchange(constraints, {})) require(old.form.substitute(variable, value), old.range);
  require(value, bounds[variable]);
}

bool System::eliminate_equality(Form* also) {
  for (const Constraint& constraint : constraints) {
    if (!constraint.range.is_point()) continue;
    for (const auto [variable, coefficient] : constraint.form.terms()) {
      if (magnitude(coefficient) != 1) continue;
      const Form value = (Form(constraint.range.low) - Form(constraint.form).add(variable, -coefficient)) * coefficient;
      if (also != nullptr) also->substitute(variable, value);
      substitute(variable, value);
      return true;
    }
  }
  return false;
}

}  // namespace loft::launch
