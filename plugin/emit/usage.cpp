#include "emit/usage.hpp"

#include <algorithm>

#include "emit/types.hpp"
#include "ir/build.hpp"

namespace loft::emit {

using namespace ir;

namespace {

bool share_memory(const Array& a, const Array& b) {
  if (a.space != b.space) return false;
  switch (a.space) {
    case Space::Global: return a.buffer == b.buffer;
    case Space::Scratch: return a.scratch == b.scratch;
    case Space::Results:
    case Space::Status: return true;
    default: return false;
  }
}

bool is_variable(const Expr& expr, const Var& var) { return expr->op == Op::Variable && expr->var == var; }

std::optional<Op> update_made_by(const Assign& assign) {
  const Node& value = *assign.value;
  if (value.type.lanes > 1 || value.operands.empty()) return {};
  if (value.op == Op::Math && value.name == "fma" && is_variable(value.operands[2], assign.var)) return Op::Add;
  if (value.op == Op::Sub && is_variable(value.operands[0], assign.var)) return Op::Add;
  constexpr Op commuting[] = {Op::Add, Op::Mul, Op::BitAnd, Op::BitOr, Op::BitXor, Op::Min, Op::Max, Op::And, Op::Or};
  if (std::ranges::count(commuting, value.op) == 0) return {};
  if (is_variable(value.operands[0], assign.var) || is_variable(value.operands[1], assign.var)) return value.op;
  return {};
}

}  // namespace

Usage::Usage(const Block& body) : assigned(assigned_in(body)) {
  for_each_node(body, [&](const Expr& node) {
    if (node->op != Op::Load) return;
    arrays[node->array].read = true;
    arrays[node->array].vectors |= node->type.lanes > 1;
  });
  for_each_stmt(body, [&](const Stmt& stmt) {
    const Var declared = stmt.as<Declare>() ? stmt.as<Declare>()->var
                         : stmt.as<For>()   ? stmt.as<For>()->counter
                                            : nullptr;
    if (declared && !declared->temporary) users_names.insert(declared->name);
    if (const auto* store = stmt.as<Store>()) {
      arrays[store->array].written = true;
      arrays[store->array].vectors |= store->value->type.lanes > 1;
    } else if (const auto* atomic = stmt.as<Atomic>()) {
      ArrayUse& use = arrays[atomic->array];
      use.read = use.written = use.atomic = true;
    } else if (stmt.as<Barrier>()) {
      barriers = true;
    }
  });
  for (auto& [array, use] : arrays) {
    if (!use.written || array->space == Space::Private) continue;
    for (auto& [other, other_use] : arrays) {
      if (other == array || !share_memory(*array, *other)) continue;
      use.aliased = other_use.aliased = true;
      if (array->space != Space::Results && array->element != other->element) use.punned = other_use.punned = true;
    }
  }
}

ArrayUse Usage::of(const ArrayRef& array) const {
  const auto found = arrays.find(array);
  return found == arrays.end() ? ArrayUse{} : found->second;
}

std::string Usage::hint_for(const Variable& var) const {
  return var.temporary && users_names.contains(var.name) ? var.name + "_0" : var.name;
}

std::string Usage::hint_for(const Array& array) const {
  const bool one_of_several = std::ranges::any_of(arrays, [&](const auto& entry) {
    return entry.first->name == array.name && entry.first->element != array.element &&
           share_memory(*entry.first, array);
  });
  return one_of_several ? array.name + "_" + short_name(array.element) : array.name;
}

std::optional<std::vector<Reduction>> reductions_in(const For& loop) {
  const VarSet inner = declared_in(loop.body);
  std::vector<Reduction> reductions;
  std::unordered_map<Var, int> unexplained_reads;
  bool understood = true;
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    const Var var = assigned_by(stmt);
    if (!var || inner.contains(var)) return;
    const auto op = stmt.as<Assign>() ? update_made_by(*stmt.as<Assign>()) : std::nullopt;
    const auto known = std::ranges::find(reductions, var, &Reduction::var);
    understood = understood && op && (known == reductions.end() || known->op == *op);
    if (op && known == reductions.end()) reductions.push_back({var, *op});
    --unexplained_reads[var];
  });
  if (!understood) return {};
  if (reductions.empty()) return reductions;
  for_each_node(loop.body, [&](const Expr& node) {
    if (node->op == Op::Variable) ++unexplained_reads[node->var];
  });
  if (std::ranges::any_of(reductions, [&](const Reduction& one) { return unexplained_reads[one.var] != 0; })) return {};
  return reductions;
}

std::int64_t simd_length(const For& loop) {
  return std::int64_t(std::bit_floor(std::uint64_t(std::min<std::int64_t>(loop.hints.vectorize, 64))));
}

std::int64_t unroll_count(const For& loop) {
  constexpr std::int64_t limit = 256;  // beyond this, compilers take minutes or refuse
  if (loop.hints.unroll > 0) return std::min(loop.hints.unroll, limit);
  if (loop.run != For::Run::Unrolled) return 0;
  const auto begin = as_integer(loop.begin), end = as_integer(loop.end), step = as_integer(loop.step);
  if (!begin || !end || !step) return whole_loop;
  return std::clamp<std::int64_t>((*end - *begin + *step - 1) / *step, 1, limit);
}

std::unordered_set<ArrayRef> divergent_tables(const Block& body) {
  const VarSet assigned = assigned_in(body);
  VarSet uniform;
  const auto varies = [&](const Expr& expr) {
    return any_node(expr, [&](const Expr& node) {
      return node->op == Op::Thread ||
             (node->op == Op::Variable && !node->var->definition && !uniform.contains(node->var));
    });
  };
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.as<For>()) {
      if (!varies(loop->begin) && !varies(loop->step)) uniform.insert(loop->counter);
    } else if (const auto* declare = stmt.as<Declare>()) {
      if (declare->value && !assigned.contains(declare->var) && !varies(declare->value)) uniform.insert(declare->var);
    }
  });
  std::unordered_set<ArrayRef> tables;
  for_each_node(body, [&](const Expr& node) {
    if (node->op == Op::Load && node->array->space == Space::Table && varies(node->operands[0])) {
      tables.insert(node->array);
    }
  });
  return tables;
}

}  // namespace loft::emit
