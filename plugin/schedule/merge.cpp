#include "schedule/merge.hpp"

#include <algorithm>
#include <utility>

#include "ir/simplify.hpp"
#include "schedule/forward.hpp"
#include "schedule/lanes.hpp"
#include "schedule/sites.hpp"
#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
using analysis::Polynomial;
namespace {

constexpr int most_lanes = 16;
constexpr std::size_t most_sites = 256;  // of one block; the search is cubic in this

/// The sites that one vector access replaces.
struct Window {
  std::int64_t first = 0;  // the offset of lane 0
  int lanes = 0;
  std::vector<const Site*> members;

  bool covers(std::int64_t offset) const {
    return std::ranges::any_of(members, [&](const Site* site) { return site->certain && site->offset == offset; });
  }
  bool is_full() const {
    for (int k = 0; k < lanes; ++k) {
      if (!covers(first + k)) return false;
    }
    return true;
  }
};

class Merger {
 public:
  explicit Merger(Multiple multiple) : multiple_(std::move(multiple)) {}

  void run(Block& block) {
    if (const std::size_t count = Sites(block).all.size(); count > 1 && count <= most_sites) {
      forward_stores(block);
      merge_loads(block);
      merge_stores(block);
    }
    for (Stmt& stmt : block) {
      for (Block* inner : blocks_of(stmt)) run(*inner);
    }
  }

  Expr condition() const {
    Expr all = boolean(true);
    for (const Expr& part : conditions_) all = both(all, part);
    return all;
  }
  int vectors() const { return vectors_; }

 private:
  void merge_loads(Block& block) {
    const Sites sites(block);
    std::vector<Block> before(block.size());
    std::vector<Replacements> replacements(block.size());
    taken_.clear();
    for (const Site& site : sites.all) {
      const auto window = site.load ? claim_window(sites, site) : std::nullopt;
      if (!window) continue;
      const Expr index = replace_nodes(site.index, replacements[site.stmt]) + (window->first - site.offset);
      const Expr value = hold(before[site.stmt], load(site.array, index, window->lanes, site.load->at),
                              site.array->name + (window->lanes > 1 ? "_lanes" : "_at"));
      for (const Site* member : window->members) {
        replacements[member->stmt][member->load.get()] =
            window->lanes > 1 ? lane(value, int(member->offset - window->first)) : value;
      }
    }
    Block result;
    for (std::size_t k = 0; k < block.size(); ++k) {
      append(result, std::move(before[k]));
      replace_nodes(block[k], replacements[k]);
      result.push_back(std::move(block[k]));
    }
    block = std::move(result);
  }

  void merge_stores(Block& block) {
    const Sites sites(block);
    taken_.clear();
    for (auto site = sites.all.rbegin(); site != sites.all.rend(); ++site) {
      const auto window = site->writes ? claim_window(sites, *site) : std::nullopt;
      if (!window) continue;
      const Location at = block[site->stmt].as<Store>()->at;
      std::vector<Expr> lanes(window->lanes);
      for (const Site* member : window->members) {
        const Expr value = block[member->stmt].as<Store>()->value;
        const Var held = temporary(value->type);
        block[member->stmt] = Declare{held, value};
        lanes[member->offset - window->first] = ref(held);
      }
      // The stores that remain to be merged lie before this one, so their positions stay valid.
      block.insert(block.begin() + site->stmt + 1,
                   Store{site->array, site->index + (window->first - site->offset), pack(lanes), at});
    }
  }

  /// Takes the widest window around `anchor` that can be accessed where `anchor` is. A window of one lane saves
  /// a repeated load.
  std::optional<Window> claim_window(const Sites& sites, const Site& anchor) {
    if (!anchor.certain || !is_free(anchor) || !anchor.is_near(anchor)) return std::nullopt;
    for (int lanes = most_lanes; lanes > 1; lanes /= 2) {
      const Expr aligned = alignment(anchor, lanes);
      if (is_integer(aligned, 0)) continue;
      for (const Overlap tolerated : {Overlap::None, Overlap::IfAliased}) {
        const Window window = gather(sites, anchor, lanes, tolerated);
        if (!window.is_full()) continue;
        require(aligned);
        if (tolerated != Overlap::None) require(operation(Op::Disjoint, Scalar::Bool));
        ++vectors_;
        return take(window);
      }
    }
    const Window single = gather(sites, anchor, 1, Overlap::None);
    if (anchor.load && single.members.size() > 1) return take(single);
    return std::nullopt;
  }

