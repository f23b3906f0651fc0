#include "frontend/memory/access.hpp"

#include <algorithm>
#include <utility>

#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>

#include "frontend/types.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::frontend {

using namespace ir;
using clang::QualType;

namespace {

/// Longer arrays are copied and cleared by a loop.
constexpr std::int64_t most_unrolled_elements = 32;

void limit_pieces(Pointer& pointer, int piece) {
  for (Target& target : pointer.targets) target.piece = target.piece ? std::min(target.piece, piece) : piece;
}

std::vector<Place> map_places(const std::vector<Place>& places, const std::function<Place(const Place&)>& part) {
  std::vector<Place> parts;
  parts.reserve(places.size());
  for (const Place& place : places) parts.push_back(part(place));
  return parts;
}

/// The size of the pieces in which a member must be accessed, or zero.
int piece_of_member(const Context& context, const clang::FieldDecl& field) {
  const clang::RecordDecl& record = *field.getParent();
  if (record.isUnion() && !only_member(record)) return finest_grain(context, context.ast.getCanonicalTagType(&record));
  if (field.isBitField() || field.getType()->isIncompleteArrayType()) return 0;
  const clang::CharUnits alignment = context.ast.getASTRecordLayout(&record).getAlignment().alignmentAtOffset(
      clang::CharUnits::fromQuantity(offset_of(context, field)));
  return alignment < context.ast.getTypeAlignInChars(field.getType()) && alignment.getQuantity() < 8
             ? int(alignment.getQuantity())
             : 0;
}

/// Both in elements from the start of `a`'s region.
std::pair<Expr, Expr> positions(const Target& a, const Target& b, std::int64_t unit) {
  const auto position = [&](const Target& target) { return cast(Scalar::I64, target.offset.in_units(unit)); };
  auto* first = dynamic_cast<HostRegion*>(a.region);
  auto* second = dynamic_cast<HostRegion*>(b.region);
  const bool whole = a.offset.granularity(unit) == unit && b.offset.granularity(unit) == unit;
  if (a.region == b.region && same(a.row, b.row)) {
    if (whole) return {position(a), position(b)};
    return {(cast(Scalar::I64, a.offset.in_units(1)) - cast(Scalar::I64, b.offset.in_units(1))) / unit,
            integer(Scalar::I64, 0)};
  }
  if (const Expr distance = first && second && whole ? second->distance_from(*first, unit) : nullptr) {
    return {position(a), distance + position(b)};
  }
  const auto exists_on_host = [](const Target& target) { return !target.region || target.region->is_on_host(); };
  if (!exists_on_host(a) || !exists_on_host(b)) {
    // A constant table that is asked for its address becomes the host's object in the next attempt.
    if (a.region && b.region && (first || second)) address_of({{first ? b : a}});
    return {integer(Scalar::I64, 1), integer(Scalar::I64, 0)};
  }
  if (!a.region || !b.region) return {address_of({{a}}), address_of({{b}})};
  if (!whole) return {(address_of({{a}}) - address_of({{b}})) / unit, integer(Scalar::I64, 0)};
  Target start = a;
  start.offset = {};
  return {position(a), (address_of({{b}}) - address_of({{start}})) / unit};
}

}  // namespace

std::pair<Expr, Expr> positions(const Pointer& a, const Pointer& b, std::int64_t unit) {
  if (a.targets.size() == 1 && b.targets.size() == 1) return positions(a.targets[0], b.targets[0], unit);
  const Expr difference = choose(a, [&](const Target& left) {
    return choose(b, [&](const Target& right) {
      const auto [first, second] = positions(left, right, unit);
      return first - second;
    });
  });
  return {difference, integer(Scalar::I64, 0)};
}

Place Memory::member(const Place& record, const clang::FieldDecl& field) {
  Place place{record.at.moved(field.isBitField() ? 0 : offset_of(context_, field)), field.getType()};
  if (field.isBitField()) place.bit_field = &field;
  if (const int piece = piece_of_member(context_, field)) limit_pieces(place.at, piece);
  const std::string name = name_of(field);
  const auto* closure = dyn_cast<clang::CXXRecordDecl>(field.getParent());
  for (Target& target : place.at.targets) {
    target.field = &field;
    if (!name.empty()) target.path += "." + name;
    if (closure && closure->isLambda() && target.region && target.region->is_on_host() &&
        std::ranges::count(host_.closures, closure) == 0) {
      host_.closures.push_back(closure);
    }
  }
  return place;
}

Place Memory::base(const Place& derived, const clang::CXXBaseSpecifier& base) const {
  return {derived.at.moved(offset_of_base(context_, derived.type, base)), base.getType()};
}

Pointer Memory::decay(const Place& array) const {
  Pointer result;
  for (const Target& target : array.at.targets) {
    Target& first = result.targets.emplace_back(target.region ? target.region->decay(target, array.type) : target);
    first.when = target.when;
    first.field = nullptr;
  }
  return result;
}

