#include "launch/footprint/region.hpp"

#include <bit>

namespace loft::launch {
namespace {

using plan::Id;
using plan::Op;
using plan::Scalar;

Form add_variable(Region& region, Origin origin, Interval range) {
  region.origins.push_back(origin);
  return Form::variable(region.system.add_variable(range));
}

/// Overflow of an `int` is undefined, so its arithmetic is that of the integers. That of `long` is treated as
/// modular all the same, since addresses pass freely between it and `size_t`.
bool is_modular(const plan::Value& value) {
  return value.type != Scalar::I32 || value.op == Op::Cast || value.op == Op::Bitcast || value.op == Op::Shl;
}

/// The number nearest to zero that equals `value` modulo the size of the type.
Wide centred(Wide value, Scalar type) {
  const Wide period = range_of(type).count();
  return magnitude(value) < period / 2 ? value : value - floor_divide(value + period / 2, period) * period;
}

/// Moves a form by whole periods into the range of a type. False if its values lie in more than one period.
bool fit(Form& form, Interval values, Scalar type) {
  const Interval wanted = range_of(type);
  if (wanted.covers(values)) return true;
  const Wide shift = -floor_divide(values.low - wanted.low, wanted.count()) * wanted.count();
  if (!wanted.covers(values + shift)) return false;
  form.constant += shift;
  return true;
}

Interval product(Interval a, Interval b) {
  constexpr Interval safe{-(Wide(1) << 61), Wide(1) << 61};
  return safe.covers(a) && safe.covers(b) ? a * b.low | a * b.high : Interval{};
}

/// The values of an operation that is not linear, given those of its operands.
Interval estimate(Op op, Interval a, Interval b) {
  const bool natural = a.low >= 0 && b.low >= 0;
  const Wide largest = std::max(magnitude(a.low), magnitude(a.high));
  const Wide largest_remainder = std::max(magnitude(b.low), magnitude(b.high)) - 1;
  switch (op) {
    case Op::Mul: return product(a, b);
    case Op::Div:
      if (b.low <= 0) return {natural ? 0 : -largest, largest};
      return {a.low / (a.low < 0 ? b.low : b.high), a.high / (a.high < 0 ? b.high : b.low)};
    case Op::Rem: return Interval{-largest_remainder, largest_remainder} & (a | Interval::point(0));
    case Op::Shl:
      return natural && b.high < 61 ? product(a, {Wide(1) << int(b.low), Wide(1) << int(b.high)}) : Interval{};
    case Op::Shr: return a | Interval::point(0);
    case Op::BitAnd:
      return (a.low >= 0 ? Interval{0, a.high} : Interval{}) & (b.low >= 0 ? Interval{0, b.high} : Interval{});
    case Op::BitOr:
    case Op::BitXor:
      return natural ? Interval{0, (Wide(1) << std::bit_width(std::uint64_t(a.high | b.high))) - 1} : Interval{};
    default: return {};
  }
}

/// The constant that an operation divides by, or zero.
std::int64_t divisor_of(Op op, const Form& right) {
  constexpr int widest = 48;
  const Wide number = right.constant;
  if (!right.is_constant() || number < 0 || number > Wide(1) << widest) return 0;
  if (op == Op::Shr) return number <= widest ? std::int64_t(1) << int(number) : 0;
  if (op == Op::BitAnd) return std::has_single_bit(std::uint64_t(number + 1)) ? std::int64_t(number + 1) : 0;
  return op == Op::Div || op == Op::Rem ? std::int64_t(number) : 0;
}

/// The quotient of `form`, which is the value `id`, rounded down; and the remainder.
std::pair<Form, Form> divide(Region& region, Id id, const Form& form, Interval values, std::int64_t divisor) {
  const Interval quotients{floor_divide(values.low, divisor), floor_divide(values.high, divisor)};
  Form quotient(quotients.low);
  if (form.divisor() % divisor == 0) {
    quotient = form;
    quotient.divide_terms(divisor);
    quotient.constant = floor_divide(form.constant, divisor);
  } else if (!quotients.is_point()) {
    if (const auto known = region.find({id, divisor})) return {Form::variable(*known), Form::variable(*known + 1)};
    quotient = add_variable(region, {id, divisor}, quotients);
    const Form remainder = add_variable(region, {id, -divisor}, {0, divisor - 1});
    region.system.require(form - quotient * divisor - remainder, Interval::point(0));
    return {quotient, remainder};
  }
  return {quotient, form - quotient * divisor};
}

}  // namespace

Interval range_of(Scalar type) {
  if (type == Scalar::Bool) return {0, 1};
  const Wide count = Wide(1) << 8 * plan::size_of(type);
  return plan::is_signed(type) ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

std::optional<int> Region::find(Origin origin) const {
  const auto found = std::ranges::find(origins, origin);
  return found == origins.end() ? std::nullopt : std::optional(int(found - origins.begin()));
}

Lineariser::Lineariser(Evaluator& values, Premises& premises, Interval slice)
    : values_(values), premises_(premises), slice_(slice) {}

std::vector<Region> Lineariser::where(Id guard, const std::vector<Id>& counters) {
  renew_budget();
  constexpr std::size_t usual_variables = 4;
  Region all;
  all.origins.reserve(usual_variables);
  all.system.bounds.reserve(usual_variables);
  if (slice_ != Interval{} && !counters.empty()) all.system.require(value(all, counters.front()), slice_);
  Regions regions;
  if (guard == plan::none) {
    regions.push_back(std::move(all));
  } else {
    assume(std::move(all), guard, true, regions);
  }
  for (Region& region : regions) {
    for (const Id id : counters) {
      if (!region.system.empty) counter(region, id);
    }
  }
  std::erase_if(regions, [](const Region& region) { return region.system.empty; });
  return regions;
}

void Lineariser::renew_budget() {
  steps_left_ = 20000;
  splits_left_ = 16;
}

Form Lineariser::offset(Region& region, Id id) {
  renew_budget();
  if (plan::size_of(node(id).type) < 8) return value(region, id);
  Form form = residue(region, id);
  if (fit(form, region.system.range(form), Scalar::I64)) return form;
  if (!values_.roles[id].has_unknown) return opaque(region, id);
  // In `a[k[i] + 1]`, a `size_t` may stand for -1.
  const Form unsigned_form = form;
  for (const Term& term : unsigned_form.terms()) {
    if (range_of(Scalar::I64).covers(region.system.bounds[term.variable])) continue;
    form.substitute(term.variable, add_variable(region, {region.origins[term.variable].id, 1}, range_of(Scalar::I64)));
  }
  return form;
}

Form Lineariser::value(Region& region, Id id) {
  Form form = residue(region, id);
  const plan::Value& own = node(id);
  if (!is_modular(own) || range_of(own.type).covers(region.system.box(form))) return form;
  return fit(form, region.system.range(form), own.type) ? form : opaque(region, id);
}

Form Lineariser::residue(Region& region, Id id) {
  const plan::Value& own = node(id);
  if (values_.roles[id].is_invariant()) return Form(number(own.type, premises_.use(values_, id)));
  if (own.op == Op::Counter) return counter(region, id);
  const auto known = std::ranges::find(region.shared, id, &std::pair<Id, Form>::first);
  if (known != region.shared.end()) return known->second;
  Form form = --steps_left_ < 0 ? opaque(region, id) : convert(region, id);
  if (form.lost) form = opaque(region, id);
  if (values_.roles[id].users > 1) region.shared.emplace_back(id, form);
  return form;
}

Form Lineariser::convert(Region& region, Id id) {
  const plan::Value& own = node(id);
  if (own.type == Scalar::Bool) return opaque(region, id);
  switch (own.op) {
    case Op::Unknown:
      if (own.operands.empty()) return opaque(region, id);
      return opaque(region, id, {range(region, own.operands[0]).low, range(region, own.operands[1]).high});
    case Op::Cast:
    case Op::Bitcast: {
      const Id operand = own.operands[0];
      if (plan::is_float(node(operand).type)) return opaque(region, id);
      const bool widens = plan::size_of(own.type) > plan::size_of(node(operand).type);
      return widens ? value(region, operand) : residue(region, operand);
    }
    case Op::Neg:
    case Op::BitNot:
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Shl: return ring_operation(region, id);
    case Op::Div:
    case Op::Rem:
    case Op::Shr:
    case Op::BitAnd:
    case Op::BitOr:
    case Op::BitXor: return division(region, id);
    case Op::Min:
    case Op::Max: return extremum(region, id);
    case Op::Select: return selection(region, id);
    default: return opaque(region, id);
  }
}

Form Lineariser::ring_operation(Region& region, Id id) {
  const plan::Value& own = node(id);
  const auto operand = [&](int k) {
    if (!is_modular(own)) return value(region, own.operands[k]);
    Form form = residue(region, own.operands[k]);
    form.constant = centred(form.constant, own.type);
    return form;
  };
  const Form left = operand(0);
  if (own.op == Op::Neg) return left * -1;
  if (own.op == Op::BitNot) return Form(-1) - left;
  const Form right = operand(1);
  if (own.op == Op::Add) return left + right;
  if (own.op == Op::Sub) return left - right;
  if (own.op == Op::Shl && right.is_constant()) return left * (Wide(1) << int(right.constant & 63));
  if (own.op == Op::Mul && right.is_constant()) return left * right.constant;
  if (own.op == Op::Mul && left.is_constant()) return right * left.constant;
  const Interval values = estimate(own.op, range(region, own.operands[0]), range(region, own.operands[1]));
  return opaque(region, id, !is_modular(own) || range_of(own.type).covers(values) ? values : Interval{});
}

Form Lineariser::counter(Region& region, Id id) {
  if (const auto known = region.find({id})) return Form::variable(*known);
  const std::vector<Id>& ends = node(id).operands;
  // No loop runs longer, so the subscripts of one whose bound depends on data still cannot wrap.
  constexpr Wide most_trips = Wide(1) << 48;
  const Interval first = limit_range(region, ends[0]);
  const Interval values{first.low, std::min(limit_range(region, ends[1]).high - 1, first.high + most_trips)};
  const Form form = add_variable(region, {id}, values & range_of(node(id).type));
  require_within(region, form, ends[0], -1);
  require_within(region, form + Form(1), ends[1], 1);
  region.system.settle();
  return form;
}

Form Lineariser::division(Region& region, Id id) {
  const plan::Value& own = node(id);
  const Form left = value(region, own.operands[0]), right = value(region, own.operands[1]);
  const Interval values = region.system.range(left);
  const std::int64_t divisor = divisor_of(own.op, right);
  if (divisor > 0) {
    const bool is_multiple = left.divisor() % divisor == 0 && left.constant % divisor == 0;
    const bool rounds_down = values.low >= 0 || is_multiple || own.op == Op::Shr || own.op == Op::BitAnd;
    if (rounds_down) {
      const auto [quotient, remainder] = divide(region, own.operands[0], left, values, divisor);
      return own.op == Op::Div || own.op == Op::Shr ? quotient : remainder;
    }
  }
  const Interval limits = range_of(own.type);
  return opaque(region, id, estimate(own.op, values & limits, region.system.range(right) & limits));
}

Form Lineariser::extremum(Region& region, Id id) {
  const plan::Value& own = node(id);
  const int sign = own.op == Op::Max ? 1 : -1;
  const Form a = value(region, own.operands[0]), b = value(region, own.operands[1]);
  const Interval lead = region.system.range((a - b) * sign);
  if (lead.low >= 0) return a;
  if (lead.high <= 0) return b;
  const Interval left = region.system.range(a) * sign, right = region.system.range(b) * sign;
  const Form form = opaque(region, id, Interval{std::max(left.low, right.low), std::max(left.high, right.high)} * sign);
  for (const Form& operand : {a, b}) region.system.require((form - operand) * sign, Interval::at_least(0));
  return form;
}

Form Lineariser::selection(Region& region, Id id) {
  const std::vector<Id>& operands = node(id).operands;
  std::array<Regions, 2> arms;
  assume(region, operands[0], true, arms[0]);
  assume(region, operands[0], false, arms[1]);
  if (arms[0].empty() != arms[1].empty()) return value(region, operands[arms[0].empty() ? 2 : 1]);
  Interval values{0, -1};
  for (int arm = 0; arm < 2; ++arm) {
    for (Region& part : arms[arm]) values = values | range(part, operands[arm + 1]);
  }
  return opaque(region, id, values);
}

Form Lineariser::opaque(Region& region, Id id, Interval range) {
  region.system.exact = false;
  if (const auto known = region.find({id})) return Form::variable(*known);
  // An empty range says that the value is never computed, which leaves the iteration itself possible.
  const Interval possible = range & range_of(node(id).type);
  return add_variable(region, {id}, possible.empty() ? Interval::point(0) : possible);
}

}  // namespace loft::launch
