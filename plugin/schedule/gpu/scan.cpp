// A group takes a tile, and each thread a run of consecutive points in it. A thread first computes only what its run
// adds. The group scans those sums, learns what came before the tile, and then each thread runs the user's body from
// the right values. Scans that feed other scans take one such round for each stage.
//
// What came before is found by looking back, in one pass. In two passes, each group takes consecutive tiles, and an
// earlier kernel has left the total of every group.
#include <algorithm>
#include <utility>

#include "schedule/gpu/look_back.hpp"
#include "schedule/gpu/schedules.hpp"
#include "schedule/gpu/stage_items.hpp"
#include "schedule/gpu/sweep.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
using analysis::Pattern;
namespace {

struct Stage {
  Fold fold;
  Block updates;  // one point's changes to this stage and those before
};

class Scanner {
 public:
  explicit Scanner(const Domain& domain)
      : domain_(domain),
        draft_(domain, "scan", threads_with_room(256, 3 * bytes_of(domain.patterns))),
        results_(draft_, domain),
        body_(results_.track(true)),
        staged_(stage_inputs(domain, body_)),
        digits_(digits_of(domain, serial_order(domain))),
        points_(count_items(digits_)) {}

  std::optional<Variant> run(Passes passes) {
    if (!find_stages()) return std::nullopt;
    stage_outputs(domain_, body_, staged_);
    draft_.require(staged_.condition);
    choose_run(passes);
    tiles_ = parameter("tiles", ceil_div(points_, as_wide(width())));
    passes == Passes::One ? add_single_pass() : add_passes();
    Variant variant = draft_.finish("a scan over '" + domain_.axes.back().counter->name + "', in " +
                                    (passes == Passes::One ? "one pass" : "two passes"));
    if (passes == Passes::One) variant.targets = {plan::Target::Cuda};
    return variant;
  }

 private:
  /// Gives the combination of all that precedes the tile, for a stage whose total in the tile is known.
  using Earlier = std::function<State(Block&, std::size_t, const State&)>;

  bool find_stages() {
    std::vector<Var> wanted;
    for (int stage = 0;; ++stage) {
      std::vector<Pattern> patterns = domain_.patterns;
      std::erase_if(patterns, [&](const Pattern& p) { return !(p.scan || p.in_order) || stage_of(p) != stage; });
      if (patterns.empty()) return true;
      Fold fold(std::move(patterns), [this](const Var& var) { return initial_value(*domain_.nest, var); });
      std::ranges::copy(fold.state, std::back_inserter(wanted));
      auto updates = analysis::updates_only(body_, wanted);
      if (!updates) return false;
      if (analysis::reads_after_stores(body_, wanted)) draft_.require(disjoint());
      stages_.push_back({std::move(fold), std::move(*updates)});
    }
  }

  /// A reduction that must keep its order may use any scan, so it follows them all.
  int stage_of(const Pattern& pattern) const {
    int after_scans = 0;
    for (const Pattern& other : domain_.patterns) after_scans = std::max(after_scans, other.scan ? other.stage + 1 : 0);
    return pattern.scan ? pattern.stage : after_scans;
  }

  /// A run of odd length puts the threads of a warp on different banks of shared memory.
  void choose_run(Passes passes) {
    // Bytes of shared memory a thread: OpenCL promises 32 KiB a group, and CUDA 48.
    const int room = (passes == Passes::One ? 184 : 124) - std::min(3 * bytes_of(domain_.patterns), 72);
    const auto fitting = [&](int wanted) { return (std::clamp(room / std::max(staged_.bytes, 1), 1, wanted) - 1) | 1; };
    run_ = macro("LOFT_RUN", tunable("run", {fitting(15), fitting(7), fitting(11), fitting(21)}), fitting(15));
    for (const std::vector<StagedItem>* items : {&staged_.inputs, &staged_.outputs}) {
      for (const StagedItem& item : *items) item.shared->size = width();
    }
  }

  Expr width() const { return draft_.threads() * run_; }

  void add_single_pass() {
    Block work = declare_states();
    const Expr tile = take_tile(work, draft_);
    append(work, run_tile(tile, stages_.size(), [&](Block& block, std::size_t stage, const State& total) {
             return look_back(block, draft_, stages_[stage].fold, tile, tiles_, total);
           }));
    results_.add_kernels(std::move(work), tiles_);
  }

