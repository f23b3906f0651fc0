// A group loads a square tile along the axis that suits the loads, and works on it along the axis that suits the rest.
#include <algorithm>
#include <utility>

#include "schedule/gpu/schedules.hpp"
#include "schedule/gpu/sweep.hpp"
#include "schedule/sites.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

constexpr int most_bytes = 16;  // of a point, in shared memory

struct Crossing {
  std::vector<Site> loads;  // with subscripts that use only the counters
  int bytes = 0;
  bool needs_disjoint = false;
};

/// The loads that run along `along` and cut across `across`.
Crossing crossing_loads(const Domain& domain, const Survey& survey, const Sites& sites, const Var& along,
                        const Var& across) {
  Crossing crossing;
  for (const Site& read : sites.all) {
    Site site = read;
    const Overlap overlap = site.load && site.certain ? sites.hoisting(read, 0) : Overlap::Possible;
    const analysis::Access access{.array = site.array, .index = site.index};
    const int size = plan::size_of(site.array->element);
    site.index = sites.facts.expand(site.index);
    const auto known = [&](const Site& other) { return other.is_at(site); };
    if (overlap == Overlap::Possible || !depends_only_on(site.index, domain.counters()) ||
        survey.distance(access, along).value_or(near_distance) >= near_distance ||
        survey.distance(access, across).value_or(0) <= near_distance || std::ranges::any_of(crossing.loads, known) ||
        crossing.bytes + size > most_bytes) {
      continue;
    }
    crossing.bytes += size;
    crossing.needs_disjoint |= overlap != Overlap::None;
    crossing.loads.push_back(std::move(site));
  }
  return crossing;
}

class Transposer {
 public:
  Transposer(const Domain& domain, std::vector<std::size_t> order, const Crossing& crossing)
      : domain_(domain),
        order_(std::move(order)),
        disjoint_(crossing.needs_disjoint),
        side_(crossing.bytes <= 4 ? 64 : 32),
        draft_(domain, "transpose", threads_with_room(8 * side_, bytes_of(domain.patterns))) {
    for (const std::size_t axis : {order_[0], order_[1]}) draft_.require(at_most(wide(16), domain.axes[axis].trips));
    if (disjoint_) draft_.require(disjoint());
    for (const Site& site : crossing.loads) {
      tiles_.emplace_back(site,
                          draft_.shared(site.array->name + "_tile", site.array->element, number(side_ * (side_ + 1))));
    }
  }

  Variant run() {
    Sweep sweep(draft_, domain_, false, false);
    const auto extent = [this](std::size_t axis) { return number(axis == order_[0] || axis == order_[1] ? side_ : 1); };
    const std::vector<Digit> digits = digits_of(domain_, order_, extent);
    sweep.by_groups(count_items(digits), number(1), [&](const Expr& tile) {
      Block block;
      std::vector<Expr> corner = unravel(domain_, digits, tile);
      for (std::size_t k = 0; k < corner.size(); ++k) {
        corner[k] = let(block, domain_.axes[k].counter->name + "_corner", corner[k]);
      }
      append(block,
             {visit(corner, true, [this](const Expr& slot) { return fill(slot); }), Barrier{},
              visit(corner, false, [&](const Expr& slot) { return from_tiles(sweep.body(), slot); }), Barrier{}});
      return block;
    });
    return draft_.finish(std::to_string(side_) + " x " + std::to_string(side_) + " tiles of '" +
                         domain_.axes[order_[1]].counter->name + "' and '" + domain_.axes[order_[0]].counter->name +
                         "', turned in shared memory");
  }

 private:
  /// Runs `work` at each point of the tile. Neighbouring threads follow the second axis if `turned`.
  Stmt visit(const std::vector<Expr>& corner, bool turned, const Sweep::Work& work) const {
    const auto round = [&](const Expr& done) {
      Block block;
      const Expr cell = done + thread_index();
      const Expr x = let(block, "x", turned ? cell / side_ : cell % side_);
      const Expr y = let(block, "y", turned ? cell % side_ : cell / side_);
      std::vector<Expr> steps = corner;
      Expr inside = boolean(true);
      for (const auto& [axis, shift] : {std::pair(order_[0], x), std::pair(order_[1], y)}) {
        steps[axis] = steps[axis] + shift;
        inside = both(inside, less(steps[axis], as_index(domain_.axes[axis].trips)));
      }
      append_if(block, inside, at_point(domain_, steps, work(x * (side_ + 1) + y)));  // padded, for the memory banks
      return block;
    };
    return count_up("done", number(0), number(side_ * side_), draft_.threads(), round, For::Run::Unrolled);
  }

  Block fill(const Expr& slot) const {
    Block block;
    for (const auto& [site, tile] : tiles_) block.push_back(Store{tile, slot, load(site.array, site.index), {}});
    return block;
  }

  Block from_tiles(Block body, const Expr& slot) const {
    const Sites sites(body);
    const Overlap tolerated = disjoint_ ? Overlap::IfAliased : Overlap::None;
    for (const Site& read : sites.all) {
      if (!read.load || sites.hoisting(read, 0) > tolerated) continue;
      for (const auto& [site, tile] : tiles_) {
        if (read.array != site.array || !same(sites.facts.expand(read.index), site.index)) continue;
        replace_nodes(body[read.stmt], {{read.load.get(), load(tile, slot)}});
      }
    }
    return body;
  }

  const Domain& domain_;
  std::vector<std::size_t> order_;  // the axis of the work, that of the loads, then the others
  bool disjoint_;
  int side_;
  Draft draft_;
  std::vector<std::pair<Site, ArrayRef>> tiles_;
};

}  // namespace

std::optional<Variant> transpose(const Domain& domain) {
  const auto asks = [](const Axis& axis) { return !axis.hints.tile.empty(); };
  if (domain.axes.size() < 2 || has_long_loop(domain.body) || std::ranges::any_of(domain.axes, asks))
    return std::nullopt;
  const Survey survey(domain);
  const Sites sites(domain.body);
  std::vector<std::size_t> order = survey.fastest_first();
  for (auto other = order.begin() + 1; other != order.end(); ++other) {
    const Crossing crossing =
        crossing_loads(domain, survey, sites, domain.axes[*other].counter, domain.axes[order[0]].counter);
    if (crossing.loads.empty()) continue;
    std::rotate(order.begin() + 1, other, other + 1);
    return Transposer(domain, order, crossing).run();
  }
  return std::nullopt;
}

}  // namespace loft::schedule::gpu
