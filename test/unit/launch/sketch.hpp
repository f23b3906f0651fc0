// Writes small plans by hand: `Sketch s; auto i = s.counter(0, 10); s.write(0, i * 4, {i});`
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "launch/footprint/placement.hpp"

namespace loft::launch {

using plan::Id;
using plan::Mode;
using plan::Op;
using plan::Scalar;

/// A value of the one sketch that is alive. A plain number takes the type of the value that it is combined with.
struct Symbol {
  Symbol(std::int64_t literal) : number(literal) {}
  Symbol(Id own_id, Scalar own_type) : id(own_id), type(own_type) {}
  Id id = plan::none;
  Scalar type = Scalar::I32;
  std::int64_t number = 0;
};

class Sketch {
 public:
  static inline Sketch* current = nullptr;

  explicit Sketch(int buffers = 1) {
    current = this;
    for (int k = 0; k < buffers; ++k) {
      plan.buffers.push_back({.name = std::string(1, char('a' + k)), .address = root(k).id});
    }
  }

  Symbol add(Op op, Scalar type, std::vector<Id> operands = {}, std::uint64_t bits = 0) {
    plan.values.push_back({op, type, std::move(operands), bits});
    return {Id(plan.values.size()) - 1, type};
  }
  Id id_of(Symbol symbol, Scalar type) {
    if (symbol.id != plan::none) return symbol.id;
    return add(Op::Literal, type, {}, plan::apply(Op::Cast, type, Scalar::I64, symbol.number)).id;
  }
  Symbol binary(Op op, Symbol a, Symbol b) {
    const Scalar type = a.id != plan::none ? a.type : b.type;
    return add(op, plan::is_comparison(op) ? Scalar::Bool : type, {id_of(a, type), id_of(b, type)});
  }
  Symbol cast(Symbol from, Scalar to) { return add(Op::Cast, to, {id_of(from, Scalar::I64)}); }
  Symbol select(Symbol condition, Symbol a, Symbol b) {
    return add(Op::Select, a.type, {condition.id, id_of(a, a.type), id_of(b, a.type)});
  }
  Symbol root(int index) { return add(Op::Root, Scalar::I64, {}, index); }
  Symbol read(Symbol address, Scalar type = Scalar::I32) { return add(Op::Read, type, {address.id}); }
  Symbol counter(Symbol begin, Symbol end, Scalar type = Scalar::I32) {
    return add(Op::Counter, type, {id_of(begin, type), id_of(end, type)});
  }
  Symbol unknown(Scalar type = Scalar::I32) { return add(Op::Unknown, type); }

  /// Of a 4-byte element.
  plan::Access& access(Mode mode, int buffer, Symbol index, const std::vector<Symbol>& counters,
                       std::optional<Symbol> guard = {}) {
    plan::Access made{
        .buffer = buffer, .mode = mode, .offset = bytes(index, 4), .size = 4, .element = int(Scalar::I32)};
    if (guard) made.guard = guard->id;
    for (const Symbol& each : counters) made.counters.push_back(each.id);
    return plan.accesses.emplace_back(made);
  }
  Id bytes(Symbol index, int size) { return binary(Op::Mul, cast(index, Scalar::I64), size).id; }
  void set_size(int buffer, std::int64_t elements) { plan.buffers[buffer].size = id_of(4 * elements, Scalar::I64); }
  /// Claims that all the accesses are independent in `differing`.
  void separate(Symbol differing, const std::vector<Symbol>& same) {
    plan::Separation claim{.differing = differing.id};
    for (int k = 0; k < int(plan.accesses.size()); ++k) claim.accesses.push_back(k);
    for (const Symbol& each : same) claim.same.push_back(each.id);
    plan.separations.push_back(claim);
  }

  /// Call it once the plan is complete.
  Evaluator& start(std::vector<const void*> roots = {}) {
    roots_ = std::move(roots);
    roles_ = find_roles(plan);
    values_.emplace(plan, roles_).start(roots_.data());
    return *values_;
  }
  Shape shape() { return Shape(start()); }
  std::unique_ptr<Placement> place(std::vector<const void*> roots) {
    Evaluator& values = start(std::move(roots));
    return std::make_unique<Placement>(values, std::make_shared<Shape>(values));
  }

  plan::Plan plan;

 private:
  std::vector<const void*> roots_;
  std::vector<Role> roles_;
  std::optional<Evaluator> values_;
};

inline Symbol operator+(Symbol a, Symbol b) { return Sketch::current->binary(Op::Add, a, b); }
inline Symbol operator-(Symbol a, Symbol b) { return Sketch::current->binary(Op::Sub, a, b); }
inline Symbol operator*(Symbol a, Symbol b) { return Sketch::current->binary(Op::Mul, a, b); }
inline Symbol operator/(Symbol a, Symbol b) { return Sketch::current->binary(Op::Div, a, b); }
inline Symbol operator%(Symbol a, Symbol b) { return Sketch::current->binary(Op::Rem, a, b); }
inline Symbol operator<(Symbol a, Symbol b) { return Sketch::current->binary(Op::Lt, a, b); }
inline Symbol operator!=(Symbol a, Symbol b) { return Sketch::current->binary(Op::Ne, a, b); }
inline Symbol operator&&(Symbol a, Symbol b) { return Sketch::current->binary(Op::And, a, b); }
inline Symbol operator||(Symbol a, Symbol b) { return Sketch::current->binary(Op::Or, a, b); }

}  // namespace loft::launch
