#include "schedule/cpu/parts.hpp"

#include <algorithm>
#include <utility>

#include "schedule/host.hpp"
#include "schedule/state.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::cpu {
using namespace ir;
using analysis::Pattern;
namespace {

constexpr std::int64_t uneven_parts_a_thread = 16;

Fold fold_of(const Domain& domain, const std::function<bool(const Pattern&)>& wanted) {
  std::vector<Pattern> patterns;
  std::ranges::copy_if(domain.patterns, std::back_inserter(patterns), wanted);
  return {std::move(patterns), [&](const Var& var) { return initial_value(*domain.nest, var); }};
}

void declare(Block& block, const Fold& fold, const State& values) {
  for (std::size_t k = 0; k < values.size(); ++k) block.push_back(Declare{fold.state[k], values[k]});
}

/// Parts combine in order, so a position need only say that there was a change.
void note_changes(Block& block, const Fold& fold) {
  for (const Pattern& pattern : fold.patterns) analysis::record_positions(block, pattern, wide(0));
}

/// Keeps the block's variables to itself.
Stmt scoped(const Block& block) { return If{boolean(true), clone(block)}; }

Block run_as_one_part(const Domain& domain, Block work) {
  const Fold fold = fold_of(domain, [](const Pattern&) { return true; });
  Block block;
  declare(block, fold, fold.entering);
  append(block, std::move(work));
  store_results(block, *domain.nest, fold.state, values_of(fold.state));
  return block;
}

class Partition {
 public:
  Partition(Draft& draft, const Domain& domain, const Walk& walk, const Copies* copies)
      : draft_(draft), domain_(domain), walk_(walk), copies_(copies) {}

  Block run() {
    const std::optional<std::vector<Block>> passes = first_passes();
    if (!passes && (!copies_ || copies_->empty())) draft_.threads = wide(1);
    const bool alone = !passes || is_integer(draft_.threads, 1);
    draft_.describe(alone ? "one thread" : "consecutive parts on threads");
    Block block = alone ? on_one_thread() : on_threads(*passes);
    if (copies_) append(block, copies_->merge());
    return block;
  }

 private:
  /// A set of patterns, and each part's values for them.
  struct Stage {
    Fold fold;
    StateArrays parts;
  };

  /// For each stage of the scans, the code that computes it. Nothing if the loop has to run in one piece.
  std::optional<std::vector<Block>> first_passes() {
    std::vector<Block> passes;
    std::vector<Var> wanted;
    for (int stage = 0;; ++stage) {
      const std::vector<Var> state = scans_of(stage).state;
      if (state.empty()) return passes;
      wanted.insert(wanted.end(), state.begin(), state.end());
      std::optional<Block> pass = analysis::updates_only(domain_.body, wanted);
      if (!pass) return std::nullopt;
      if (analysis::reads_after_stores(domain_.body, wanted)) draft_.require(disjoint());
      passes.push_back(std::move(*pass));
    }
  }

  Fold scans_of(int stage) const {
    return fold_of(domain_, [&](const Pattern& pattern) { return pattern.scan && pattern.stage == stage; });
  }

  Block on_one_thread() {
    Block block, work = walk_.run(domain_.body, wide(0), walk_.items);
    if (copies_ && !copies_->empty()) {
      block.push_back(deal_tasks(draft_, "part", draft_.threads,
                                 [this](const Expr&, const Expr& thread) { return copies_->clear(thread); }));
      copies_->redirect(work, wide(0));
    }
    append(block, run_as_one_part(domain_, std::move(work)));
    return block;
  }

  Block on_threads(const std::vector<Block>& passes) {
    count_ = is_uneven(domain_) ? parameter("parts", draft_.threads * uneven_parts_a_thread) : draft_.threads;
    const Expr share = ceil_div(walk_.items, count_);
    const Expr rounded = ceil_div(share, wide(walk_.grain)) * walk_.grain;
    size_ = parameter("part_size", select(less(share, wide(8 * walk_.grain)), share, rounded));
    Block block;
    for (const Block& pass : passes) {
      const Stage stage = make_stage(scans_of(int(scans_.size())));
      block.push_back(run_pass(pass, stage, nullptr));
      block.push_back(combine(stage, true));
      scans_.push_back(stage);
      draft_.describe("a first pass totals each part for the scans");
    }
    const Stage reductions = make_stage(fold_of(domain_, [](const Pattern& pattern) { return !pattern.scan; }));
    block.push_back(run_pass(domain_.body, reductions, copies_));
    if (!reductions.fold.state.empty()) block.push_back(combine(reductions, false));
    return block;
  }

