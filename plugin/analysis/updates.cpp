#include "analysis/updates.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/accesses.hpp"
#include "analysis/conflicts.hpp"
#include "analysis/facts.hpp"
#include "ir/build.hpp"
#include "ir/simplify.hpp"

namespace loft::analysis {
namespace {

using namespace ir;
using Kind = Atomic::Kind;

/// The operations of the kinds from `Add` to `Xor`.
constexpr std::array operations{Op::Add, Op::Mul, Op::Min, Op::Max, Op::BitAnd, Op::BitOr, Op::BitXor};

/// A store of `old op x`, and the loads of `old`, which serve nothing else.
struct Update {
  const Effect* store = nullptr;
  Kind kind = Kind::Add;
  std::vector<const Effect*> loads;
  bool shared = false;
  bool owned = false;  // the iteration also sets or reads the element, and so treats it as its own
};

bool compares_whole_values(const Recurrence& selection) {
  if (!selection.fragile.empty()) return false;
  const Expr& test = selection.wins->op == Op::Not ? selection.wins->operands[0] : selection.wins;
  return std::ranges::any_of(test->operands, [&](const Expr& side) {
    return (side->op == Op::Cast ? side->operands[0] : side) == selection.members[0].before;
  });
}

std::optional<Kind> kind_of(Flow& flow, const Effect& store) {
  const NodeSet inputs = flow.graph.dependents({store.old}, false);
  Expr condition = boolean(true);
  for (const Expr& guard : store.guards) {
    if (inputs.contains(guard)) condition = both(condition, guard);
  }
  const Carry carry{.before = store.old, .after = flow.graph.intern(select(condition, store.value, store.old))};
  const NodeSet tainted = flow.graph.dependents({store.old}, false);
  if (!tainted.contains(store.outcome)) return std::nullopt;
  std::optional<Recurrence> found = match_scalar(carry, tainted);
  if (!found) found = match_selection(flow.graph, {carry}, tainted, flow.root().first);
  if (!found || found->form == Recurrence::Form::Last || found->form == Recurrence::Form::Flag ||
      found->form == Recurrence::Form::IntegerAll || (found->wins && !compares_whole_values(*found))) {
    return std::nullopt;
  }
  switch (found->op) {
    case Op::And: return Kind::And;
    case Op::Or: return Kind::Or;
    case Op::Ne: return Kind::Xor;
    case Op::Select: return std::nullopt;
    default: return Kind(std::ranges::find(operations, found->op) - operations.begin());
  }
}

/// The stores that the loaded value `old` goes into, if all are updates of that element and it goes nowhere else.
std::vector<Update> updates_of(Flow& flow, const Expr& old) {
  const NodeSet tainted = flow.graph.dependents({old}, false);
  for (const Recurrence& recurrence : flow.root().recurrences) {
    if (std::ranges::any_of(recurrence.members, [&](const Carry& carry) { return tainted.contains(carry.after); })) {
      return {};
    }
  }
  std::vector<Update> updates;
  for (const Effect& effect : flow.effects) {
    if (!tainted.contains(effect.outcome)) continue;
    const std::optional<Kind> kind = effect.old == old ? kind_of(flow, effect) : std::nullopt;
    if (!kind) return {};
    updates.push_back({&effect, *kind});
  }
  if (updates.empty()) return {};
  const bool one_kind = std::ranges::count(updates, updates[0].kind, &Update::kind) == std::ssize(updates);
  for (const Effect& load : flow.effects) {
    if (load.kind != Effect::Kind::Load || load.value != old) continue;
    const auto owner = std::ranges::find(updates, load.stmt, [](const Update& update) { return update.store->stmt; });
    if (owner == updates.end() && !one_kind) return {};
    (owner == updates.end() ? updates[0] : *owner).loads.push_back(&load);
  }
  return updates;
}

/// Decides which updates may reach an element from more than one iteration. Where it says no, the launch must prove it.
class Sharing {
 public:
  Sharing(const Flow& flow, std::vector<Update>& updates) : flow_(flow), updates_(updates) {}

  void decide() {
    std::vector<const Effect*> stores;
    for (Update& update : updates_) {
      stores.push_back(update.store);
      update.shared = !is_affine(update.store->index) || is_ragged(update.store->index) ||
                      std::ranges::any_of(updates_, [&](const Update& other) {
                        return meet(update, other) && runs_into(*update.store, *other.store);
                      });
    }
    for (const Conflict& conflict : find_conflicts(flow_, Pairs::of(flow_.root()), stores, Evidence::Likely)) {
      std::ranges::find(updates_, conflict.write, &Update::store)->shared = true;
    }
    for (std::size_t round = 0; round < updates_.size(); ++round) {
      for (Update& update : updates_) {
        update.shared |=
            std::ranges::any_of(updates_, [&](const Update& other) { return other.shared && meet(update, other); });
      }
    }
  }

