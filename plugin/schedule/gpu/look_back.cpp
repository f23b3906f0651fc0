#include "schedule/gpu/look_back.hpp"

#include <utility>

#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

constexpr std::uint64_t flag = std::uint64_t(1) << 32;

Expr word(std::uint64_t bits) { return literal(Scalar::U64, bits); }
Expr first_thread() { return equals(thread_index(), number(0)); }

/// The type whose bits stand for a value of this type.
Scalar carrier(Scalar type) {
  if (type == Scalar::F16) return Scalar::F32;
  return plan::is_float(type) ? type : plan::size_of(type) == 8 ? Scalar::U64 : Scalar::U32;
}
int words_in(Scalar type) { return plan::size_of(carrier(type)) / 4; }
Scalar bits_of(Scalar type) { return plan::integer_type(4 * words_in(type), false); }

/// States as 32-bit halves, each in a flagged word.
class Board {
 public:
  Board(Draft& draft, const Fold& fold, const Expr& entries) : fold_(fold) {
    for (const Var& var : fold.state) words_ += words_in(var->type.scalar);
    memory_ = draft.scratch(fold.state[0]->name + "_board", Scalar::U64, entries * words_, plan::Scratch::Fill::Zero);
  }

  void publish(Block& block, const Expr& entry, const State& values) const {
    Expr index = entry * words_;
    for (const Expr& value : values) {
      const Scalar type = value->type.scalar;
      const Expr bits = cast(Scalar::U64, bitcast(bits_of(type), cast(carrier(type), value)));
      for (int half = 0; half < words_in(type); ++half, index = index + 1) {
        const Expr part = cast(Scalar::U64, cast(Scalar::U32, binary(Op::Shr, bits, word(32 * half))));
        block.push_back(Atomic{Atomic::Kind::Exchange, memory_, index, binary(Op::BitOr, part, word(flag))});
      }
    }
  }

  State await(Block& block, const Expr& entry) const {
    State values;
    Expr index = entry * words_;
    for (const Var& var : fold_.state) {
      const Scalar type = var->type.scalar;
      Expr bits = word(0);
      for (int half = 0; half < words_in(type); ++half, index = index + 1) {
        const Var seen = variable("word", Scalar::U64);
        block.push_back(Declare{seen, word(0)});
        block.push_back(While{{Atomic{.kind = Atomic::Kind::Read, .array = memory_, .index = index, .previous = seen},
                               If{at_most(word(flag), ref(seen)), {Break{}}, {}}}});
        bits = binary(Op::BitOr, bits, binary(Op::Shl, ref(seen) - word(flag), word(32 * half)));
      }
      values.push_back(cast(type, bitcast(carrier(type), cast(bits_of(type), bits))));
    }
    return values;
  }

 private:
  const Fold& fold_;
  int words_ = 0;
  ArrayRef memory_;
};

}  // namespace

Expr take_tile(Block& block, Draft& draft) {
  const ArrayRef tickets = draft.scratch("tickets", Scalar::I32, wide(1), plan::Scratch::Fill::Zero);
  const ArrayRef taken = draft.shared("ticket", Scalar::I32, number(1));
  const Var ticket = variable("next", Scalar::I32);
  append_if(block, first_thread(),
            {Declare{ticket, nullptr},
             Atomic{Atomic::Kind::Add, tickets, number(0), integer(Scalar::I32, 1), nullptr, ticket},
             Store{taken, number(0), ref(ticket), {}}});
  block.push_back(Barrier{});
  return let(block, "tile", as_index(load(taken, number(0))));
}

State look_back(Block& block, Draft& draft, const Fold& fold, const Expr& tile, const Expr& tiles, const State& total) {
  const Board board(draft, fold, tiles * 2);
  const Expr running = as_index(tiles);  // where the entries of the second kind begin
  Block announce, listen, pass_on;
  board.publish(announce, tile, total);
  append_if(block, first_thread(), std::move(announce));

  for (std::size_t k = 0; k < fold.state.size(); ++k) {
    block.push_back(Assign{fold.state[k], select(first_thread(), fold.entering[k], fold.start[k]), {}});
  }
  const Expr source = let(block, "source", tile - draft.threads() + thread_index());
  const Expr entry = let(listen, "entry", select(first_thread(), running + source, source));
  assign(listen, fold.state, board.await(listen, entry));
  append_if(block, at_most(number(0), source), std::move(listen));
  reduce_team(block, draft, fold, whole_group(draft));

  State before = values_of(fold.declare(block, "_earlier", values_of(fold.state)));
  fold.combine(pass_on, fold.state, before, total);
  board.publish(pass_on, running + tile, values_of(fold.state));
  append_if(block, first_thread(), std::move(pass_on));
  return before;
}

}  // namespace loft::schedule::gpu
