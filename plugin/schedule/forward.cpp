#include "schedule/forward.hpp"

#include <algorithm>
#include <utility>

#include "schedule/sites.hpp"
#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
namespace {

/// The store whose value this read gets, or null.
const Site* source_of(const Sites& sites, const Site& read) {
  const auto found = std::ranges::find_if(sites.all, [&](const Site& store) {
    return store.writes && store.certain && store.stmt < read.stmt && store.is_at(read) &&
           sites.hoisting(read, store.stmt + 1) == Overlap::None;
  });
  return found == sites.all.end() ? nullptr : &*found;
}

void forward_loads(Block& block) {
  const Sites sites(block);
  std::vector<Var> stored(block.size());
  std::vector<Replacements> replacements(block.size());
  for (const Site& read : sites.all) {
    const Site* source = read.load ? source_of(sites, read) : nullptr;
    if (!source) continue;
    Var& value = stored[source->stmt];
    if (!value) value = temporary(read.load->type, read.array->name + "_new");
    replacements[read.stmt][read.load.get()] = ref(value);
  }
  Block result;
  for (std::size_t k = 0; k < block.size(); ++k) {
    replace_nodes(block[k], replacements[k]);
    if (stored[k]) result.push_back(Declare{stored[k], std::exchange(block[k].as<Store>()->value, ref(stored[k]))});
    result.push_back(std::move(block[k]));
  }
  block = std::move(result);
}

bool is_overwritten(const Sites& sites, const Site& store) {
  return std::ranges::any_of(sites.all, [&](const Site& later) {
    const auto read_between = [&](const Site& other) {
      return (other.load || other.atomic) && other.stmt > store.stmt && other.stmt <= later.stmt;
    };
    return later.writes && later.certain && later.stmt > store.stmt && later.is_at(store) &&
           sites.worst(store, read_between) == Overlap::None;
  });
}

void drop_dead_stores(Block& block) {
  const Sites sites(block);
  for (auto site = sites.all.rbegin(); site != sites.all.rend(); ++site) {
    if (site->writes && site->certain && is_overwritten(sites, *site)) block.erase(block.begin() + site->stmt);
  }
}

}  // namespace

void forward_stores(Block& block) {
  if (!writes_memory(block)) return;
  forward_loads(block);
  drop_dead_stores(block);
}

void sink_stores(Block& block) {
  if (breaks(block)) return;
  const Sites sites(block);
  Block last;
  for (const Site& site : sites.all) {
    Store* store = site.writes && site.family >= 0 ? block[site.stmt].as<Store>() : nullptr;
    if (!store || sites.sinking(site, block.size()) == Overlap::Possible) continue;
    const Var value = temporary(store->value->type, store->array->name + "_new");
    last.emplace_back(Store{store->array, store->index, ref(value), store->at});
    block[site.stmt] = Declare{value, Expr(store->value)};
  }
  append(block, std::move(last));
}

}  // namespace loft::schedule
