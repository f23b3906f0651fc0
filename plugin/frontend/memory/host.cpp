#include "frontend/memory/host.hpp"

#include <algorithm>
#include <utility>

#include "frontend/memory/containers.hpp"
#include "frontend/memory/pieces.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::frontend {

using namespace ir;

namespace {

/// Unrolling a loop over an array this small makes its elements arguments or reduction variables.
constexpr std::int64_t small_array = 512;

Expr bytes_of(const Target& at) { return cast(Scalar::I64, at.offset.in_units(1)); }

}  // namespace

Host::~Host() = default;

HostRegion& Host::root(const clang::ValueDecl* variable) {
  HostRegion*& region = root_regions_[variable];
  if (!region) {
    const std::string name = variable ? variable->getNameAsString() : "";
    const Expr address = context.host_value(name + "_address", operation(Op::Root, Scalar::I64, {}, roots.size()));
    roots.push_back(variable);
    region = &add(std::make_unique<HostRegion>(*this, HostRegion::Kind::Object, name, address));
    region->buffer()->spelling = name;
  }
  return *region;
}

HostRegion& Host::add(std::unique_ptr<HostRegion> region) { return *regions_.emplace_back(std::move(region)); }

HostRegion::HostRegion(Host& host, Kind kind, std::string name, Expr address, HostRegion* parent)
    : Region(host.context, std::move(name)), host_(host), kind_(kind), parent_(parent) {
  buffer_ = std::make_shared<Buffer>(Buffer{.name = name_at({}), .address = std::move(address)});
  if (kind == Kind::Rows) buffer_->parent = parent->buffer_;
}

HostRegion& HostRegion::add_child(Kind kind, const Target& at, Expr address) {
  // The members of a closure or of `*this` read best under their own names.
  const bool is_closure = at.field && !at.field->getIdentifier();
  const std::string name = is_closure ? name_of(*at.field) : name_.empty() && at.path.empty() ? "" : name_at(at);
  HostRegion& child = host_.add(std::make_unique<HostRegion>(host_, kind, name, std::move(address), this));
  const std::string& spelling = buffer_->spelling;
  if (is_closure) {
    child.buffer_->spelling = name;
  } else if (!at.subscripted && !at.path.empty()) {
    child.buffer_->spelling = spelling +
                              (spelling.empty()         ? ""
                               : kind_ == Kind::Pointee ? "->"
                                                        : ".") +
                              at.path.substr(1);
  } else if (!at.subscripted) {
    child.buffer_->spelling = spelling + (at.field && !spelling.empty() ? ".get()" : "");
  }
  return child;
}

bool HostRegion::is_fixed(const Target& at) {
  if (kind_ != Kind::Rows && at.offset.is_host()) return true;
  if (kind_ == Kind::Array && buffer_->size && as_integer(buffer_->size) <= small_array) context_.try_unrolling();
  context_.learn(varies_);
  return false;
}

HostRegion::Fixed& HostRegion::fixed(const Target& at, Scalar type) {
  const Expr offset = bytes_of(at);
  for (Fixed& known : fixed_) {
    if (known.type == type && same(known.offset, offset)) return known;
  }
  const std::string position = at.subscripted && at.offset.is_constant()
                                   ? "_" + std::to_string(std::abs(at.offset.constant) / plan::size_of(type))
                                   : "";
  const bool is_closure = at.field && !at.field->getIdentifier();
  const std::string name = is_closure && !name_of(*at.field).empty() ? name_of(*at.field) : name_at(at) + position;
  return fixed_.emplace_back(Fixed{.offset = offset, .type = type, .value = variable(name, type)});
}

Expr HostRegion::read(const Target& at, Scalar type) {
  Fixed& scalar = fixed(at, type);
  if (scalar.attempt != context_.attempt()) {
    // The host may simply read what the loop is certain to read, and the other members of that object.
    const bool certain = !context_.code.is_conditional();
    const HostRegion& whole = kind_ == Kind::Array ? *parent_ : *this;
    const bool is_member = kind_ == Kind::Array ? at.offset.is_constant() : !at.subscripted;
    const bool exists = whole.readable_in_ == context_.attempt() || (whole.kind_ == Kind::Object && !whole.parent_);
    if (certain && !at.subscripted) readable_in_ = context_.attempt();
    const Op how = certain || (is_member && exists) ? Op::Read : Op::Probe;
    scalar.value->definition = operation(how, type, {buffer_->address + scalar.offset});
    scalar.attempt = context_.attempt();
  }
  return ref(scalar.value);
}

Var HostRegion::carried_variable(const Target& at, Scalar type) {
  const Expr stored = read(at, type);
  for (const Carried& carried : host_.carried) {
    if (carried.stored->var == stored->var) return carried.var;
  }
  const Carried carried{.var = variable(stored->var->name, type),
                        .address = address(at),
                        .stored = stored,
                        .initial = stored,
                        .element = at.subscripted,
                        .at = context_.here()};
  return host_.carried.emplace_back(carried).var;
}

