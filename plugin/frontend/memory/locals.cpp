#include "frontend/memory/locals.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "frontend/memory/host.hpp"
#include "frontend/memory/pieces.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::frontend {

using namespace ir;

namespace {

constexpr std::int64_t largest_object = 1 << 16;
constexpr std::size_t most_late_origins = 32;

/// Host values are repeated at each use, so a long one gets a name.
Expr bounded(Context& context, const Expr& value, const std::string& name) {
  int nodes = 0;
  for_each_node(value, [&](const Expr&) { ++nodes; });
  return nodes <= 12 ? value : context.host_value(name, value);
}

const void* origin_of(const Target& target) { return target.region ? target.region->origin() : nullptr; }

}  // namespace

class Locals::Object : public Region {
 public:
  Object(Locals& owner, const void* origin, clang::QualType type, std::string name, bool is_users, int point,
         std::size_t loop_depth)
      : Region(owner.context_, std::move(name)),
        owner_(owner),
        origin_(origin),
        facts_(owner.facts_[origin]),
        type_(type),
        size_(size_of(context_, type)),
        is_users_(is_users),
        point_(point),
        loop_depth_(loop_depth) {}

  const void* origin() const override { return origin_; }
  std::int64_t size() const { return size_; }

  Expr load(const Target& at, Scalar type) override {
    if (Slot* slot = slot_for(at, type)) {
      const Value* known = recall(*slot);
      return reinterpret(type, known ? std::get<Expr>(*known) : context_.code.snapshot(ref(slot->var)));
    }
    const ArrayRef array = array_for(type);
    const int piece = plan::size_of(array->element);
    return load_in_pieces(type, piece, [&](int skip) {
      return context_.code.snapshot(ir::load(array, at.moved(skip).offset.in_units(piece), 1, context_.here()));
    });
  }

  void store(const Target& at, const Expr& value) override {
    if (Slot* slot = slot_for(at, value->type.scalar)) {
      Expr stored = reinterpret(slot->var->type.scalar, value);
      // The user's variables are read by name. Other objects pass on the value, with its last conversion in sight.
      if (is_host(stored)) {
        stored = bounded(context_, stored, slot->var->name);
      } else if (!is_users_) {
        const bool converts = stored->op == Op::Cast;
        stored = cast(stored->type.scalar, context_.code.share(converts ? stored->operands[0] : stored, name_));
      }
      context_.code.emit(Assign{slot->var, stored, context_.here()});
      remember(*slot, is_host(stored) || !is_users_ ? Value(stored) : Value());
      return;
    }
    const ArrayRef array = array_for(value->type.scalar);
    const int piece = plan::size_of(array->element);
    store_in_pieces(context_.code.share(value), piece, [&](int skip, const Expr& part) {
      const Expr index = at.moved(skip).offset.in_units(piece);
      context_.code.emit(Store{array, index, reinterpret(array->element, part), context_.here()});
    });
  }

  Pointer load_pointer(const Target& at, clang::QualType) override {
    Slot& slot = pointer_slot(at);
    if (const Value* known = recall(slot)) return std::get<Pointer>(*known);
    if (!slot.facts->needs_variables) context_.learn(slot.facts->needs_variables);
    for (std::size_t depth = loop_depth_; depth < context_.loops.size(); ++depth)
      slot.read_in.insert(context_.loops[depth].serial);
    Pointer pointer;
    for (std::size_t k = 0; k < slot.origins.size(); ++k) {
      const void* origin = slot.origins[k];
      if (origin && !owner_.regions_.contains(origin)) continue;
      const Choice& choice = choice_for(slot, k, at);
      Target target{.region = origin ? owner_.regions_.at(origin) : nullptr, .subscripted = true};
      target.when = equals(context_.code.snapshot(ref(slot.var)), integer(Scalar::I32, std::int64_t(k)));
      if (origin) target.offset.add(context_.code.snapshot(ref(choice.offset)), slot.facts->unit);
      const auto* host = dynamic_cast<const HostRegion*>(target.region);
      if (host && host->buffer()->parent) target.row = context_.code.snapshot(ref(choice.row));
      pointer.targets.push_back(std::move(target));
    }
    if (pointer.targets.empty()) return Pointer::to(nullptr);
    pointer.targets.back().when = nullptr;
    return pointer;
  }