  Window gather(const Sites& sites, const Site& anchor, int lanes, Overlap tolerated) const {
    Window window{round_down(anchor.offset, lanes), lanes, {&anchor}};
    for (const Site& site : sites.all) {
      const bool inside = site.offset >= window.first && site.offset < window.first + lanes;
      if (&site == &anchor || !inside || !site.is_near(anchor) || site.writes != anchor.writes || !is_free(site)) {
        continue;
      }
      const bool joins = anchor.load
                             ? site.stmt >= anchor.stmt && sites.hoisting(site, anchor.stmt) <= tolerated
                             : site.certain && site.stmt < anchor.stmt && sites.sinking(site, anchor.stmt) <= tolerated;
      if (joins) window.members.push_back(&site);
    }
    return window;
  }

  /// The host condition under which the site's base is aligned for a vector.
  Expr alignment(const Site& site, int lanes) const {
    const BufferRef& buffer = site.array->buffer;
    const int size = plan::size_of(site.array->element);
    const int bytes = std::min(lanes * size, 16);
    if (!buffer->address || buffer->parent || site.array->element == Scalar::Bool) return boolean(false);
    Polynomial fixed;
    for (const Polynomial::Term& term : site.base.terms()) {
      if (known_factor(term) * size % bytes == 0) continue;
      if (!std::ranges::all_of(term.atoms, is_host)) return boolean(false);
      fixed = fixed + Polynomial(term);
    }
    const Expr address = as_wide(buffer->address) + fixed.to_expr(Scalar::I64) * size;
    return equals(binary(Op::BitAnd, address, wide(bytes - 1)), wide(0));
  }

  std::int64_t known_factor(const Polynomial::Term& term) const {
    std::int64_t factor = term.coefficient % 16;
    for (Expr atom : term.atoms) {
      while (atom->op == Op::Cast && plan::is_integer(atom->operands[0]->type.scalar)) atom = atom->operands[0];
      if (atom->op == Op::Variable && atom->var == multiple_.var) factor = factor * multiple_.factor % 16;
    }
    return factor;
  }

  bool is_free(const Site& site) const { return site.lanes == 1 && !taken_.contains(&site); }

  Window take(const Window& window) {
    taken_.insert(window.members.begin(), window.members.end());
    return window;
  }

  void require(const Expr& condition) {
    const auto known = [&](const Expr& other) { return same(other, condition); };
    if (std::ranges::none_of(conditions_, known)) conditions_.push_back(condition);
  }

  Multiple multiple_;
  std::unordered_set<const Site*> taken_;
  std::vector<Expr> conditions_;
  int vectors_ = 0;
};

}  // namespace

Merged merge_accesses(Block block, const Multiple& multiple) {
  Merger merger(multiple);
  merger.run(block);
  if (merger.vectors() > 0) combine_lanes(block);
  return {std::move(block), merger.condition(), merger.vectors()};
}

std::optional<Merged> as_whole_vectors(const Block& block, int least_bytes) {
  if (contains<For>(block) || contains<While>(block) || contains<If>(block) || contains<Atomic>(block)) return {};
  Merged merged = merge_accesses(clone(block));
  if (merged.vectors == 0) return {};
  simplify(merged.block);
  const auto is_narrow = [&](Type type) {
    return type.lanes == 1 || type.lanes * plan::size_of(type.scalar) < least_bytes;
  };
  bool whole = contains<Store>(merged.block) && !contains<Assign>(merged.block);
  for_each_stmt(merged.block,
                [&](const Stmt& stmt) { whole &= !stmt.as<Store>() || !is_narrow(stmt.as<Store>()->value->type); });
  for_each_node(merged.block, [&](const Expr& node) {
    whole &= node->op != Op::Lane && (node->op != Op::Load || !is_narrow(node->type));
  });
  if (!whole) return {};
  return merged;
}

}  // namespace loft::schedule
