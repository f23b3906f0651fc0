#include <algorithm>
#include <limits>

#include "emit/fortran/lower/passes.hpp"
#include "emit/fortran/lower/ranges.hpp"
#include "emit/usage.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::emit::fortran {

using namespace ir;

namespace {

/// Whether a loop over 64-bit unsigned values makes the same trips when they are read as signed. One that starts
/// low and does not break would have to run for centuries to tell the difference.
bool stays_below_sign_bit(const For& loop, const Ranges& ranges) {
  const Polynomial begin = ranges.polynomial(loop.begin);
  const bool made_of_signed_values = std::ranges::all_of(begin.terms(), [](const Polynomial::Term& term) {
    return std::ranges::none_of(term.atoms, [](const Expr& atom) { return atom->type == Scalar::U64; });
  });
  return made_of_signed_values && ranges.never_negative(begin) && !breaks(loop.body);
}

void count_with(For& loop, Scalar type, const Expr& begin, const Expr& end, const Expr& origin) {
  const Var user = loop.counter;
  loop.counter = temporary(type, user->name + "_count");
  loop.begin = cast(type, begin);
  loop.end = cast(type, end);
  loop.step = cast(type, loop.step);
  if (!uses(loop.body, user)) return;
  loop.body.insert(loop.body.begin(), Declare{user, origin + cast(user->type.scalar, ref(loop.counter))});
}

/// flang 22 rejects a SIMD directive on a loop with a 64-bit counter, so such a loop runs in strips.
void count_lanes_in_32_bits(For& loop) {
  const Expr begin = cast(Scalar::I64, loop.begin), end = cast(Scalar::I64, loop.end);
  const auto is_small = [](const Expr& bound) { return std::abs(as_integer(bound).value_or(1 << 30)) < 1 << 30; };
  const Var counter = loop.counter;
  if (is_small(begin) && is_small(end)) {
    return count_with(loop, Scalar::I32, begin, end, integer(counter->type.scalar, 0));
  }
  const Var strip = temporary(Scalar::I64, counter->name + "_strip"), lane = temporary(Scalar::I32, "lane");
  const Expr width = integer(Scalar::I64, has_threads(loop) ? 1024 : 1 << 20);
  For lanes = std::move(loop);
  loop = For{strip, begin, end, width, {}, has_threads(lanes) ? For::Run::Threads : For::Run::Serial};
  lanes.body.insert(lanes.body.begin(),
                    Declare{counter, cast(counter->type.scalar, ref(strip) + cast(Scalar::I64, ref(lane)))});
  lanes.counter = lane;
  lanes.begin = integer(Scalar::I32, 0);
  lanes.end = cast(Scalar::I32, minimum(end - ref(strip), width));
  lanes.step = integer(Scalar::I32, 1);
  lanes.run = For::Run::Simd;
  loop.body.emplace_back(std::move(lanes));
}

}  // namespace

void lower_counters(Block& body) {
  const Ranges ranges(body);
  expand_each(body, [&](Stmt& stmt, Block& out) {
    For* loop = stmt.as<For>();
    const Scalar type = loop ? loop->counter->type.scalar : Scalar::I32;
    if (type == Scalar::U64 && !stays_below_sign_bit(*loop, ranges)) {
      const Expr first = loop->begin->operands.empty() ? loop->begin : hold(out, loop->begin, "first");
      const Expr span =
          minimum(maximum(loop->end, first) - first, integer(type, std::numeric_limits<std::int64_t>::max()));
      count_with(*loop, Scalar::I64, integer(type, 0), span, first);
    } else if (type == Scalar::U32 || size_of(type) < 4) {
      count_with(*loop, type == Scalar::U32 ? Scalar::I64 : Scalar::I32, loop->begin, loop->end, integer(type, 0));
    }
    if (loop && has_simd(*loop) && size_of(loop->counter->type.scalar) == 8) {
      if (is_integer(loop->step, 1) && !breaks(loop->body)) {
        count_lanes_in_32_bits(*loop);
      } else {
        loop->run = has_threads(*loop) ? For::Run::Threads : For::Run::Serial;
      }
    }
    out.push_back(std::move(stmt));
  });
}

}  // namespace loft::emit::fortran