 private:
  bool is_fixed(const Expr& atom) const { return flow_.graph.is_invariant(atom, flow_.root().first); }

  /// Rows count as affine if their numbers are.
  bool is_affine(const Expr& index) const {
    const Polynomial polynomial = polynomial_of(index);
    return std::ranges::all_of(polynomial.terms(), [&](const Polynomial::Term& term) {
      std::vector<Expr> varying = term.atoms;
      std::erase_if(varying, [this](const Expr& atom) { return is_fixed(atom); });
      if (varying.size() != 1) return varying.empty();
      const Expr& atom = varying[0]->op == Op::Div ? varying[0]->operands[0] : varying[0];
      const bool row = atom->op == Op::Load && atom->array->space == Space::RowOffsets;
      return row ? is_affine(atom->operands[0]) : varying[0]->op == Op::Counter;
    });
  }

  /// Whether data decides how far it goes in a flat array, as in `out[i * hop + k]` for `k < length[i]`.
  bool is_ragged(const Expr& index) const {
    std::vector<Expr> data, rows;
    for (const Effect& effect : flow_.effects) {
      if (effect.kind != Effect::Kind::Load || is_fixed(effect.value)) continue;
      (effect.array->space == Space::RowOffsets ? rows : data).push_back(effect.value);
    }
    return flow_.graph.dependents(data).contains(index) && !flow_.graph.dependents(rows).contains(index);
  }

  static bool meet(const Update& first, const Update& second) {
    const Effect &a = *first.store, &b = *second.store;
    return storage_of(a.array) == storage_of(b.array) &&
           may_overlap(a.byte_offset(), a.size, b.byte_offset(), b.size, false);
  }

  /// `f[i + 1000]` and `f[i + width]` run into `f[i]` too late for an example to show it. `f[i + n]` does not, if `n`
  /// is the loop's own bound.
  bool runs_into(const Effect& a, const Effect& b) const {
    const Expr& counter = flow_.root().counter;
    const auto is_row = [this](const Expr& atom) { return atom->op != Op::Counter && !is_fixed(atom); };
    const std::optional<Polynomial> stride = a.byte_offset().slope(counter, is_row);
    if (!stride || a.index == b.index) return false;
    if (stride != b.byte_offset().slope(counter, is_row)) return true;
    const std::int64_t step = stride->constant().value_or(0);
    const Polynomial gap = a.byte_offset() - b.byte_offset(), end = polynomial_of(counter->operands[1]);
    if (step == 0) return false;
    if (const std::optional<std::int64_t> bytes = gap.constant()) {
      return *bytes != 0 && *bytes % step == 0 && std::abs(*bytes / step) < end.constant().value_or(INT64_MAX);
    }
    constexpr int most_planes = 32;
    for (int planes = -most_planes; planes <= most_planes; ++planes) {
      if ((gap - end * step * planes).constant()) return false;
    }
    return std::ranges::all_of(gap.terms(), [this](const Polynomial::Term& term) {
      return std::ranges::all_of(term.atoms, [this](const Expr& atom) { return is_fixed(atom); });
    });
  }