  void store_pointer(const Target& at, clang::QualType type, const Pointer& value) override {
    Slot& slot = pointer_slot(at);
    for (const Target& target : value.targets) note_target(slot, target, type->getPointeeType());
    if (slot.facts->needs_variables) {
      const auto number = [&](const Target& target) {
        return std::ranges::find(slot.origins, origin_of(target)) - slot.origins.begin();
      };
      for (const Target& target : value.targets) {
        const auto either_one = [&](const std::function<Expr(const Target&)>& of) {
          return choose(value, [&](const Target& other) { return of(other.region == target.region ? other : target); });
        };
        const Choice& choice = choice_for(slot, number(target), at);
        context_.code.emit(Assign{choice.offset, either_one([&](const Target& one) {
                                    return cast(Scalar::I64, one.offset.in_units(slot.facts->unit));
                                  })});
        if (target.row) context_.code.emit(Assign{choice.row, either_one([](const Target& one) { return one.row; })});
      }
      context_.code.emit(
          Assign{slot.var, choose(value, [&](const Target& target) { return integer(Scalar::I32, number(target)); })});
    }
    remember(slot, value);
  }

 private:
  /// Where a pointer points if it points into one region.
  struct Choice {
    Var offset, row;
  };
  struct Slot {
    SlotFacts* facts = nullptr;
    int size = 0;
    Var var;                           // the scalar, or the number of a pointer's choice
    std::vector<const void*> origins;  // of what a pointer may point into; null for the null pointer
    std::map<std::size_t, Choice> choices;
    std::set<int> read_in;  // serials of the loops that read those choices
    Value known;
    std::size_t known_at_depth = 0;
    std::set<int> assumed_in;  // serials of the loops that took the known value to last
  };

  Var declare(const std::string& name, Scalar type, bool is_users) {
    Var var = is_users ? variable(name, type) : temporary(type, name);
    context_.code.declare_at(point_, Declare{var, nullptr});
    return var;
  }

  const Value* recall(Slot& slot) const {
    if (std::holds_alternative<std::monostate>(slot.known)) return nullptr;
    for (std::size_t depth = slot.known_at_depth; depth < context_.loops.size(); ++depth) {
      if (slot.facts->changed_by.contains(context_.loops[depth].source)) return nullptr;
      slot.assumed_in.insert(context_.loops[depth].serial);
    }
    return &slot.known;
  }

  void remember(Slot& slot, Value value) {
    for (std::size_t depth = loop_depth_; depth < context_.loops.size(); ++depth) {
      slot.facts->changed_by.insert(context_.loops[depth].source);
      if (slot.assumed_in.contains(context_.loops[depth].serial)) context_.repeat_attempt();
    }
    slot.known = std::move(value);
    slot.known_at_depth = context_.loops.size();
    if (slot.known.index() != 0) context_.code.on_merge([&slot] { slot.known = {}; });
  }

  void punned(int size) {
    facts_.piece = std::min(size, facts_.piece ? facts_.piece : 8);
    throw Restart{};
  }

  /// The slot that holds the scalar at `at`, or null if the object is made of arrays.
  Slot* slot_for(const Target& at, Scalar type) {
    const int size = plan::size_of(type);
    if (!at.offset.is_constant() && !facts_.subscripted) {
      context_.try_unrolling();
      facts_.subscripted = true;
      throw Restart{};
    }
    const int needed = int(std::min<std::int64_t>(at.offset.granularity(size), at.piece ? at.piece : size));
    if (facts_.piece > needed || (facts_.subscripted && !facts_.piece && (at.piece || needed < size))) punned(needed);
    if (facts_.subscripted || facts_.piece) return nullptr;

    const std::int64_t offset = at.offset.constant;
    for (auto other = slots_.lower_bound(offset - 7); other != slots_.lower_bound(offset + size); ++other) {
      if (other->first + other->second.size <= offset) continue;
      if (other->first != offset || other->second.size != size) punned(std::min(needed, other->second.size));
    }
    Slot& slot = slots_[offset];
    if (!slot.var) {
      const std::string position = at.subscripted ? "_" + std::to_string(offset / size) : "";
      slot = {.facts = &facts_.slots[offset], .size = size, .var = declare(name_at(at) + position, type, is_users_)};
    }
    return &slot;
  }

