#include "schedule/cpu/straighten.hpp"

#include "analysis/accesses.hpp"
#include "analysis/facts.hpp"
#include "ir/simplify.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::cpu {
using namespace ir;
using analysis::Access;
namespace {

constexpr std::int64_t longest_step = 64;

class Straightener {
 public:
  explicit Straightener(const For& loop) : loop_(loop), facts_(loop) {}

  /// Null if the subscript is best left as it is.
  Expr run(const Access& access) {
    changed_ = false;
    const Expr index = facts_.expand(access.index);
    const bool always = access.guards.empty() && !access.uncertain;
    const Expr result = always ? in_sum(index) : guarded(index);
    return changed_ ? result : nullptr;
  }

 private:
  /// How far the low 32 bits move in an iteration; 0 if there is nothing to gain.
  std::int64_t step_of(const Expr& value) const {
    const std::int64_t step = value->var ? 0 : facts_.literal_stride(value, loop_.counter).value_or(0);
    return step >= -longest_step && step <= longest_step ? step : 0;
  }

  /// `as` is the type in which the first value is read.
  Expr straight(const Expr& value, std::int64_t step, Scalar as) {
    changed_ = true;
    const Expr first = as_wide(cast(as, substitute(value, {{loop_.counter, loop_.begin}})));
    return first + (as_wide(ref(loop_.counter)) - as_wide(loop_.begin)) * step;
  }

  /// If every iteration makes the access, a wrap in any term would leap over more elements than there are.
  Expr in_sum(const Expr& term) {
    if (term->type == Scalar::U32) {
      const std::int64_t step = step_of(term);
      return step == 0 ? term : straight(term, step, Scalar::U32);
    }
    if (plan::size_of(term->type.scalar) < 8 || !plan::is_integer(term->type.scalar)) return term;
    std::vector<Expr> operands = term->operands;
    const bool scales = term->op == Op::Mul && as_integer(operands[1]);
    if (!scales && term->op != Op::Cast && term->op != Op::Add && term->op != Op::Sub) return term;
    for (Expr& operand : operands) operand = in_sum(operand);
    return rebuild(term, operands);
  }

  /// The first value may be that of an iteration that makes no access, as in `if (j > 0) x = a[j - 1]`.
  Expr guarded(const Expr& index) {
    const Expr value = index->op == Op::Cast && plan::size_of(index->type.scalar) == 8 ? index->operands[0] : index;
    return value->type == Scalar::U32 && step_of(value) == 1 ? straight(value, 1, Scalar::I32) : index;
  }

  const For& loop_;
  const analysis::Facts facts_;
  bool changed_ = false;
};

bool has_unsigned_arithmetic(const Block& block) {
  bool found = false;
  for_each_node(block, [&](const Expr& node) { found |= node->type == Scalar::U32 && !node->operands.empty(); });
  return found;
}

bool straighten(For& loop) {
  Straightener straightener(loop);
  Replacements loads;
  std::unordered_map<const Stmt*, Expr> stores;
  for (const Access& access : analysis::accesses_in(loop)) {
    const Expr index = access.array->space == Space::Global ? straightener.run(access) : nullptr;
    if (!index) continue;

    if (access.load) {
      loads[access.load.get()] = rebuild(access.load, {index});
    } else {
      stores[access.stmt] = index;
    }
  }
  edit_each_stmt(loop.body, [&](Stmt& stmt) {
    if (auto* store = stmt.as<Store>(); store && stores.contains(&stmt)) store->index = stores.at(&stmt);
  });
  for (Stmt& stmt : loop.body) replace_nodes(stmt, loads);
  return !loads.empty() || !stores.empty();
}

}  // namespace

Expr straighten_subscripts(Block& block) {
  bool has_rows = false, changed = false;
  for_each_node(block, [&](const Expr& node) { has_rows |= node->array && node->array->space == Space::RowOffsets; });
  edit_each_stmt(block, [&](Stmt& stmt) {
    auto* loop = stmt.as<For>();
    const bool is_simd = loop && (loop->run == For::Run::Simd || loop->run == For::Run::ThreadsAndSimd);
    if (is_simd && !has_rows && has_unsigned_arithmetic(loop->body)) changed |= straighten(*loop);
  });
  if (!changed) return boolean(true);
  simplify(block);
  return operation(Op::Narrow, Scalar::Bool);
}

}  // namespace loft::schedule::cpu
