#include "host/values.hpp"

#include <algorithm>
#include <cstdlib>

namespace loft::host {
namespace {

// Sets stay this small, so that no sum of two overflows.
constexpr std::int64_t limit = std::int64_t{1} << 60;

bool moderate(const Values& a) { return a.known() && a.first > -limit && a.last() < limit; }

Values checked(const Values& a) { return moderate(a) ? a : Values{}; }

Values truth(bool surely, bool never) { return surely ? Values::of(1) : never ? Values::of(0) : Values::between(0, 1); }

bool product_fits(const Values& a, const Values& b) {
  const auto magnitude = [](const Values& v) { return std::max({std::abs(v.first), std::abs(v.last()), 1L}); };
  return moderate(a) && moderate(b) && magnitude(a) < limit / magnitude(b);
}

Values scaled(Values a, std::int64_t factor) {
  if (factor == 0) return Values::of(0);
  a.first = (factor > 0 ? a.first : a.last()) * factor;
  a.width *= std::abs(factor);
  a.pitch *= std::abs(factor);
  a.array = {};
  return a;
}

}  // namespace

Values Values::between(std::int64_t low, std::int64_t high) {
  if (low == high) return of(low);
  if (low <= -limit || high >= limit) return {};
  return {.kind = Kind::Known, .first = low, .pitch = 1, .rows = high - low + 1};
}

Values either(const Values& a, const Values& b) {
  if (a.kind == Values::Kind::Fresh && b.kind == Values::Kind::Fresh) return a;
  Values result;
  if (moderate(a) && moderate(b)) result = Values::between(std::min(a.first, b.first), std::max(a.last(), b.last()));
  if (result.known() && a.single() && b.single() && a.first != b.first) {
    result.pitch = result.rows - 1;
    result.rows = 2;
  }
  if (a.array == b.array) result.array = a.array;
  return result;
}

Values add(const Values& a, const Values& b) {
  if (a.single() && b.single()) return Values::of(std::int64_t(std::uint64_t(a.first) + std::uint64_t(b.first)));
  if (!moderate(a) || !moderate(b)) return {};
  const bool a_is_outer = b.single() || (!a.single() && a.pitch >= b.pitch);
  Values sum = a_is_outer ? a : b;
  const Values& inner = a_is_outer ? b : a;
  sum.first += inner.first;
  sum.array = {};
  if (inner.single()) return checked(sum);
  if (sum.width == 0 && inner.width == 0 && inner.pitch * inner.rows == sum.pitch) {
    sum.full = sum.full && inner.full && (sum.counters & inner.counters) == 0;
    sum.counters |= inner.counters;
    sum.pitch = inner.pitch;
    sum.rows *= inner.rows;
  } else {
    sum.full = false;
    sum.width += inner.last() - inner.first;
  }
  return checked(sum);
}

Values offset(const Values& pointer, const Values& bytes) {
  if (pointer.kind == Values::Kind::Fresh) return pointer;
  Values moved = add(pointer, bytes);
  moved.array = pointer.array;
  return moved;
}

Values multiply(const Values& a, const Values& b) {
  if (a.single() && b.single()) return Values::of(std::int64_t(std::uint64_t(a.first) * std::uint64_t(b.first)));
  if (!product_fits(a, b)) return {};
  if (b.single()) return scaled(a, b.first);
  if (a.single()) return scaled(b, a.first);
  const auto [low, high] =
      std::minmax({a.first * b.first, a.first * b.last(), a.last() * b.first, a.last() * b.last()});
  return Values::between(low, high);
}

Values divide(const Values& a, const Values& b) {
  if (!a.known() || !b.single() || b.first <= 0) return {};
  return Values::between(a.first / b.first, a.last() / b.first);
}

Values remainder(const Values& a, const Values& b) {
  if (!b.known() || b.first <= 0) return {};
  if (a.single() && b.single()) return Values::of(a.first % b.first);
  const bool natural = a.known() && a.first >= 0;
  if (natural && b.single() && a.first / b.first == a.last() / b.first) {
    return add(a, Values::of(-(a.first / b.first * b.first)));
  }
  return Values::between(natural ? 0 : 1 - b.last(), b.last() - 1);
}

Values shift_right(const Values& a, const Values& b) {
  if (!a.known() || !b.single() || b.first < 0 || b.first > 63) return {};
  return Values::between(a.first >> b.first, a.last() >> b.first);
}

Values mask(const Values& a, const Values& b) {
  if (a.single() && b.single()) return Values::of(a.first & b.first);
  if (b.known() && b.first >= 0) return Values::between(0, b.last());
  if (a.known() && a.first >= 0) return Values::between(0, a.last());
  return {};
}

Values convert(const Values& a, int bytes) {
  const int bits = 8 * std::abs(bytes);
  if (bits >= 64) return a;
  const std::int64_t low = bytes < 0 ? -(std::int64_t{1} << (bits - 1)) : 0;
  const std::int64_t high = low + (std::int64_t{1} << bits) - 1;
  if (a.known() && a.first >= low && a.last() <= high) return a;
  if (a.single()) return Values::of(low + std::int64_t((std::uint64_t(a.first) - low) & std::uint64_t(high - low)));
  return bits <= 16 ? Values::between(low, high) : Values{};
}

Values less(const Values& a, const Values& b) {
  const bool known = a.known() && b.known();
  return truth(known && a.last() < b.first, known && a.first >= b.last());
}

Values equal(const Values& a, const Values& b) {
  return truth(a.single() && b.single() && a.first == b.first, less(a, b).is_true() || less(b, a).is_true());
}

Values trips(Values distance, Values step, bool either_way) {
  if (either_way && step.single() && step.first < 0) {
    distance = multiply(distance, Values::of(-1));
    step = multiply(step, Values::of(-1));
  }
  if (!moderate(distance) || !moderate(step) || step.first <= 0 || !step.single()) return {};
  if (either_way && (distance.first < 0 || (distance.single() && distance.first % step.first != 0))) return {};
  const auto count = [&](std::int64_t d) { return d <= 0 ? 0 : (d + step.first - 1) / step.first; };
  return Values::between(count(distance.first), count(distance.last()));
}

}  // namespace loft::host
