#include "schedule/cpu/hoist.hpp"

#include <algorithm>
#include <utility>

#include "analysis/accesses.hpp"
#include "analysis/facts.hpp"
#include "ir/simplify.hpp"
#include "schedule/cpu/lanes.hpp"
#include "schedule/host.hpp"
#include "schedule/support.hpp"
#include "schedule/unroll.hpp"

namespace loft::schedule::cpu {
using namespace ir;
using analysis::Access;
namespace {

bool is_row_offset(const Expr& node) { return node->op == Op::Load && node->array->space == Space::RowOffsets; }

/// `wanted` sees each load with its variables expanded.
void hoist_from(For& loop, Block& before, const std::function<bool(const Expr&)>& wanted) {
  const analysis::Facts facts(loop);
  const VarSet inside = declared_in(loop.body);
  const auto is_fixed = [&](const Expr& expr) {
    return !facts.varies(expr, loop.counter) &&
           !any_node(expr, [&](const Expr& node) { return inside.contains(node->var); });
  };
  const Expr runs = literal_trips(loop).value_or(0) > 0 ? boolean(true) : less(loop.begin, loop.end);
  std::vector<std::pair<Expr, Expr>> moved;  // values and their names
  const auto name_of = [&](const Expr& value) {
    const auto found = std::ranges::find_if(moved, [&](const auto& pair) { return same(pair.first, value); });
    return found == moved.end() ? nullptr : found->second;
  };
  Replacements replacements;
  const std::vector<Access> accesses = analysis::accesses_in(loop);
  // A load that is certain to be made serves its twins too, so the certain ones go first.
  for (const bool certain : {true, false}) {
    for (const Access& access : accesses) {
      const bool is_direct = !access.uncertain && access.loops.size() == 1;
      if (!access.load || access.lanes > 1 || certain != (is_direct && access.guards.empty())) continue;
      const Expr load = facts.expand(access.load), zero = integer(load->type.scalar, 0);
      if (load->op != Op::Load || !wanted(load) || !is_fixed(load)) continue;
      Expr name = name_of(select(runs, load, zero)), made = runs;
      for (const Expr& guard : access.guards) made = both(made, facts.expand(guard));
      const Expr value = select(made, load, zero);
      if (!name && is_direct && (certain || is_fixed(made))) {
        if (!name_of(value)) moved.emplace_back(value, let(before, access.array->name + "_here", value));
        name = name_of(value);
      }
      // One node may stand under several guards.
      Expr& replacement = replacements.try_emplace(access.load.get(), name).first->second;
      if (!name || replacement != name) replacement = access.load;
    }
  }
  for (Stmt& stmt : loop.body) replace_nodes(stmt, replacements);
}

/// Visits inner loops first. `visit` may add to what comes before the loop.
void for_each_loop(Block& block, const std::function<void(For&, Block&)>& visit) {
  Block result;
  for (Stmt& stmt : block) {
    for (Block* inner : blocks_of(stmt)) for_each_loop(*inner, visit);
    if (auto* loop = stmt.as<For>(); loop && loop->run != For::Run::Unrolled) visit(*loop, result);
    result.push_back(std::move(stmt));
  }
  block = std::move(result);
}

/// The loads in the subscripts of the loop's accesses.
std::vector<Expr> address_loads(const For& loop) {
  const analysis::Facts facts(loop);
  std::vector<Expr> loads;
  for (const Access& access : analysis::accesses_in(loop)) {
    if (!facts.varies(access.index, loop.counter)) continue;
    for_each_node(facts.expand(access.index), [&](const Expr& node) {
      if ((is_global_load(node) || is_row_offset(node)) && !facts.varies(node, loop.counter)) loads.push_back(node);
    });
  }
  return loads;
}

bool has_rows(const Block& block) {
  bool found = false;
  for_each_node(block, [&](const Expr& node) { found |= is_row_offset(node); });
  return found;
}

}  // namespace

void hoist_loads(Block& block) {
  for_each_loop(block, [](For& loop, Block& before) {
    if (!writes_memory(loop.body)) hoist_from(loop, before, is_global_load);
  });
}

Expr hoist_addresses(Block& block) {
  Expr condition = boolean(true);
  for_each_loop(block, [&](For& loop, Block& before) {
    if (keeps_a_loop(loop.body)) return;
    if (any_node(loop.end, is_global_load)) loop.end = let(before, loop.counter->name + "_end", loop.end);
    if (contains<For>(loop.body) && has_rows(loop.body)) {
      expand_loops(loop.body, [](const For& inner) { return has_rows(inner.body); });
      simplify(loop.body);
    }
    const std::vector<Expr> loads = address_loads(loop);
    const auto is_address = [&](const Expr& load) {
      return std::ranges::any_of(loads, [&](const Expr& one) { return same(one, load); });
    };
    if (loads.empty()) return;
    Block moved;
    hoist_from(loop, moved, is_address);
    if (loads_global(moved) && writes_memory(loop.body)) condition = disjoint();
    append(before, std::move(moved));
  });
  return condition;
}

}  // namespace loft::schedule::cpu
