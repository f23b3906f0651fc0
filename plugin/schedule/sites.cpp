#include "schedule/sites.hpp"

#include <algorithm>
#include <utility>

#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
using analysis::Polynomial;
using analysis::storage_of;
namespace {

int element_bytes(const Site& site) { return plan::size_of(site.array->element); }

/// `context` says where the expression is.
void list_loads(const Expr& expr, const Site& context, std::vector<Site>& sites) {
  const bool lazy = expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
  Site inner = context;
  for (const Expr& operand : expr->operands) {
    list_loads(operand, inner, sites);
    inner.certain = context.certain && !lazy;
  }
  if (!is_global_load(expr)) return;
  Site& site = sites.emplace_back(context);
  site.array = expr->array;
  site.index = expr->operands[0];
  site.lanes = expr->type.lanes;
  site.load = expr;
}

void list_sites(const Stmt& stmt, Site context, std::vector<Site>& sites) {
  for (const Expr* expr : expressions_of(stmt)) list_loads(*expr, context, sites);
  const auto* store = stmt.as<Store>();
  const auto* atomic = stmt.as<Atomic>();
  if ((store || atomic) && (store ? store->array : atomic->array)->space == Space::Global) {
    Site& site = sites.emplace_back(context);
    site.array = store ? store->array : atomic->array;
    site.index = store ? store->index : atomic->index;
    site.lanes = store ? store->value->type.lanes : 1;
    site.writes = true;
    site.atomic = atomic != nullptr;
  }
  context.nested = true;
  context.certain = false;
  for (const Block* block : blocks_of(stmt)) {
    for (const Stmt& inner : *block) list_sites(inner, context, sites);
  }
}

bool any_atom_node(const Polynomial& polynomial, const std::function<bool(const Expr&)>& test) {
  return std::ranges::any_of(polynomial.terms(), [&](const Polynomial::Term& term) {
    return std::ranges::any_of(term.atoms, [&](const Expr& atom) { return any_node(atom, test); });
  });
}

}  // namespace

Overlap overlap(const Site& a, const Site& b) {
  if (storage_of(a.array) != storage_of(b.array)) return Overlap::IfAliased;
  if (a.family < 0 || a.family != b.family) return Overlap::Possible;
  const auto ends_before = [](const Site& x, const Site& y) {
    return (x.offset + x.lanes) * element_bytes(x) <= y.offset * element_bytes(y);
  };
  return ends_before(a, b) || ends_before(b, a) ? Overlap::None : Overlap::Possible;
}

Sites::Sites(const Block& block) : facts(once(block)) {
  bool reached = true;
  for (std::size_t k = 0; k < block.size(); ++k) {
    list_sites(block[k], {.stmt = k, .certain = reached}, all);
    reached = reached && !breaks({block[k]});
  }
  const VarSet assigned = assigned_in(block);
  const auto changes = [&](const Expr& node) {
    return node->op == Op::Load ? facts.is_written(node->array) : assigned.contains(node->var);
  };
  std::vector<std::pair<const void*, Polynomial>> families;
  for (Site& site : all) {
    const Polynomial subscript = facts.polynomial(site.index);
    site.offset = subscript.constant_term();
    site.base = subscript - site.offset;
    site.indirect = any_atom_node(site.base, is_global_load);
    if (any_atom_node(site.base, changes)) continue;
    const std::pair key(storage_of(site.array), site.base * element_bytes(site));
    site.family = int(std::ranges::find(families, key) - families.begin());
    if (site.family == int(families.size())) families.push_back(key);
  }
}

Overlap Sites::worst(const Site& site, const std::function<bool(const Site&)>& counts) const {
  Overlap result = Overlap::None;
  for (const Site& other : all) {
    if (&other == &site || !counts(other)) continue;
    result = std::max({result, overlap(site, other), site.indirect ? Overlap::IfAliased : Overlap::None});
  }
  return result;
}

Overlap Sites::hoisting(const Site& read, std::size_t stmt) const {
  // A loop may repeat, so all of a statement's stores count against a nested read.
  const std::size_t end = read.stmt + (read.nested ? 1 : 0);
  return worst(read, [&](const Site& other) { return other.writes && other.stmt >= stmt && other.stmt < end; });
}

Overlap Sites::sinking(const Site& store, std::size_t stmt) const {
  return worst(store, [&](const Site& other) { return other.stmt > store.stmt && other.stmt <= stmt; });
}

}  // namespace loft::schedule
