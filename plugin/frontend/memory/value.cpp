#include "frontend/memory/value.hpp"

#include <algorithm>
#include <numeric>

#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::frontend {

using namespace ir;

void Offset::add(const Expr& index, std::int64_t scale) {
  if (const auto number = as_integer(index)) {
    constant += std::int64_t(std::uint64_t(*number) * scale);
    return;
  }
  // Addresses wrap at 64 bits, so a conversion to that width changes nothing.
  if (index->op == Op::Cast && plan::size_of(index->type.scalar) == 8 &&
      plan::is_integer(index->operands[0]->type.scalar)) {
    return add(index->operands[0], scale);
  }
  const auto twin = std::ranges::find_if(terms, [&](const Term& term) { return same(term.index, index); });
  if (twin != terms.end()) {
    twin->scale += scale;
  } else {
    terms.push_back({index, scale});
  }
  std::erase_if(terms, [](const Term& term) { return term.scale == 0; });
}

bool Offset::is_host() const { return std::ranges::all_of(terms, ir::is_host, &Term::index); }

std::int64_t Offset::granularity(std::int64_t unit) const {
  for (const Term& term : terms) unit = std::gcd(unit, term.scale);
  return std::gcd(unit, constant);
}

Expr Offset::in_units(std::int64_t unit) const {
  if (terms.size() == 1 && terms[0].scale == unit && constant == 0) {
    const Expr& index = terms[0].index;
    return plan::size_of(index->type.scalar) < 4 ? cast(Scalar::I32, index) : index;
  }
  Expr whole = integer(Scalar::I64, 0), rest = integer(Scalar::I64, constant % unit);
  for (const Term& term : terms) {
    const bool divides = term.scale % unit == 0;
    Expr& sum = divides ? whole : rest;
    sum = binary(term.scale < 0 ? Op::Sub : Op::Add, sum,
                 cast(Scalar::I64, term.index) * std::abs(divides ? term.scale / unit : term.scale));
  }
  return whole + rest / unit + constant / unit;
}

Target Target::moved(std::int64_t bytes) const {
  Target target = *this;
  // Converting a null pointer to a base class leaves it null.
  if (region) target.offset.constant += bytes;
  return target;
}

Pointer Pointer::advanced(const Expr& index, std::int64_t scale) const {
  Pointer result = *this;
  for (Target& target : result.targets) {
    target.offset.add(index, scale);
    target.subscripted = true;
    target.field = nullptr;
  }
  return result;
}

Pointer Pointer::moved(std::int64_t bytes) const {
  Pointer result;
  for (const Target& target : targets) result.targets.push_back(target.moved(bytes));
  return result;
}

Merge::Merge(Code& code)
    : code_(code), point_(code.declaration_point()), first_serial_(temporary(Scalar::Bool)->serial) {}

Var Merge::declare(Type type) {
  Var var = temporary(type);
  code_.declare_at(point_, Declare{var, nullptr});
  return var;
}

Expr Merge::carry_out(const Expr& value) {
  const auto is_inner = [&](const Expr& node) {
    return node->var && !node->var->definition && node->var->serial > first_serial_;
  };
  if (!value || !any_node(value, is_inner)) return value;
  const Var var = declare(value->type);
  code_.emit(Assign{var, value});
  return ref(var);
}

void Merge::add(const Value& value) {
  if (!code_.is_reachable() || std::holds_alternative<std::monostate>(value)) return;
  if (const auto* pointer = std::get_if<Pointer>(&value)) {
    if (!which_) which_ = declare(Scalar::I32);
    code_.emit(Assign{which_, integer(Scalar::I32, std::int64_t(pointers_.size()))});
    for (Target& target : pointers_.emplace_back(*pointer).targets) {
      for (Offset::Term& term : target.offset.terms) term.index = carry_out(term.index);
      target.when = carry_out(target.when);
      target.row = carry_out(target.row);
    }
    return;
  }
  has_lanes_ = std::holds_alternative<Lanes>(value);
  const Lanes lanes = has_lanes_ ? std::get<Lanes>(value) : Lanes{std::get<Expr>(value)};
  for (std::size_t k = 0; k < lanes.size(); ++k) {
    if (k == scalars_.size()) scalars_.push_back(declare(lanes[k]->type));
    code_.emit(Assign{scalars_[k], lanes[k]});
  }
}

Value Merge::result() {
  if (!scalars_.empty()) {
    Lanes lanes;
    for (const Var& var : scalars_) lanes.push_back(ref(var));
    return has_lanes_ ? Value(lanes) : Value(lanes[0]);
  }
  if (pointers_.empty()) return {};
  Pointer all;
  for (std::size_t k = 0; k < pointers_.size(); ++k) {
    const Expr taken = k + 1 == pointers_.size() ? nullptr : equals(ref(which_), integer(Scalar::I32, std::int64_t(k)));
    for (Target target : pointers_[k].targets) {
      if (taken) target.when = target.when ? both(taken, target.when) : taken;
      all.targets.push_back(std::move(target));
    }
  }
  return all;
}

}  // namespace loft::frontend