  void add_passes() {
    const Expr each = parameter("tiles_each", ceil_div(tiles_, device_threads() * 2 / as_wide(draft_.threads())));
    const Expr groups = parameter("groups", ceil_div(tiles_, each));
    std::vector<StateArrays> totals;
    for (std::size_t known = 0; known <= stages_.size(); ++known) {
      Block work = declare_states();
      std::vector<std::vector<Var>> carries;
      for (std::size_t k = 0; k <= known && k < stages_.size(); ++k) {
        const Fold& fold = stages_[k].fold;
        carries.push_back(fold.declare(work, "_carry", fold.start));
        if (k == known) break;
        reduce_parts(work, draft_, fold, totals[k], group_index());
        fold.combine(work, carries[k], fold.entering, values_of(fold.state));
      }
      const auto carry_on = [&](Block& block, std::size_t stage, const State& total) {
        const Fold& fold = stages_[stage].fold;
        State before = values_of(fold.declare(block, "_earlier", values_of(carries[stage])));
        fold.combine(block, carries[stage], before, total);
        return before;
      };
      const Expr first = group_index() * as_index(each);
      append(work, at_least_once(count_up("tile", first, minimum(first + as_index(each), as_index(tiles_)), number(1),
                                          [&](const Expr& tile) { return run_tile(tile, known, carry_on); })));
      if (known == stages_.size()) return results_.add_kernels(std::move(work), groups);

      Block store;
      totals.push_back(scratch_state(draft_, stages_[known].fold, "_totals", groups));
      totals.back().store(store, group_index(), values_of(carries[known]));
      append_if(work, equals(thread_index(), number(0)), std::move(store));
      draft_.add_kernel("_sums" + std::to_string(known + 1), std::move(work), groups);
    }
  }

  Block declare_states() const {
    Block block;
    for (const Stage& stage : stages_) append(block, stage.fold.declare_state());
    return block;
  }

  /// Scans the first `known` stages. Then totals the next, or if there is none, runs the body.
  Block run_tile(const Expr& tile, std::size_t known, const Earlier& earlier) {
    Block block, restart, finish;
    const Expr first = let(block, "first", tile * width());
    const Expr count = let(block, "count", minimum(as_index(points_) - first, width()));
    load_inputs(block, first, count);
    Substitution ends;
    for (std::size_t k = 0; k <= known && k < stages_.size(); ++k) {
      const Fold& fold = stages_[k].fold;
      append(block, restart);
      assign(block, fold.state, fold.start);
      block.push_back(over_run(first, count, stages_[k].updates));
      const State total = scan_team(block, draft_, fold, whole_group(draft_));
      const std::vector<Var> own = fold.declare(block, "_start", values_of(fold.state));
      const State before = earlier(block, k, total);
      if (k == known) return block;
      fold.combine(block, own, before, values_of(own));
      assign(restart, fold.state, values_of(own));

      const std::vector<Var> after = fold.declare(block, "_after", before);
      fold.combine(block, after, before, total);
      store_results(finish, *domain_.nest, fold.state, values_of(after));
      for (std::size_t n = 0; n < after.size(); ++n) {
        const auto cursor = staged_.tile_cursors.find(fold.state[n]);
        if (cursor == staged_.tile_cursors.end()) continue;
        block.push_back(Declare{cursor->second->var, before[n]});
        ends[fold.state[n]] = as_index(total[n]);
      }
    }
    append(block, std::move(restart));
    block.push_back(over_run(first, count, body_));
    block.push_back(Barrier{});
    store_outputs(block, first, count, ends);
    append_if(block, both(equals(tile, as_index(tiles_) - 1), equals(thread_index(), number(0))), std::move(finish));
    return block;
  }

  Block at_item(const Expr& item, const Block& body) const {
    return at_point(domain_, unravel(domain_, digits_, item), body);
  }

  Stmt over_run(const Expr& first, const Expr& count, const Block& body) const {
    const Expr begin = thread_index() * run_;
    return count_up("slot", begin, minimum(begin + run_, count), number(1),
                    [&](const Expr& slot) { return clone(at_item(first + slot, body), {{staged_.slot, slot}}); });
  }

  void load_inputs(Block& block, const Expr& first, const Expr& count) {
    if (staged_.inputs.empty()) return;
    for (const StagedItem& item : staged_.inputs) draft_.declare(item.shared);
    block.push_back(count_up("k", number(0), run_, number(1), [&](const Expr& k) {
      Block round, loads;
      const Expr slot = let(round, "slot", k * draft_.threads() + thread_index());
      for (const StagedItem& item : staged_.inputs) {
        loads.push_back(Store{item.shared, slot, load(item.array, item.index), {}});
      }
      // Slots past the end repeat the last point, since a branch would keep the loads from overlapping.
      append(round, at_item(first + minimum(slot, count - 1), loads));
      return round;
    }));
    block.push_back(Barrier{});
  }

  /// `survivors` says how far each cursor moves in the tile.
  void store_outputs(Block& block, const Expr& first, const Expr& count, const Substitution& survivors) {
    for (const StagedItem& item : staged_.outputs) {
      draft_.declare(item.shared);
      const Expr end = item.cursor ? survivors.at(item.cursor) : count;
      block.push_back(count_up("slot", thread_index(), end, draft_.threads(), [&](const Expr& slot) {
        const Block store{Store{item.array, item.index, load(item.shared, slot), {}}};
        if (!item.cursor) return at_item(first + slot, store);
        const Expr cursor = staged_.tile_cursors.at(item.cursor) + cast(item.cursor->type.scalar, slot);
        return clone(store, {{item.cursor, cursor}});
      }));
    }
  }

  const Domain& domain_;
  Draft draft_;
  Results results_;
  Block body_;
  StagedItems staged_;
  std::vector<Digit> digits_;
  Expr points_, tiles_, run_;
  std::vector<Stage> stages_;
};

}  // namespace

std::optional<Variant> scan(const Domain& domain, Passes passes) { return Scanner(domain).run(passes); }

}  // namespace loft::schedule::gpu
