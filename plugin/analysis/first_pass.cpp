// The first pass of a scan: a copy of the body without its stores. Loads that could have seen one of those stores get
// the value from a variable instead.
#include <algorithm>
#include <limits>
#include <utility>

#include "analysis/facts.hpp"
#include "analysis/patterns.hpp"
#include "ir/build.hpp"
#include "ir/simplify.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

class StoreRemover {
 public:
  enum class Overlap { None, Assumed };
  explicit StoreRemover(Overlap overlap) : overlap_(overlap) {}

  std::optional<Block> run(const Block& body, const std::vector<Var>& wanted) {
    Substitution copies;
    const VarSet local = declared_in(body);
    for_each_stmt(body, [&](const Stmt& stmt) {
      const Var var = assigned_by(stmt);
      if (!var || local.contains(var) || copies.contains(var) || std::ranges::count(wanted, var) > 0) return;
      const Var copy = temporary(var->type, var->name);
      prologue_.emplace_back(Declare{copy, ref(var)});
      copies[var] = ref(copy);
    });
    Block block = strip(clone(body, copies), false);
    append(prologue_, std::move(block));
    simplify(prologue_);
    bool lost = false;
    for_each_node(prologue_, [&](const Expr& node) { lost = lost || node->array == lost_; });
    return lost ? std::nullopt : std::optional(std::move(prologue_));
  }

 private:
  /// Without `index` and `value`, what it stored is not known.
  struct Removed {
    ArrayRef array;
    Polynomial offset;
    int size = 0;
    Var index, value;
  };

  static Removed site(const ArrayRef& array, const Expr& index, int lanes) {
    const int size = plan::size_of(array->element);
    return {array, polynomial_of(index) * size, size * lanes};
  }

  void note_unknown_store(const Stmt& stmt) {
    if (const auto* s = stmt.as<Store>()) removed_.push_back(site(s->array, s->index, s->value->type.lanes));
    if (const auto* s = stmt.as<Atomic>()) removed_.push_back(site(s->array, s->index, 1));
  }

  Block strip(Block block, bool in_loop) {
    Block result;
    for (Stmt& stmt : block) {
      for (Expr* expr : expressions_of(stmt)) {
        *expr = rewrite(*expr, [this](const Expr& node) { return node->op == Op::Load ? forwarded(node) : node; });
      }
      const bool loops = stmt.as<For>() || stmt.as<While>();
      for (Block* inner : blocks_of(stmt)) {
        if (loops) for_each_stmt(*inner, [this](const Stmt& nested) { note_unknown_store(nested); });
        *inner = strip(std::move(*inner), in_loop || loops);
      }
      const auto* store = stmt.as<Store>();
      if (const auto* atomic = stmt.as<Atomic>()) {
        note_unknown_store(stmt);
        if (atomic->previous) result.emplace_back(Assign{atomic->previous, unknown(atomic->previous->type)});
      } else if (store && store->array->space == Space::Global) {
        if (!in_loop) remember(*store, result);
      } else if (!stmt.as<Fail>()) {
        result.push_back(std::move(stmt));
      }
    }
    return result;
  }

  void remember(const Store& store, Block& result) {
    Removed& removed = removed_.emplace_back(site(store.array, store.index, store.value->type.lanes));
    removed.index = temporary(Scalar::I64, "stored_at");
    removed.value = temporary(store.value->type, "stored");
    prologue_.emplace_back(Declare{removed.index, integer(Scalar::I64, std::numeric_limits<std::int32_t>::min())});
    prologue_.emplace_back(Declare{removed.value});
    result.emplace_back(Assign{removed.index, cast(Scalar::I64, store.index)});
    result.emplace_back(Assign{removed.value, store.value});
  }

  Expr unknown(Type type) const {
    return std::make_shared<const Node>(
        Node{.op = Op::Load, .type = type, .operands = {integer(Scalar::I32, 0)}, .array = lost_});
  }

  Expr forwarded(const Expr& load) const {
    if (load->array->space != Space::Global) return load;
    const Removed read = site(load->array, load->operands[0], load->type.lanes);
    Expr value = load;
    for (const Removed& store : removed_) {
      if (storage_of(store.array) != storage_of(load->array)) {
        if (overlap_ == Overlap::Assumed && store.array->space == Space::Global) return unknown(load->type);
      } else if (may_overlap(store.offset, store.size, read.offset, read.size, false)) {
        if (!store.value || store.value->type != load->type || load->type.lanes > 1) return unknown(load->type);
        value = select(equals(ref(store.index), cast(Scalar::I64, load->operands[0])), ref(store.value), value);
      }
    }
    return value;
  }

  Overlap overlap_;
  ArrayRef lost_ = std::make_shared<Array>();  // stands for the values that cannot be had
  Block prologue_;
  std::vector<Removed> removed_;
};

}  // namespace

std::optional<Block> updates_only(const Block& body, const std::vector<Var>& wanted) {
  return StoreRemover(StoreRemover::Overlap::None).run(body, wanted);
}

bool reads_after_stores(const Block& body, const std::vector<Var>& wanted) {
  return !StoreRemover(StoreRemover::Overlap::Assumed).run(body, wanted);
}

}  // namespace loft::analysis
