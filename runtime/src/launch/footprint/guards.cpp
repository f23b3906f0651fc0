// The half of `Lineariser` that narrows regions by conditions and by the limits of loops.
#include "launch/footprint/region.hpp"

namespace loft::launch {

using plan::Id;
using plan::Op;

void Lineariser::assume(Region region, Id condition, bool truth, Regions& out) {
  if (values_.roles[condition].is_invariant()) {
    if ((premises_.use(values_, condition) != 0) == truth) out.push_back(std::move(region));
    return;
  }
  const plan::Value& own = node(condition);
  const std::vector<Id>& operands = own.operands;
  const bool in_budget = --steps_left_ >= 0;
  const bool is_junction = own.op == Op::And || own.op == Op::Or;
  const bool is_test = plan::is_comparison(own.op) || own.op == Op::Cast;
  if (!in_budget) {
    region.system.exact = false;
    out.push_back(std::move(region));
  } else if (own.op == Op::Not) {
    assume(std::move(region), operands[0], !truth, out);
  } else if (is_junction && (own.op == Op::And) == truth) {
    assume_both(std::move(region), operands[0], truth, operands[1], truth, out);
  } else if (is_junction && may_split(operands[0])) {
    assume(region, operands[0], truth, out);
    assume_both(std::move(region), operands[0], !truth, operands[1], truth, out);
  } else if (own.op == Op::Select && may_split(operands[0])) {
    assume_both(region, operands[0], true, operands[1], truth, out);
    assume_both(std::move(region), operands[0], false, operands[2], truth, out);
  } else if (is_test && plan::is_integer(node(operands[0]).type)) {
    assume_comparison(std::move(region), own, truth, out);
  } else {
    region.system.exact = false;
    out.push_back(std::move(region));
  }
}

void Lineariser::assume_both(Region region, Id first, bool first_truth, Id second, bool second_truth, Regions& out) {
  Regions parts;
  assume(std::move(region), first, first_truth, parts);
  for (Region& part : parts) assume(std::move(part), second, second_truth, out);
}

// Cases on a condition of data alone would be the same iterations twice.
bool Lineariser::may_split(Id condition) {
  const Role& role = values_.roles[condition];
  return role.is_invariant() || (role.has_counter && --splits_left_ >= 0);
}

// `i - 1 < n` in unsigned arithmetic is linear where i is 0, and again where it is not. Leaves one part in `region`.
std::optional<Region> Lineariser::split_at_wrap(Region& region, Id id) {
  if (plan::is_signed(node(id).type) || !values_.roles[id].has_counter) return std::nullopt;
  const Form form = residue(region, id);
  const Interval values = region.system.range(form), limits = range_of(node(id).type);
  const bool wraps_once =
      values.low < 0 && values.high >= 0 && values.low >= -limits.high && values.high <= limits.high;
  if (!wraps_once || --splits_left_ < 0) return std::nullopt;
  Region wrapped = region;
  wrapped.system.require(form, Interval::at_most(-1));
  region.system.require(form, Interval::at_least(0));
  return wrapped;
}

// A `Cast` to bool compares with zero.
void Lineariser::assume_comparison(Region region, const plan::Value& comparison, bool truth, Regions& out) {
  const std::vector<Id>& operands = comparison.operands;
  for (const Id operand : operands) {
    if (auto wrapped = split_at_wrap(region, operand)) assume_comparison(std::move(*wrapped), comparison, truth, out);
  }
  const Form left = value(region, operands[0]);
  if (comparison.op == Op::Lt || comparison.op == Op::Le) {
    const int sign = truth ? 1 : -1;
    const bool strict = (comparison.op == Op::Lt) == truth;
    require_within(region, left + Form(strict ? sign : 0), operands[1], sign);
  } else {
    const Form difference = operands.size() > 1 ? left - value(region, operands[1]) : left;
    if ((comparison.op == Op::Eq) == truth) {
      region.system.require(difference, Interval::point(0));
    } else {
      region.system.require_nonzero(difference);
    }
  }
  region.system.settle();
  if (!region.system.empty) out.push_back(std::move(region));
}

// As `range`, but a `min` or `max` gets no variable, which would make the region inexact.
Interval Lineariser::limit_range(Region& region, Id limit) {
  const plan::Value& own = node(limit);
  if (values_.roles[limit].is_invariant()) return range(region, limit);
  if (keeps_value(own)) return limit_range(region, own.operands[0]);
  if (own.op != Op::Min && own.op != Op::Max) return range(region, limit);
  const int sign = own.op == Op::Max ? 1 : -1;
  const Interval a = limit_range(region, own.operands[0]) * sign, b = limit_range(region, own.operands[1]) * sign;
  return Interval{std::max(a.low, b.low), std::max(a.high, b.high)} * sign;
}

bool Lineariser::keeps_value(const plan::Value& cast) const {
  if (cast.op != Op::Cast) return false;
  const plan::Scalar from = node(cast.operands[0]).type;
  return plan::is_integer(from) && range_of(cast.type).covers(range_of(from));
}

// `form <= limit`, or with a negative sign `form >= limit`.
void Lineariser::require_within(Region& region, const Form& form, Id limit, int sign) {
  const plan::Value& own = node(limit);
  const bool varies = !values_.roles[limit].is_invariant();
  if (varies && keeps_value(own)) return require_within(region, form, own.operands[0], sign);
  if (varies && own.op == (sign > 0 ? Op::Min : Op::Max)) {
    for (const Id operand : own.operands) require_within(region, form, operand, sign);
    return;
  }
  if (varies && own.op == (sign > 0 ? Op::Max : Op::Min)) {
    for (int k = 0; k < 2; ++k) {
      const Interval room = region.system.range((value(region, own.operands[k]) - form) * sign);
      if (room.high < 0) return require_within(region, form, own.operands[1 - k], sign);
    }
  }
  region.system.require((value(region, limit) - form) * sign, Interval::at_least(0));
}

}  // namespace loft::launch