  ArrayRef array_for(Scalar type) {
    if (facts_.piece) type = unsigned_type(facts_.piece);
    ArrayRef& array = arrays_[type];
    if (array) return array;
    // Different scalar types lie in different members of a struct, but in anything else they share their bytes.
    const bool has_members = context_.ast.getBaseElementType(type_)->isStructureOrClassType();
    if (arrays_.size() > 1 && (!has_members || finest_grain(context_, type_) > plan::size_of(type))) {
      punned(std::min(plan::size_of(type), finest_grain(context_, type_)));
    }
    array = std::make_shared<Array>(Array{.name = name_at({}),
                                          .element = type,
                                          .space = Space::Private,
                                          .size = integer(Scalar::I32, size_ / plan::size_of(type))});
    if (!has_members && !facts_.piece) array->shape = shape_of(context_, type_);
    context_.code.declare_at(point_, DeclareArray{array});
    return array;
  }

  Slot& pointer_slot(const Target& at) {
    if (!at.offset.is_constant()) {
      context_.try_unrolling();
      context_.refuse("a local array of pointers needs constant subscripts in a parallel loop");
    }
    Slot& slot = pointers_[at.offset.constant];
    if (!slot.var) {
      SlotFacts& facts = facts_.slots[-1 - at.offset.constant];
      slot = {.facts = &facts, .var = declare("which", Scalar::I32, false), .origins = facts.late_origins};
    }
    return slot;
  }

  const Choice& choice_for(Slot& slot, std::size_t number, const Target& at) {
    Choice& choice = slot.choices[number];
    if (!choice.offset) {
      const std::string name = name_at(at);
      choice = {declare(name == "t" ? "position" : name, Scalar::I64, false), declare("row", Scalar::I64, false)};
    }
    return choice;
  }

  void note_target(Slot& slot, const Target& target, clang::QualType pointee) {
    SlotFacts& facts = *slot.facts;
    const void* origin = origin_of(target);
    if (origin) owner_.regions_[origin] = target.region;
    const bool is_sized = !pointee.isNull() && !pointee->isIncompleteType() && pointee->isConstantSizeType();
    const std::int64_t natural = is_sized ? std::max<std::int64_t>(1, size_of(context_, pointee)) : 1;
    const std::int64_t unit = target.offset.granularity(facts.unit ? facts.unit : natural);
    if (facts.needs_variables && unit != facts.unit) context_.repeat_attempt();
    facts.unit = unit;
    if (std::ranges::count(slot.origins, origin) > 0) return;
    slot.origins.push_back(origin);
    if (std::ranges::any_of(context_.loops, [&](const OpenLoop& loop) { return slot.read_in.contains(loop.serial); })) {
      // In `p = p->next` each attempt finds one more region.
      if (facts.late_origins.size() == most_late_origins) {
        context_.refuse("a parallel loop cannot follow a chain of pointers of unknown length; link the nodes by index");
      }
      facts.late_origins.push_back(origin);
      context_.repeat_attempt();
    }
  }

  Locals& owner_;
  const void* origin_;
  Facts& facts_;
  clang::QualType type_;
  std::int64_t size_;
  bool is_users_;
  int point_;
  std::size_t loop_depth_;
  std::map<std::int64_t, Slot> slots_, pointers_;
  std::map<Scalar, ArrayRef> arrays_;
};

void Locals::begin_attempt() {
  for (const auto& object : objects_) regions_.erase(object->origin());
  objects_.clear();
}

Place Locals::allocate(const void* origin, clang::QualType type, std::string name, bool is_users, int point,
                       std::size_t loop_depth) {
  auto object = std::make_unique<Object>(*this, origin, type, std::move(name), is_users, point, loop_depth);
  if (object->size() > largest_object) {
    context_.refuse("an object of " + std::to_string(object->size()) +
                    " bytes in each iteration is over the limit of " + std::to_string(largest_object));
  }
  regions_[origin] = objects_.emplace_back(std::move(object)).get();
  return {Pointer::to(regions_[origin]), type};
}

}  // namespace loft::frontend