  const Flow& flow_;
  std::vector<Update>& updates_;
};

/// The builders leave floating-point arithmetic alone, even on an identity.
Expr without_identity(const Expr& node, const Expr& identity, Kind kind) {
  const Op op = operations[int(kind)];
  if (node->operands.size() < 2 || !plan::is_float(identity->type.scalar)) return node;
  const auto is_identity = [&](const Expr& side) { return same(side, cast(side->type.scalar, identity)); };
  if (node->op == Op::Sub && op == Op::Add && is_identity(node->operands[0])) return unary(Op::Neg, node->operands[1]);
  if (node->op != op) return node;
  return is_identity(node->operands[0]) ? node->operands[1] : is_identity(node->operands[1]) ? node->operands[0] : node;
}

/// With the identity in place of the old value, what the store computes is what the atomic must apply.
void rewrite_statement(Stmt& stmt, const Update& update) {
  const Expr identity = identity_of(update.kind, update.store->array->element);
  for (const Effect* load : update.loads) {
    if (load->stmt != &stmt) continue;
    for (Expr* expr : expressions_of(stmt)) {
      *expr = rewrite(*expr, [&](const Expr& node) {
        return same(node, load->source) ? identity : without_identity(node, identity, update.kind);
      });
    }
  }
  if (update.store->stmt != &stmt) return;
  const Store store = *stmt.as<Store>();
  stmt = Atomic{.kind = update.kind, .array = store.array, .index = store.index, .value = store.value, .at = store.at};
}

bool is_used_plainly(const Flow& flow, const Effect& store, const std::vector<Update>& updates) {
  return std::ranges::any_of(flow.effects, [&](const Effect& effect) {
    if (effect.array != store.array || effect.index != store.index || effect.kind == Effect::Kind::Atomic) return false;
    return std::ranges::none_of(updates, [&](const Update& update) {
      return update.store == &effect || std::ranges::count(update.loads, &effect) > 0;
    });
  });
}

std::vector<Update> find_updates(Flow& flow) {
  std::vector<Update> updates;
  NodeSet seen;
  for (const Effect& effect : flow.effects) {
    if (effect.old && effect.is_global() && effect.old->type.lanes == 1 && seen.insert(effect.old).second) {
      std::ranges::move(updates_of(flow, effect.old), std::back_inserter(updates));
    }
  }
  for (Update& update : updates) update.owned = is_used_plainly(flow, *update.store, updates);
  return updates;
}

/// `if (z < depth[k])` and a store to `depth[k]`, unless an inner loop is seeking its iteration's own minimum.
bool is_selection(Flow& flow, const Effect& store) {
  if (store.old->type.lanes > 1 || flow.graph.is_invariant(store.index, store.loop->first)) return false;
  const NodeSet tainted = flow.graph.dependents({store.old}, false);
  if (std::ranges::none_of(store.guards, [&](const Expr& guard) { return tainted.contains(guard); })) return false;
  const std::optional<Kind> kind = kind_of(flow, store);
  return kind == Kind::Min || kind == Kind::Max;
}

}  // namespace

std::vector<const Effect*> plain_updates(Flow& flow) {
  std::vector<const Effect*> stores;
  for (const Update& update : find_updates(flow)) {
    if (!update.owned) stores.push_back(update.store);
  }
  for (const Effect& effect : flow.effects) {
    if (effect.old && effect.is_global() && (effect.array->buffer->updated_in_parts || is_selection(flow, effect)))
      stores.push_back(&effect);
  }
  return stores;
}

void make_updates_atomic(Nest& nest) {
  Flow flow(nest.loop);
  std::vector<Update> updates = find_updates(flow);
  Sharing(flow, updates).decide();
  std::erase_if(updates, [](const Update& update) { return !update.shared || update.owned; });
  if (updates.empty()) return;
  edit_each_stmt(nest.loop.body, [&](Stmt& stmt) {
    for (const Update& update : updates) rewrite_statement(stmt, update);
  });
  simplify(nest.loop.body);
}

std::vector<ArrayUpdate> array_updates(const For& loop) {
  if (!contains<Atomic>(loop.body)) return {};
  const Facts facts(loop);
  const std::vector<Access> accesses = accesses_in(loop);
  const auto meet = [&](const Access& a, const Access& b) {
    const int a_size = plan::size_of(a.array->element), b_size = plan::size_of(b.array->element);
    return storage_of(a.array) == storage_of(b.array) &&
           may_overlap(facts.polynomial(a.index) * a_size, a_size, facts.polynomial(b.index) * b_size, b_size * b.lanes,
                       false);
  };
  std::vector<ArrayUpdate> updates;
  for (const Access& access : accesses) {
    if (access.mode != plan::Mode::Update || access.array->space != Space::Global) continue;
    const Atomic& atomic = *access.stmt->as<Atomic>();
    auto update = std::ranges::find(updates, access.array, &ArrayUpdate::array);
    if (update == updates.end()) {
      update = updates.insert(update, {.array = access.array, .kind = atomic.kind, .separable = true, .at = atomic.at});
    }
    const bool disturbed = std::ranges::any_of(accesses, [&](const Access& other) {
      return (other.mode != plan::Mode::Update || other.array != access.array) && meet(access, other);
    });
    update->separable &= atomic.kind == update->kind && atomic.kind <= Kind::Xor && !atomic.previous && !disturbed;
    update->scattered |= facts.depends_on_data(access.index);
  }
  for (ArrayUpdate& update : updates) {
    update.repeatable = plan::is_float(update.array->element) && update.kind <= Kind::Mul && !update.scattered;
  }
  return updates;
}

Expr identity_of(Kind kind, Scalar type) { return neutral_element(operations.at(int(kind)), type); }

Expr apply_update(Kind kind, const Expr& old, const Expr& value) {
  const Scalar type = old->type.scalar;
  if (type == Scalar::F16 || type == Scalar::Bool) {
    const Scalar wide = type == Scalar::F16 ? Scalar::F32 : Scalar::I32;
    return cast(type, apply_update(kind, cast(wide, old), cast(wide, value)));
  }
  if (plan::is_float(type) && kind == Kind::Min) return select(less(value, old), value, old);
  if (plan::is_float(type) && kind == Kind::Max) return select(less(old, value), value, old);
  return binary(operations.at(int(kind)), old, value);
}

}  // namespace loft::analysis
