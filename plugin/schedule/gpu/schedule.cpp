#include "schedule/gpu/schedule.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "schedule/collapse.hpp"
#include "schedule/fuse_rows.hpp"
#include "schedule/gpu/draft.hpp"
#include "schedule/gpu/flatten.hpp"
#include "schedule/gpu/gather_updates.hpp"
#include "schedule/gpu/remarks.hpp"
#include "schedule/gpu/schedules.hpp"
#include "schedule/promote.hpp"
#include "schedule/support.hpp"
#include "schedule/unflatten.hpp"

namespace loft::schedule::gpu {
using namespace ir;
namespace {

std::optional<Variant> split_product(const Domain& domain) { return split(domain, product, 1 << 14); }
std::optional<Variant> split_teams(const Domain& domain) { return split(domain, teams, 64); }

/// The schedules that suit only some domains, best first. `grid` follows them.
constexpr std::array special_schedules{split_product, matrix_product, product, transpose, split_teams, teams};

/// Collects variants until one has no condition.
class Offers {
 public:
  void add(std::optional<Variant> variant) {
    if (!variant || is_complete() || (variant->condition && is_integer(variant->condition, 0))) return;
    // Where a variant is for one target, that for the other follows it.
    complete_ = !variant->condition && variant->targets.back() == plan::Target::OpenCl;
    variants.push_back(std::move(*variant));
  }
  bool is_complete() const { return complete_; }

  std::vector<Variant> variants;

 private:
  bool complete_ = false;
};

Domain promoted(Domain domain) {
  if (promote_elements(domain.body)) domain.condition = both(domain.condition, disjoint());
  return domain;
}

void offer_independent(Offers& offers, const Domain& domain) {
  for (const auto special : special_schedules) offers.add(special(domain));
  offers.add(grid(domain));
}

void offer_scans(Offers& offers, const Domain& domain) {
  offers.add(scan(domain, Passes::One));
  std::optional<Variant> portable = scan(domain, Passes::Two);
  if (portable) portable->targets = {plan::Target::OpenCl};
  offers.add(std::move(portable));
}

void offer_all(Offers& offers, const Domain& outer, const std::optional<Collapsed>& collapsed,
               const std::optional<Domain>& in_rows) {
  if (const auto gathered = collapsed && !outer.is_ordered() ? gather_updates(collapsed->domain) : std::nullopt) {
    offer_independent(offers, *gathered);
  }
  if (auto ordered = ordered_updates(outer)) {
    if (collapsed && !outer.is_ordered()) offers.add(ordered_updates(collapsed->domain));
    return offers.add(std::move(ordered));
  }
  if (outer.is_ordered()) {
    offer_scans(offers, collapsed ? flatten(collapsed->domain) : outer);
    if (collapsed) offers.add(scan(outer, Passes::Two));
    if (!offers.is_complete()) offers.add(serial(outer));
    return;
  }
  if (const auto fused = fuse_rows(collapsed ? collapsed->domain : outer)) {
    for (const auto schedule : {matrix_product, product}) offers.add(schedule(promoted(*fused)));
  }
  if (in_rows) offer_independent(offers, promoted(*in_rows));
  offer_independent(offers, promoted(collapsed ? flatten(collapsed->domain) : outer));
  if (collapsed && collapsed->repeats_loads) offers.add(teams(outer));
  if (!offers.is_complete()) offers.add(plain(outer, false));
}

/// A scan is checked in order, by the schedule that needs the least.
Variant checking_variant(const Nest& checked) {
  Domain outer = outer_domain(checked);
  outer.sliced = false;
  Variant variant = outer.is_ordered() ? serial(outer) : plain(outer, true);
  variant.name = "checking";
  variant.checking = true;
  return variant;
}

/// Until now, kernels have only suffixes for names.
void give_names(std::vector<Variant>& variants, const Nest& nest) {
  std::unordered_map<std::string, int> seen;
  for (Variant& variant : variants) {
    if (const int count = ++seen[variant.name]; count > 1) variant.name += std::to_string(count);
    for (Kernel& kernel : variant.kernels) {
      // Oclgrind charges a kernel for the shared memory of all whose names begin with its own.
      if (kernel.name.empty() && variant.kernels.size() > 1) kernel.name = "_main";
      kernel.name = nest.name + "_" + variant.name + kernel.name;
    }
  }
}

}  // namespace

Scheduled schedule(const Nest& nest, const Nest& checked) {
  const Domain outer = outer_domain(nest);
  const std::optional<Collapsed> collapsed = collapse(outer);
  Offers offers;
  const std::optional<Domain> in_rows = collapsed ? std::nullopt : unflatten(outer);
  offer_all(offers, outer, collapsed, in_rows);
  Scheduled result{std::move(offers.variants), {}};
  result.remarks = make_remarks(promoted(collapsed ? collapsed->domain : outer), result.variants);
  const std::vector<Variant> repeating = time_tiles(collapsed ? collapsed->domain : in_rows.value_or(outer));
  if (!repeating.empty()) result.remarks.push_back(remark_on_repeats(nest, repeating));
  result.variants.insert(result.variants.begin(), repeating.begin(), repeating.end());
  result.variants.push_back(checking_variant(checked));
  give_names(result.variants, nest);
  return result;
}

}  // namespace loft::schedule::gpu
