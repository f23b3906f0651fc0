#include "analysis/plan/slicer.hpp"

#include <algorithm>
#include <utility>

#include "analysis/plan/ranges.hpp"
#include "ir/build.hpp"

namespace loft::analysis {

using namespace ir;

Slicer::Slicer(const Nest& nest, Flow& flow) : flow_(flow) {
  for (const Carried& carried : nest.carried) initial_[carried.var] = carried.initial;
}

Expr Slicer::slice(const Expr& node) {
  if (const auto known = slices_.find(node); known != slices_.end()) return known->second;
  Expr result = reduce(node);
  slices_[node] = result;
  return result;
}

Expr Slicer::unknown(Scalar type, const Expr& low, const Expr& high) {
  if (!low) {
    const bool narrow = plan::is_integer(type) && plan::size_of(type) <= 2;
    const std::vector bounds{neutral_element(Op::Max, type), neutral_element(Op::Min, type)};
    const Expr result = operation(Op::Unknown, type, narrow ? bounds : std::vector<Expr>{}, ++serial_);
    if (type != Scalar::Bool) open_.insert(result);
    return result;
  }
  const Expr result = operation(Op::Unknown, low->type, {low, high}, ++serial_);
  const Expr typed = cast(type, result);
  if (is_open(low) || is_open(high)) open_.insert({result, typed});
  return typed;
}

bool Slicer::is_computable(const Expr& node) {
  if (const auto known = computable_.find(node); known != computable_.end()) return known->second;
  const bool leaf = node->op == Op::Literal || node->op == Op::Variable || node->op == Op::Counter;
  const bool computable =
      leaf || (plan::is_arithmetic(node->op) && node->type.lanes == 1 &&
               std::ranges::all_of(node->operands, [this](const Expr& x) { return is_computable(x); }));
  return computable_[node] = computable;
}

Expr Slicer::reduce(const Expr& node) {
  const Scalar type = node->type.scalar;
  if (node->op == Op::Literal) return node;
  if (node->op == Op::Variable) return node->var->definition ? node : initial_.at(node->var);
  if (node->op == Op::Load) return reduce_load(node);
  if (node->op == Op::Counter) return reduce_operands(node);
  if (node->op == Op::Unknown) {
    const std::optional<Range> range = range_of(flow_, node);
    return range ? unknown(type, slice(range->low), slice(range->high)) : unknown(type);
  }
  if (node->name == "popcount" || node->name == "clz" || node->name == "ctz") {
    return unknown(type, integer(type, 0), integer(type, 8 * plan::size_of(type)));
  }
  if (!plan::is_arithmetic(node->op) || node->operands[0]->type.lanes > 1) return unknown(type);
  const bool from_floats = plan::is_float(node->operands[0]->type.scalar);
  return from_floats && !is_computable(node) ? reduce_conversion(node) : reduce_operands(node);
}

/// `int(floor(x))` and the like are arithmetic. Nothing else is worth saying about floating-point data.
Expr Slicer::reduce_conversion(const Expr& node) {
  const Scalar type = node->type.scalar;
  const Expr& call = node->operands[0];
  const bool rounds = call->name == "floor" || call->name == "ceil" || call->name == "trunc";
  if (node->op != Op::Cast || !plan::is_integer(type) || !rounds || !is_computable(call->operands[0])) {
    return unknown(type);
  }
  const Expr &x = call->operands[0], whole = cast(type, x), back = cast(x->type.scalar, whole);
  const Expr rounded = call->name == "floor"  ? whole - cast(type, less(x, back))
                       : call->name == "ceil" ? whole + cast(type, less(back, x))
                                              : whole;
  return slice(flow_.graph.intern(rounded));
}

Expr Slicer::reduce_operands(const Expr& node) {
  std::vector<Expr> operands = node->operands;
  for (Expr& operand : operands) operand = slice(operand);
  const bool open =
      node->type != Scalar::Bool && std::ranges::any_of(operands, [this](const Expr& x) { return is_open(x); });
  const Expr result =
      node->op == Op::Counter ? operation(Op::Counter, node->type, operands, ++serial_) : rebuild(node, operands);
  if (open && result->op != Op::Literal && result->op != Op::Variable) open_.insert(result);
  return result;
}

Expr Slicer::reduce_load(const Expr& node) {
  const Scalar type = node->type.scalar;
  if (node->array->space == Space::RowOffsets) return integer(type, 0);
  if (const std::optional<Range> range = range_of(flow_, node)) return unknown(type, range->low, range->high);
  const Expr stored = node->array->space == Space::Private ? stored_in_private_array(node) : nullptr;
  return stored ? slice(stored) : unknown(type);
}

/// For an array that was filled element by element, as in `int around[] = {i - 1, i + 1}`. Otherwise null.
Expr Slicer::stored_in_private_array(const Expr& load) {
  if (load->operands.size() < 2 || plan::is_float(load->type.scalar)) return nullptr;
  std::vector<const Effect*> stores;
  Expr memory = load->operands[1];
  for (auto found = flow_.stores.find(memory); found != flow_.stores.end(); found = flow_.stores.find(memory)) {
    stores.push_back(found->second.first);
    memory = found->second.second;
  }
  constexpr std::size_t most_stores = 32;
  const auto fits = [&](const Effect* store) { return store->value->type == load->type; };
  if (stores.empty() || stores.size() > most_stores || !flow_.graph.inputs(memory).empty() ||
      !std::ranges::all_of(stores, fits)) {
    return nullptr;
  }
  Expr value = stores.back()->value;
  for (auto store = stores.rbegin() + 1; store != stores.rend(); ++store) {
    const Expr hit = equals(cast(Scalar::I64, load->operands[0]), cast(Scalar::I64, (*store)->index));
    value = flow_.graph.intern(select(hit, (*store)->value, value));
  }
  return value;
}

std::vector<Expr> Slicer::invariant_unknowns(const std::vector<Expr>& roots, int first) {
  std::vector<Expr> unknowns;
  NodeSet seen;
  for (std::vector<Expr> pending = roots; !pending.empty();) {
    const Expr node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    const Expr reduced = slice(node);
    const Expr& bare = reduced->op == Op::Cast ? reduced->operands[0] : reduced;
    if (bare->op == Op::Unknown && flow_.graph.is_invariant(node, first)) {
      if (std::ranges::count(unknowns, bare) == 0) unknowns.push_back(bare);
    } else if (bare->op != Op::Unknown && (plan::is_arithmetic(node->op) || node->op == Op::Counter)) {
      pending.insert(pending.end(), node->operands.begin(), node->operands.end());
    }
  }
  return unknowns;
}

}  // namespace loft::analysis
