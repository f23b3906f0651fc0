// A scalar as the little-endian pieces that hold it, for packed members, unions, bit-fields and `memcpy`.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "ir/ir.hpp"

namespace loft::frontend {

/// A scalar and the byte at which it lies.
struct Piece {
  std::int64_t offset;
  ir::Expr value;
};

ir::Scalar unsigned_type(std::int64_t bytes);
/// Like a bit cast, but also to and from `bool`.
ir::Expr reinterpret(ir::Scalar type, const ir::Expr& value);
/// The `count` bits from bit `first` on, as an unsigned integer of type `type`. Bits that no piece holds are zero.
ir::Expr extract_bits(const std::vector<Piece>& pieces, std::int64_t first, int count, ir::Scalar type);
ir::Expr extract(const std::vector<Piece>& pieces, std::int64_t offset, ir::Scalar type);

/// The callbacks get each piece's offset from the start of the scalar.
ir::Expr load_in_pieces(ir::Scalar type, int piece, const std::function<ir::Expr(int)>& load);
void store_in_pieces(const ir::Expr& value, int piece, const std::function<void(int, const ir::Expr&)>& store);

}  // namespace loft::frontend
