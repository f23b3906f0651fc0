#include "frontend/memory/pieces.hpp"

#include <algorithm>

#include "ir/build.hpp"

namespace loft::frontend {

using namespace ir;

Scalar unsigned_type(std::int64_t bytes) { return plan::integer_type(int(bytes), false); }

Expr reinterpret(Scalar type, const Expr& value) {
  if (value->type == type) return value;
  return type == Scalar::Bool || value->type == Scalar::Bool ? cast(type, value) : bitcast(type, value);
}

Expr extract_bits(const std::vector<Piece>& pieces, std::int64_t first, int count, Scalar type) {
  Expr result = integer(type, 0);
  for (const Piece& piece : pieces) {
    const int size = plan::size_of(piece.value->type.scalar);
    const std::int64_t start = 8 * piece.offset, end = start + 8 * size;
    const std::int64_t low = std::max(start, first), high = std::min(end, first + count);
    if (low >= high) continue;
    const Scalar stored = unsigned_type(size);
    Expr bits = cast(type, binary(Op::Shr, reinterpret(stored, piece.value), integer(stored, low - start)));
    if (high < end && count < 8 * plan::size_of(type)) {
      bits = binary(Op::BitAnd, bits, literal(type, (std::uint64_t(1) << (high - low)) - 1));
    }
    result = binary(Op::BitOr, result, binary(Op::Shl, bits, integer(type, low - first)));
  }
  return result;
}

Expr extract(const std::vector<Piece>& pieces, std::int64_t offset, Scalar type) {
  const int size = plan::size_of(type);
  for (const Piece& piece : pieces) {
    if (piece.offset == offset && plan::size_of(piece.value->type.scalar) == size)
      return reinterpret(type, piece.value);
  }
  return reinterpret(type, extract_bits(pieces, 8 * offset, 8 * size, unsigned_type(size)));
}

Expr load_in_pieces(Scalar type, int piece, const std::function<Expr(int)>& load) {
  std::vector<Piece> pieces;
  for (int offset = 0; offset < plan::size_of(type); offset += piece) pieces.push_back({offset, load(offset)});
  return extract(pieces, 0, type);
}

void store_in_pieces(const Expr& value, int piece, const std::function<void(int, const Expr&)>& store) {
  for (int offset = 0; offset < plan::size_of(value->type.scalar); offset += piece) {
    store(offset, extract({{0, value}}, offset, unsigned_type(piece)));
  }
}

}  // namespace loft::frontend