Expr HostRegion::load(const Target& at, Scalar type) {
  if (is_fixed(at)) {
    if (is_carried(at) && assigned_.contains(&fixed(at, type))) {
      return context_.code.snapshot(ref(carried_variable(at, type)));
    }
    // Integers may be bounds or strides, which the host needs. Other elements stay where their array is.
    const bool is_data = plan::is_float(type) && (varies_ || kind_ == Kind::Pointee);
    if (!at.subscripted || !(stored_ || is_data)) {
      return type == Scalar::F16 ? bitcast(type, read(at, Scalar::U16)) : read(at, type);
    }
  }
  const int piece = piece_for(at, type);
  const ArrayRef array = view(piece ? unsigned_type(piece) : type);
  const int size = plan::size_of(array->element);
  return load_in_pieces(type, size, [&](int skip) {
    return context_.code.snapshot(ir::load(array, subscript(at.moved(skip), size), 1, context_.here()));
  });
}

void HostRegion::store(const Target& at, const Expr& value) {
  const Scalar type = value->type.scalar;
  if (is_fixed(at) && is_carried(at)) {
    if (assigned_.insert(&fixed(at, type)).second) context_.repeat_attempt();
    const Var var = carried_variable(at, type);
    if (at.in_whole) std::ranges::find(host_.carried, var, &Carried::var)->element = false;
    context_.code.emit(Assign{var, value, context_.here()});
    return;
  }
  context_.learn(stored_);
  const int piece = piece_for(at, type);
  if (!piece) {
    context_.code.emit(Store{view(type), subscript(at, plan::size_of(type)), value, context_.here()});
    return;
  }
  store_in_pieces(context_.code.share(value), piece, [&](int skip, const Expr& part) {
    context_.code.emit(Store{view(unsigned_type(piece)), subscript(at.moved(skip), piece), part, context_.here()});
  });
}

void HostRegion::update_atomically(const Target& at, Scalar type, Atomic operation) {
  context_.learn(varies_);
  context_.learn(stored_);
  operation.array = view(type);
  operation.index = subscript(at, plan::size_of(type));
  operation.at = context_.here();
  context_.code.emit(std::move(operation));
}

Pointer HostRegion::load_pointer(const Target& at, clang::QualType type) {
  if (const clang::FieldDecl* start = start_of_container(context_, at.field)) return load_end(at, *start);
  if (kind_ == Kind::Rows || !at.offset.is_host() || (at.subscripted && has_rows_)) return load_row(at);
  const Expr address = read(at, Scalar::I64);
  Fixed& pointer = fixed(at, Scalar::I64);
  if (!pointer.pointee)
    pointer.pointee = &add_child(type->isReferenceType() ? Kind::Object : Kind::Pointee, at, address);
  HostRegion& pointee = *pointer.pointee;
  const bool is_this = at.field && !at.field->getIdentifier() && name_of(*at.field).empty();
  if ((type->isReferenceType() || is_this) && address->var->definition->op == Op::Read) {
    pointee.readable_in_ = context_.attempt();
  }
  if (const Expr size = size_of_container(at, type->getPointeeType())) pointee.buffer_->size = size;

  Pointer result = Pointer::to(&pointee);
  if (!assigned_.contains(&pointer)) return result;
  if (pointer.repointed && at.subscripted) return load_row(at);
  if (pointer.repointed) {
    context_.refuse("pointer '" + pointer.value->name +
                    "' is declared outside the parallel loop, which both points it " +
                    "at another array and reads it; declare it inside");
  }
  return result.advanced(context_.code.snapshot(ref(carried_variable(at, Scalar::I64))) - address, 1);
}

/// A vector's end is an offset from its start, so that all its iterators point into one region.
Pointer HostRegion::load_end(const Target& at, const clang::FieldDecl& start) {
  Target first = at.moved(offset_of(context_, start) - offset_of(context_, *at.field));
  first.field = &start;
  const std::int64_t element = size_of(context_, start.getType()->getPointeeType());
  const bool is_known = kind_ != Kind::Rows && at.offset.is_host();
  const auto address = [&](const Target& pointer) {
    return is_known ? read(pointer, Scalar::I64) : load(pointer, Scalar::I64);
  };
  const Expr end = address(at);
  const Expr count = (end - address(first)) / element;
  const Expr size = is_known ? context_.host_value(name_at(at) + "_size", count) : context_.code.share(count, "size");
  return load_pointer(first, start.getType()).advanced(size, element);
}

Expr HostRegion::size_of_container(const Target& at, clang::QualType pointee) {
  const std::optional<ContainerSize> size = container_size(context_, at.field);
  if (!size) return nullptr;
  const std::int64_t element = size_of(context_, pointee);
  if (size->kind == ContainerSize::Kind::Constant) return integer(Scalar::I64, size->value * element);
  const Target member = at.moved(size->value);
  if (size->kind == ContainerSize::Kind::Count) return cast(Scalar::I64, read(member, Scalar::U64)) * element;
  return read(member, Scalar::I64) - read(at, Scalar::I64);
}

