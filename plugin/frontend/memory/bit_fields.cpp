// Bit-fields keep the host's layout: they are shifted and masked out of the words that hold them.
#include <algorithm>

#include "frontend/memory/access.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"

namespace loft::frontend {

using namespace ir;

namespace {

struct Position {
  std::int64_t first_bit;
  int width;
  Scalar word;
  std::vector<std::int64_t> offsets;  // of the words that hold some of it
};

Position position_of(const Context& context, const Target& record, const clang::FieldDecl& field) {
  const auto* host = dynamic_cast<const HostRegion*>(record.region);
  const int word = host && host->bit_fields_in_bytes ? 1 : storage_of(context, field).word;
  const int widest = int(context.ast.getTypeSize(field.getType()));
  Position position{std::int64_t(context.ast.getFieldOffset(&field)), std::min(int(field.getBitWidthValue()), widest),
                    unsigned_type(word)};
  for (std::int64_t at = position.first_bit / 8 / word * word; 8 * at < position.first_bit + position.width;
       at += word) {
    position.offsets.push_back(at);
  }
  return position;
}

}  // namespace

Expr load_bit_field(Context& context, const Target& record, const clang::FieldDecl& field) {
  const Position position = position_of(context, record, field);
  std::vector<Piece> words;
  words.reserve(position.offsets.size());
  for (const std::int64_t at : position.offsets)
    words.push_back({at, record.region->load(record.moved(at), position.word)});
  const Scalar type = *scalar_of(context, field.getType());
  const int size = std::max(4, plan::size_of(type));
  const Expr bits = extract_bits(words, position.first_bit, position.width, unsigned_type(size));
  if (!plan::is_signed(type)) return cast(type, bits);
  const Scalar with_sign = plan::integer_type(size, true);
  const Expr sign = integer(unsigned_type(size), std::int64_t(std::uint64_t(1) << (position.width - 1)));
  return cast(type, cast(with_sign, binary(Op::BitXor, bits, sign) - sign));
}

void store_bit_field(Context& context, const Target& record, const clang::FieldDecl& field, const Expr& value) {
  const Position position = position_of(context, record, field);
  const Scalar word = position.word;
  const int word_bits = 8 * plan::size_of(word);
  const Scalar wide = unsigned_type(std::max(plan::size_of(word), plan::size_of(value->type.scalar)));
  const Expr bits = context.code.share(cast(wide, value));
  if (auto* host = dynamic_cast<HostRegion*>(record.region); host && word_bits > 8) {
    host->bit_field_words[word] = size_of(context, context.ast.getCanonicalTagType(field.getParent()));
  }
  for (const std::int64_t at : position.offsets) {
    const std::int64_t shift = position.first_bit - 8 * at;
    const unsigned low = unsigned(std::max<std::int64_t>(shift, 0));
    const unsigned high = unsigned(std::min<std::int64_t>(shift + position.width, word_bits));
    const Expr mask = literal(word, llvm::APInt::getBitsSet(64, low, high).getZExtValue());
    Expr part = cast(word, binary(shift < 0 ? Op::Shr : Op::Shl, bits, integer(wide, std::abs(shift))));
    if (int(high - low) < word_bits) {
      const Expr others = binary(Op::BitAnd, record.region->load(record.moved(at), word), unary(Op::BitNot, mask));
      part = binary(Op::BitOr, others, binary(Op::BitAnd, part, mask));
    }
    record.region->store(record.moved(at), part);
  }
}

}  // namespace loft::frontend
