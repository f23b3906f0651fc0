#include <algorithm>
#include <limits>

#include "emit/fortran/lower/passes.hpp"
#include "emit/fortran/lower/ranges.hpp"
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
    out.push_back(std::move(stmt));
  });
}

}  // namespace loft::emit::fortran