Pointer HostRegion::load_row(const Target& at) {
  if (!at.offset.is_host() && kind_ == Kind::Array) context_.try_unrolling();
  context_.learn(has_rows_);
  context_.learn(varies_);
  HostRegion*& rows = rows_[at.field];
  if (!rows) {
    rows = &add_child(Kind::Rows, at, nullptr);
    const std::optional<ContainerSize> size = container_size(context_, at.field);
    if (size && size->kind == ContainerSize::Kind::EndPointer) rows->buffer_->row_end = int(size->value);
  }
  // A pointer that is never followed is its value, since the slot may hold another by the time that it is used.
  const Expr row = rows->row_offsets_ ? cast(Scalar::I64, subscript(at, 8)) : load(at, Scalar::I64);
  return {{Target{.region = rows, .row = row}}};
}

void HostRegion::store_pointer(const Target& at, clang::QualType, const Pointer& value) {
  if (is_fixed(at) && is_carried(at)) {
    Fixed& pointer = fixed(at, Scalar::I64);
    if (value.targets.size() > 1 || value.targets[0].region != pointer.pointee) context_.learn(pointer.repointed);
  } else {
    context_.learn(pointers_stored_);
  }
  store(at, address_of(value));
}

Expr HostRegion::address(const Target& at) {
  if (kind_ != Kind::Rows) {
    // Term by term, so that a carried pointer's `p - address` cancels.
    Expr sum = buffer_->address;
    for (const Offset::Term& term : at.offset.terms) sum = sum + cast(Scalar::I64, term.index) * term.scale;
    return sum + at.offset.constant;
  }
  if (!row_offsets_) return at.row + bytes_of(at);
  if (!is_host(at.row)) {
    return context_.code.snapshot(ir::load(parent_->view(Scalar::I64), at.row, 1, context_.here())) + bytes_of(at);
  }
  Target pointer{.subscripted = true};
  pointer.offset.add(at.row, 8);
  return parent_->read(pointer, Scalar::I64) + bytes_of(at);
}

Expr HostRegion::distance_from(const HostRegion& other, std::int64_t unit) {
  if (kind_ == Kind::Rows || other.kind_ == Kind::Rows) return nullptr;
  return context_.host_value(name_at({}) + "_distance", (buffer_->address - other.buffer_->address) / unit);
}

Target HostRegion::decay(const Target& at, clang::QualType array) {
  const bool is_whole = at.field || (kind_ != Kind::Array && !at.subscripted);
  if (!is_whole || varies_ || kind_ == Kind::Rows || !at.offset.is_host() || at.piece) return at;
  const Expr offset = bytes_of(at);
  auto found = std::ranges::find_if(arrays_, [&](const auto& entry) { return same(entry.first, offset); });
  if (found == arrays_.end()) {
    HostRegion& child = add_child(Kind::Array, at, address(at));
    child.shape_ = shape_of(context_, array);
    // A last member with one element or none may stand for a longer array.
    if (!child.shape_.empty() && array->isConstantSizeType() && (child.shape_[0] > 1 || !at.field)) {
      child.buffer_->size = integer(Scalar::I64, size_of(context_, array));
      child.element_size_ = size_of(context_, context_.ast.getBaseElementType(array));
    }
    found = arrays_.emplace(arrays_.end(), offset, &child);
  }
  return {.region = found->second};
}

ArrayRef HostRegion::view(Scalar type) {
  ArrayRef& array = views_[type];
  if (!array) {
    array = std::make_shared<Array>(Array{.name = buffer_->name, .element = type, .buffer = buffer_});
    if (element_size_ == plan::size_of(type)) array->shape = shape_;
  }
  return array;
}

Expr HostRegion::subscript(const Target& at, int size) {
  if (kind_ != Kind::Rows) return at.offset.in_units(size);
  if (parent_->pointers_stored_) {
    context_.refuse("the parallel loop both changes and follows the pointers in '" + parent_->buffer_->name + "'");
  }
  if (!row_offsets_) {
    row_offsets_ = std::make_shared<Array>(
        Array{.name = buffer_->name + "_rows", .element = Scalar::I64, .space = Space::RowOffsets, .buffer = buffer_});
    throw Restart{};
  }
  // Row offsets never change, so this load may stand in any later expression.
  const Expr start = ir::load(row_offsets_, at.row, 1, context_.here());
  return start / size + cast(Scalar::I64, at.offset.in_units(size));
}

/// The size of the pieces in which the scalar must be accessed, or zero to access it as itself.
int HostRegion::piece_for(const Target& at, Scalar type) const {
  const int size = plan::size_of(type);
  if (at.piece) return std::min(at.piece, size);
  // C++ requires the address to be aligned, so a term counted in bytes is taken to make it so.
  const bool has_byte_term = std::ranges::any_of(at.offset.terms, [&](const auto& term) { return term.scale % size; });
  return has_byte_term || at.offset.constant % size == 0 ? 0 : int(at.offset.granularity(size));
}

}  // namespace loft::frontend
