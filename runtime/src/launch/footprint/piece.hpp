// One access over one region of iterations: which bytes it reaches, and whether it can meet another.
#pragma once

#include <vector>

#include "launch/footprint/region.hpp"
#include "launch/footprint/solver.hpp"
#include "memory/byte_set.hpp"

namespace loft::launch {

/// No offset that a valid program uses lies outside.
constexpr Interval address_space{-(Wide(1) << 47), Wide(1) << 47};

struct Piece {
  const plan::Access* access;
  Region region;
  Form offset;
  Interval starts;          // of `offset`
  std::vector<Form> slots;  // rows: the offset of each pointer on the way, outermost first

  bool writes() const { return access->mode != plan::Mode::Read; }
};

struct Coverage {
  memory::ByteSet bytes;
  bool certain = false;  // each of the bytes is reached; otherwise they are a superset
};

/// With `loosely`, a set that fills half of its hull may come back as the hull, which is quicker to move.
Coverage cover(const System& system, const Form& offset, int size, bool loosely);

/// Which pairs of iterations are in question. By default, all.
struct Pairing {
  plan::Id differing = plan::none;          // a counter; it binds only accesses that are both inside its loop
  const std::vector<bool>* same = nullptr;  // by value: it is equal in the two
};

/// Whether the two reach a common byte, when the buffer of `b` lies `distance` after that of `a`.
Answer meet(const Piece& a, const Piece& b, Wide distance, Pairing pairing);

bool may_reach(const Piece& piece, memory::Range offsets);

}  // namespace loft::launch