  Stage make_stage(Fold fold) {
    StateArrays parts;
    for (const Var& var : fold.state) {
      parts.arrays.push_back(draft_.scratch(var->name + "_parts", var->type.scalar, count_));
      parts.types.push_back(var->type.scalar);
    }
    return {std::move(fold), std::move(parts)};
  }

  /// Each part continues the scans that are known, and leaves its own totals for `stage`.
  Stmt run_pass(const Block& body, const Stage& stage, const Copies* copies) const {
    const auto run_part = [&](const Expr& part, const Expr& thread) {
      Block block = stage.fold.declare_state();
      for (const Stage& scan : scans_) declare(block, scan.fold, scan.parts.load(part));
      const Expr first = let(block, "first", minimum(part * size_, walk_.items));
      Block work = walk_.run(body, first, let(block, "last", minimum(first + size_, walk_.items)));
      note_changes(work, stage.fold);
      if (copies) copies->redirect(work, thread);
      append(block, std::move(work));
      stage.parts.store(block, part, values_of(stage.fold.state));
      return block;
    };
    const auto clear = [&](const Expr& thread) { return copies ? copies->clear(thread) : Block{}; };
    return scoped({deal_tasks(draft_, "part", count_, run_part, clear)});
  }

  /// With `prefixes`, replaces each part's total by the combination of all that comes before it.
  Stmt combine(const Stage& stage, bool prefixes) const {
    const Fold& fold = stage.fold;
    Block block;
    declare(block, fold, fold.entering);
    block.push_back(count_up("part", wide(0), count_, wide(1), [&](const Expr& part) {
      Block body;
      const std::vector<Var> total = fold.declare(body, "_part", stage.parts.load(part));
      if (prefixes) stage.parts.store(body, part, values_of(fold.state));
      fold.combine(body, fold.state, values_of(fold.state), values_of(total));
      return body;
    }));
    store_results(block, draft_.nest(), fold.state, values_of(fold.state));
    return scoped(block);
  }

  Draft& draft_;
  const Domain& domain_;
  const Walk& walk_;
  const Copies* copies_;
  Expr count_, size_;
  std::vector<Stage> scans_;
};

}  // namespace

bool is_uneven(const Domain& domain) {
  const Survey survey(domain);
  const auto varies = [&](const Expr& expr) {
    return std::ranges::any_of(domain.axes, [&](const Axis& axis) { return survey.facts.varies(expr, axis.counter); });
  };
  bool uneven = contains<While>(domain.body);
  for_each_stmt(domain.body, [&](const Stmt& stmt) {
    if (const auto* branch = stmt.as<If>()) uneven |= has_long_loop(stmt) && varies(branch->condition);
    const auto* loop = stmt.as<For>();
    if (!loop) return;
    const analysis::Polynomial trips = survey.facts.polynomial(loop->end) - survey.facts.polynomial(loop->begin);
    uneven |= breaks(loop->body) || varies(trips.to_expr(Scalar::I64));
  });
  return uneven;
}

Block run_in_parts(Draft& draft, const Domain& domain, const Walk& walk, const Copies* copies) {
  return Partition(draft, domain, walk, copies).run();
}

Block run_backwards(const Domain& domain) {
  const Axis& axis = domain.axes[0];
  if (domain.is_ordered()) return run_as_one_part(domain, {axis.loop(domain.body)});
  const Fold fold = fold_of(domain, [](const Pattern&) { return true; });
  Block block;
  const std::vector<Var> later = fold.declare(block, "_later", fold.start);
  block.push_back(count_up("step", wide(0), axis.trips, wide(1), [&](const Expr& step) {
    Block point = fold.declare_state(), work = domain.body;
    point.push_back(Declare{axis.counter, axis.counter_at(as_index(axis.trips - 1 - step))});
    note_changes(work, fold);
    append(point, std::move(work));
    fold.combine(point, later, values_of(fold.state), values_of(later));
    return point;
  }));
  fold.combine(block, later, fold.entering, values_of(later));
  store_results(block, *domain.nest, fold.state, values_of(later));
  return block;
}

Block with_unchanged_results(const Nest& nest, Block work) {
  const std::vector<Var> unchanged = unassigned_results(nest);
  Block block;
  for (const Var& var : unchanged) block.push_back(Declare{var, initial_value(nest, var)});
  store_results(block, nest, unchanged, values_of(unchanged));
  append(block, std::move(work));
  return block;
}

}  // namespace loft::schedule::cpu