Place Memory::element(const Place& whole, const Expr& index) const {
  const std::optional<LaneType> lanes = lanes_of(whole.type);
  const QualType type = lanes ? lanes->element : context_.ast.getAsArrayType(whole.type)->getElementType();
  const std::optional<std::int64_t> lane = lanes ? as_integer(index) : std::nullopt;
  if (!lane) return {(lanes ? whole.at : decay(whole)).advanced(index, size_of(context_, type)), type};

  // A lane with a constant number is like a member.
  const std::int64_t number = whole.swizzle.empty() ? *lane : whole.swizzle.at(*lane);
  Place place{whole.at.moved(number * size_of(context_, type)), type};
  for (Target& target : place.at.targets) {
    target.path += !whole.type->isAnyComplexType() ? ".s" + std::to_string(number) : number == 0 ? ".re" : ".im";
  }
  return place;
}

Place Memory::element(const Place& whole, std::int64_t index) const {
  return element(whole, integer(Scalar::I64, index));
}

Value Memory::dispatch(const Pointer& pointer, const std::function<Value(const Target&)>& visit) {
  std::vector<Target> targets = pointer.targets;
  std::erase_if(targets, [](const Target& target) { return !target.region; });
  if (targets.size() <= 1) return targets.empty() ? Value() : visit(targets[0]);
  Merge merge(context_.code);
  const std::function<void(std::size_t)> from = [&](std::size_t k) {
    const auto take = [&] { merge.add(visit(targets[k])); };
    if (k + 1 == targets.size()) return take();
    context_.code.emit_if(targets[k].when, take, [&] { from(k + 1); });
  };
  from(0);
  return merge.result();
}

Value Memory::zero_of(QualType type) const {
  if (is_pointer(type)) return Pointer::to(nullptr);
  if (const auto lanes = lanes_of(type)) return Lanes(lanes->count, std::get<Expr>(zero_of(lanes->element)));
  if (const auto scalar = scalar_of(context_, type)) return integer(*scalar, type->isMemberPointerType() ? -1 : 0);
  return {};
}

Value Memory::load(const Place& place) {
  if (place.type.isVolatileQualified()) context_.refuse("a volatile object cannot be read in a parallel loop");
  if (const auto lanes = lanes_of(place.type)) {
    Lanes values;
    for (unsigned k = 0; k < lanes->count; ++k) values.push_back(std::get<Expr>(load(element(place, k))));
    return values;
  }
  if (place.type->isNullPtrType()) return Pointer::to(nullptr);
  const Value value = dispatch(place.at, [&](const Target& at) -> Value {
    if (is_pointer(place.type)) return at.region->load_pointer(at, place.type);
    if (place.bit_field) return load_bit_field(context_, at, *place.bit_field);
    const std::optional<Scalar> scalar = scalar_of(context_, place.type);
    if (!scalar)
      context_.refuse("a value of type '" + place.type.getAsString() + "' cannot be used in a parallel loop");
    return at.region->load(at, *scalar);
  });
  return value.index() == 0 ? zero_of(place.type) : value;
}

void Memory::store(const Place& place, const Value& value) {
  if (place.type.isVolatileQualified()) context_.refuse("a volatile object cannot be written in a parallel loop");
  if (const auto* lanes = std::get_if<Lanes>(&value)) {
    for (std::size_t k = 0; k < lanes->size(); ++k) store(element(place, std::int64_t(k)), (*lanes)[k]);
    return;
  }
  dispatch(place.at, [&](const Target& at) -> Value {
    if (const auto* pointer = std::get_if<Pointer>(&value)) {
      at.region->store_pointer(at, place.type, *pointer);
    } else if (place.bit_field) {
      store_bit_field(context_, at, *place.bit_field, std::get<Expr>(value));
    } else {
      at.region->store(at, std::get<Expr>(value));
    }
    return {};
  });
}

void Memory::update(const Place& place, const Value& value) {
  for (const Target& at : place.at.targets) {
    const auto* host = dynamic_cast<HostRegion*>(at.region);
    if (host && (place.bit_field || at.piece)) host->buffer()->updated_in_parts = true;
  }
  store(place, value);
}

Place Memory::referent(const Place& place) {
  return place.type->isReferenceType() ? Place{std::get<Pointer>(load(place)), place.type->getPointeeType()} : place;
}

void Memory::repeat(const Expr& begin, const Expr& end, const std::function<void(const Expr&)>& visit) {
  const auto first = as_integer(begin), last = as_integer(end);
  if (first && last && *last - *first <= most_unrolled_elements) {
    for (std::int64_t k = *first; k < *last; ++k) visit(integer(begin->type.scalar, k));
    return;
  }
  const Var counter = temporary(begin->type, "element");
  Block body = context_.code.branch([&] { visit(ref(counter)); });
  context_.code.emit(For{.counter = counter,
                         .begin = begin,
                         .end = end,
                         .step = integer(begin->type.scalar, 1),
                         .body = std::move(body),
                         .at = context_.here()});
}

