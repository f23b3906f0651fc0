#include "schedule/cpu/schedule.hpp"

#include <algorithm>
#include <utility>

#include "schedule/collapse.hpp"
#include "schedule/cpu/product.hpp"
#include "schedule/cpu/round_trips.hpp"
#include "schedule/cpu/simd.hpp"
#include "schedule/cpu/time_tiles.hpp"
#include "schedule/cpu/walks.hpp"
#include "schedule/fuse_rows.hpp"
#include "schedule/host.hpp"
#include "schedule/merge.hpp"
#include "schedule/stencil.hpp"
#include "schedule/support.hpp"
#include "schedule/unflatten.hpp"

namespace loft::schedule::cpu {
using namespace ir;
namespace {

/// CPUs work in place, and need no slices.
Domain whole_loop(const Nest& nest) {
  Domain domain = outer_domain(nest);
  domain.axes = {make_axis(nest.loop.counter, nest.loop.begin, nest.loop.end, nest.loop.hints)};
  for (const analysis::Pattern& pattern : domain.patterns) {
    if (pattern.position) pattern.position->type = Scalar::I32;
  }
  return domain;
}

Variant finish(Draft& draft, Block work) { return draft.finish(with_unchanged_results(draft.nest(), std::move(work))); }

/// The user's own loop under a directive, if nothing needs parts.
std::optional<Block> with_directive(Draft& draft, const Domain& domain, bool fast) {
  For loop = domain.nest->loop;
  if (!domain.patterns.empty() || contains<Atomic>(loop.body) || loop.hints.unroll > 0 || is_uneven(domain))
    return std::nullopt;
  loop.begin = parameter(loop.counter->name + "_begin", loop.begin);
  loop.end = parameter(loop.counter->name + "_end", loop.end);
  loop.body = domain.body;
  Draft trial = draft;
  trial.describe("threads along '" + loop.counter->name + "'");
  Block block = fast ? vectorise(trial, domain, loop) : Block{loop};
  For* same_loop = block.size() == 1 ? block[0].as<For>() : nullptr;
  if (!same_loop || same_loop->counter != loop.counter) return std::nullopt;
  same_loop->run = same_loop->run == For::Run::Simd ? For::Run::ThreadsAndSimd : For::Run::Threads;
  draft = std::move(trial);
  return block;
}

Variant vectorised(const Domain& domain, std::vector<Message>& remarks) {
  Draft draft(domain, "simd");
  std::optional<Block> work = with_directive(draft, domain, true);
  if (!work) {
    const Copies copies(draft, domain);
    work = run_in_parts(draft, domain, in_order(&draft, domain), &copies);
  }
  remarks = std::move(draft.remarks);
  return finish(draft, std::move(*work));
}

/// For a loop over vector types, whose iterations fill a register each.
std::optional<Variant> in_own_vectors(Domain domain) {
  constexpr int register_bytes = 16;
  std::optional<Merged> merged = as_whole_vectors(domain.body, register_bytes);
  if (!merged) return std::nullopt;
  domain.body = std::move(merged->block);
  Draft draft(domain, "vectors");
  draft.require(both(merged->condition, disjoint()));  // or Fortran would copy each section
  std::optional<Block> work = with_directive(draft, domain, false);
  if (!work) return std::nullopt;
  draft.describe("whole vectors");
  return finish(draft, std::move(*work));
}

/// Needs nothing but the user's promise.
Variant plain(const Domain& domain) {
  Draft draft(domain, "threads");
  if (std::optional<Block> work = with_directive(draft, domain, false)) return finish(draft, std::move(*work));
  if (domain.is_ordered() || has_ordered_updates(domain)) draft.threads = wide(1);
  return finish(draft, run_in_parts(draft, domain, in_order(nullptr, domain), nullptr));
}

Variant tiled(Draft draft, const Domain& domain, const std::vector<Expr>& sizes) {
  const Copies copies(draft, domain);
  return finish(draft, run_in_parts(draft, domain, in_tiles(draft, domain, sizes), &copies));
}

/// Cuts the innermost axis too, when the user's loop is too short to keep the threads busy.
Variant spread(const Domain& domain) {
  constexpr std::int64_t enough_a_thread = 4, vector = 64;
  Draft draft(domain, "spread");
  const Expr &outer = domain.axes[0].trips, &threads = draft.threads;
  draft.require(both(less(outer, threads * enough_a_thread), less(wide(0), outer % threads)));
  draft.describe("inner loops are shared out too");
  std::vector<Expr> sizes(domain.axes.size(), wide(1));
  sizes.back() = parameter("piece", maximum(ceil_div(domain.axes.back().trips, threads * vector), wide(1)) * vector);
  return tiled(std::move(draft), domain, sizes);
}

/// Scattered stores cost more than scattered loads. Tiles that were asked for keep their order.
Domain with_fastest_last(Domain domain) {
  if (std::ranges::any_of(domain.axes, [](const Axis& axis) { return !axis.hints.tile.empty(); })) return domain;
  const auto fastest = domain.axes.begin() + Survey(domain).fastest_first().front();
  std::rotate(fastest, fastest + 1, domain.axes.end());
  return domain;
}

std::optional<Variant> for_whole_nest(const Domain& domain) {
  const Domain turned = with_fastest_last(domain);
  if (const auto sizes = tile_sizes(turned)) {
    Draft draft(turned, "tiles");
    draft.describe("cache tiles");
    return tiled(std::move(draft), turned, *sizes);
  }
  if (std::optional<Variant> variant = product(domain)) return variant;
  return spread(domain);
}

Variant checking(const Nest& checked) {
  const Domain domain = whole_loop(checked);
  Draft draft(domain, "checking");
  draft.describe(domain.is_ordered() ? "one thread" : "one thread, backwards");
  Variant variant = finish(draft, run_backwards(domain));
  variant.checking = true;
  return variant;
}

bool is_fma(const Expr& node) { return node->op == Op::Math && node->name == "fma"; }

void unfuse(Block& block) {
  rewrite(block, [](const Expr& node) {
    return is_fma(node) ? node->operands[2] + node->operands[0] * node->operands[1] : node;
  });
}

/// A lone running sum waits for each step, and an addition is ready sooner than an `fma`.
void unfuse_chains(Block& block) {
  edit_each_stmt(block, [](Stmt& stmt) {
    auto* loop = stmt.as<For>();
    const bool is_serial = loop && loop->run == For::Run::Serial && !contains<For>(loop->body);
    if (is_serial && assigned_outside(loop->body).size() == 1 && !contains<Store>(loop->body)) unfuse(loop->body);
  });
}

Variant for_target(Variant variant, const Nest& nest, plan::Target target) {
  variant.targets = {target};
  variant.name = (target == plan::Target::C ? "c_" : "f_") + variant.name;
  // If the user wrote no `fma`, all are the schedule's and can be undone. gfortran calls a library for each.
  bool users_own = false;
  for_each_node(nest.loop.body, [&](const Expr& node) { users_own |= is_fma(node); });
  if (!users_own) (target == plan::Target::Fortran ? unfuse : unfuse_chains)(variant.kernels[0].body);
  variant.kernels[0].name = nest.name + "_" + variant.name;
  return variant;
}

}  // namespace

Scheduled schedule(const Nest& nest, const Nest& checked) {
  const Domain outer = whole_loop(nest);
  std::vector<Variant> variants;
  std::vector<Message> obstacles;
  const std::optional<Collapsed> collapsed = collapse(outer);
  const std::optional<Domain> nested = collapsed ? collapsed->domain : unflatten(outer);
  const Domain whole = tidied(nested.value_or(outer), nested.has_value());
  if (const std::optional<Domain> fused = fuse_rows(collapsed ? collapsed->domain : outer)) {
    if (std::optional<Variant> variant = product(tidied(*fused, true))) variants.push_back(std::move(*variant));
  }
  if (std::optional<Variant> variant = nested && variants.empty() ? for_whole_nest(whole) : std::nullopt)
    variants.push_back(std::move(*variant));
  if (std::optional<Variant> variant = in_own_vectors(tidied(outer, false))) variants.push_back(std::move(*variant));
  variants.push_back(vectorised(tidied(outer, true), obstacles));
  if (variants.back().condition) variants.push_back(plain(tidied(outer, false)));
  std::erase_if(variants, [](const Variant& variant) { return variant.condition && is_integer(variant.condition, 0); });

  Scheduled result;
  for (const Variant& variant : variants) {
    const char* when = variant.condition ? ", if the launch allows: " : result.remarks.empty() ? ": " : ", otherwise: ";
    result.remarks.push_back({nest.loop.at, "CPU" + (when + variant.description)});
  }
  if (std::optional<Variant> repeating = time_tiles(whole)) {
    result.remarks.push_back({nest.loop.at, "CPU, " + describe_repeats(*repeating)});
    variants.push_back(std::move(*repeating));
  }
  std::ranges::move(obstacles, std::back_inserter(result.remarks));
  variants.push_back(checking(checked));
  guard_round_trips(variants);
  for (const plan::Target target : {plan::Target::C, plan::Target::Fortran}) {
    for (const Variant& variant : variants) result.variants.push_back(for_target(variant, nest, target));
  }
  return result;
}

}  // namespace loft::schedule::cpu
