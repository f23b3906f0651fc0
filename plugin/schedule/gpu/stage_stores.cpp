#include "schedule/gpu/stage_stores.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "schedule/sites.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

constexpr int most_bytes = 128;    // a thread, in all arrays
constexpr int most_elements = 64;  // a thread, in one array

/// The stores that one thread makes to an array, within `stride` elements from `first`.
struct Record {
  std::vector<const Site*> stores;
  std::int64_t first = 0, stride = 0;
  std::uint64_t written = 0;  // a bit for each element
  int lanes = 1;              // of the narrowest store, up to 16 bytes
  Overlap overlap = Overlap::None;

  int element_bytes() const { return plan::size_of(stores[0]->array->element); }
  int bytes() const { return int(stride) * element_bytes(); }
  bool is_full() const { return std::popcount(written) == stride; }
  /// One store a thread, or two that fill a sector, are as good as it gets.
  bool gains() const {
    const bool dense = is_full() && lanes * element_bytes() == std::min(bytes(), 16) && bytes() <= 32;
    return !dense && std::popcount(written) > lanes;
  }
};

std::optional<Record> record_of(const Sites& sites, const Site& anchor, std::int64_t stride) {
  Record record{.first = anchor.offset, .stride = stride};
  const int widest = 16 / plan::size_of(anchor.array->element);
  record.lanes = widest;
  int alignment = 1;
  for (const Site& site : sites.all) {
    if (!site.writes || analysis::storage_of(site.array) != analysis::storage_of(anchor.array)) continue;
    if (!site.certain || !site.is_near(anchor)) return std::nullopt;
    record.stores.push_back(&site);
    record.first = std::min(record.first, site.offset);
    record.lanes = std::min(record.lanes, site.lanes);
    alignment = std::max(alignment, std::min(site.lanes, widest));
    record.overlap = std::max(record.overlap, sites.sinking(site, sites.all.back().stmt));
  }
  record.first = round_down(record.first, alignment);
  for (const Site* site : record.stores) {
    if (site->offset + site->lanes > record.first + stride) return std::nullopt;
    record.written |= ((std::uint64_t(1) << site->lanes) - 1) << (site->offset - record.first);
  }
  if (record.overlap == Overlap::Possible || record.stores[0] != &anchor) return std::nullopt;
  return record;
}

/// `origin` is the subscript of the first thread's record.
Stmt copy_out(const Record& record, const ArrayRef& shared, const Expr& origin, const Expr& threads) {
  const int lanes = record.lanes;
  const auto copy = [&](const Expr& round) {
    Block body;
    const Expr slot = let(body, "slot", (round * threads + thread_index()) * lanes);
    const Expr bit = binary(Op::Shr, literal(Scalar::U64, record.written), cast(Scalar::U64, slot % record.stride));
    append_if(body, record.is_full() ? boolean(true) : cast(Scalar::Bool, bit % 2),
              {Store{record.stores[0]->array, origin + slot, load(shared, slot, lanes), {}}});
    return body;
  };
  return count_up("round", number(0), number(record.stride / lanes), number(1), copy);
}

}  // namespace

StagedStores stage_stores(Block& body, const Var& counter, const Expr& first, int batch, const Expr& threads,
                          std::vector<ArrayRef>& shared) {
  const Sites sites(body);
  const analysis::Facts facts(Axis{counter, first, wide(batch)}.loop(body));
  StagedStores staged{.condition = boolean(true)};
  int room = most_bytes;
  for (const Site& site : sites.all) {
    const std::int64_t stride = site.writes ? facts.literal_stride(site.index, counter).value_or(0) * batch : 0;
    const Expr index = facts.expand(site.index);
    if (stride < 2 || stride > most_elements || !depends_only_on(index, {counter})) continue;
    const auto record = record_of(sites, site, stride);
    if (!record || !record->gains() || record->bytes() > room) continue;
    room -= record->bytes();

    const ArrayRef& array =
        shared.emplace_back(shared_array(site.array->name + "_staged", site.array->element, threads * stride));
    for (const Site* member : record->stores) {
      Store& store = *body[member->stmt].as<Store>();
      store.array = array;
      store.index = thread_index() * stride + (member->offset - record->first);
    }
    const Expr origin = as_index(substitute(index, {{counter, first}})) + (record->first - site.offset);
    staged.flush.push_back(copy_out(*record, array, origin, threads));
    if (record->overlap != Overlap::None) staged.condition = disjoint();
  }
  return staged;
}

}  // namespace loft::schedule::gpu