void Memory::for_each_element(const Place& array, std::int64_t first, const std::function<void(const Expr&)>& visit) {
  const std::vector<std::int64_t> shape = shape_of(context_, array.type);
  if (!shape.empty()) repeat(integer(Scalar::I32, first), integer(Scalar::I32, shape[0]), visit);
}

void Memory::for_each_scalar(const std::vector<Place>& places, std::int64_t offset, const Visitor& visit,
                             bool may_loop) {
  const QualType type = places[0].type;
  if (type->isRecordType()) return for_each_member(places, offset, visit, may_loop);
  const std::optional<LaneType> lanes = lanes_of(type);
  if (!lanes && !type->isArrayType()) return visit(places, offset);

  const std::int64_t stride = size_of(context_, element(places[0], std::int64_t(0)).type);
  const auto visit_element = [&](const Expr& index) {
    for_each_scalar(map_places(places, [&](const Place& place) { return element(place, index); }),
                    offset + as_integer(index).value_or(0) * stride, visit, may_loop);
  };
  if (!lanes && may_loop) return for_each_element(places[0], 0, visit_element);
  const std::int64_t count = lanes ? lanes->count : size_of(context_, type) / stride;
  for (std::int64_t k = 0; k < count; ++k) visit_element(integer(Scalar::I32, k));
}

void Memory::for_each_member(const std::vector<Place>& places, std::int64_t offset, const Visitor& visit,
                             bool may_loop) {
  const QualType type = places[0].type;
  const clang::CXXRecordDecl& record = *type->getAsCXXRecordDecl();
  const auto visit_words = [&](std::int64_t first, std::int64_t end, int word) {
    const QualType unit = context_.ast.getIntTypeForBitwidth(8 * word, false);
    for (std::int64_t at = first; at < end; at += word) {
      visit(map_places(places, [&](const Place& place) { return Place{place.at.moved(at), unit}; }), offset + at);
    }
  };
  if (record.isEmpty()) return;
  if (record.isUnion() && !only_member(record)) {
    return visit_words(0, size_of(context_, type), finest_grain(context_, type));
  }
  for (const clang::CXXBaseSpecifier& parent : record.bases()) {
    for_each_scalar(map_places(places, [&](const Place& place) { return base(place, parent); }),
                    offset + offset_of_base(context_, type, parent), visit, may_loop);
  }
  std::int64_t covered = 0;
  for (const clang::FieldDecl* field : record.fields()) {
    if (record.isUnion() && field != only_member(record)) continue;
    if (!field->isBitField()) {
      for_each_scalar(map_places(places, [&](const Place& place) { return member(place, *field); }),
                      offset + offset_of(context_, *field), visit, may_loop);
    } else if (!field->isZeroLengthBitField() && offset_of(context_, *field) >= covered) {
      const BitStorage storage = storage_of(context_, *field);
      visit_words(storage.first, covered = storage.end, storage.word);
    }
  }
}

void Memory::copy(const Place& to, const Place& from) {
  // Loading all before storing any lets neighbouring accesses merge.
  const bool is_small = size_of(context_, to.type) <= most_unrolled_elements * 4;
  std::vector<std::pair<Place, Value>> pending;
  const Visitor visit = [&](const std::vector<Place>& places, std::int64_t) {
    if (!is_small) return store(places[0], load(places[1]));
    pending.emplace_back(places[0], load(places[1]));
  };
  for_each_scalar({to, {from.at, to.type}}, 0, visit, !is_small);
  const bool is_variable = std::ranges::none_of(to.at.targets, &Target::subscripted);
  for (auto& [place, value] : pending) {
    for (Target& target : place.at.targets) target.in_whole = is_variable;
    store(place, value);
  }
}

void Memory::zero(const Place& place) {
  const Visitor visit = [&](const std::vector<Place>& places, std::int64_t) {
    store(places[0], zero_of(places[0].type));
  };
  for_each_scalar({place}, 0, visit, true);
}

void Memory::copy_bytes(const Place& to, const Place& from) {
  if (context_.ast.hasSameUnqualifiedType(to.type, from.type)) return copy(to, from);
  std::vector<Piece> pieces;
  const Visitor gather = [&](const std::vector<Place>& places, std::int64_t offset) {
    const Value value = load(places[0]);
    const auto* pointer = std::get_if<Pointer>(&value);
    pieces.push_back({offset, pointer ? address_of(*pointer) : std::get<Expr>(value)});
  };
  const Visitor scatter = [&](const std::vector<Place>& places, std::int64_t offset) {
    const std::optional<Scalar> scalar = scalar_of(context_, places[0].type);
    if (!scalar) context_.refuse("a pointer cannot be made from bytes in a parallel loop");
    store(places[0], extract(pieces, offset, *scalar));
  };
  for_each_scalar({from}, 0, gather, false);
  for_each_scalar({to}, 0, scatter, false);
}

}  // namespace loft::frontend
