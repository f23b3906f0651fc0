#include "launch/footprint/placement.hpp"

namespace loft::launch {
namespace {

using memory::Range;

struct Extent {
  Range range;
  bool writes;
  std::size_t index;
};

/// Calls `visit` with the indices of each two extents that meet and are not both read-only, until it returns false.
template <class Visit>
void for_each_clash(std::vector<Extent>& extents, Visit visit) {
  std::erase_if(extents, [](const Extent& extent) { return extent.range.empty(); });
  std::ranges::sort(extents, {}, [](const Extent& extent) { return extent.range.begin; });
  std::array<std::vector<const Extent*>, 2> open;  // readers, writers
  for (const Extent& extent : extents) {
    for (const bool writers : {true, false}) {
      if (!writers && !extent.writes) continue;
      std::erase_if(open[writers], [&](const Extent* other) { return other->range.end <= extent.range.begin; });
      for (const Extent* other : open[writers]) {
        if (!visit(std::min(other->index, extent.index), std::max(other->index, extent.index))) return;
      }
    }
    open[extent.writes].push_back(&extent);
  }
}

std::vector<Extent> extents_of(const Placement& placement, std::size_t spare = 0) {
  std::vector<Extent> extents;
  extents.reserve(placement.uses.size() + spare);
  for (std::size_t use = 0; use < placement.uses.size(); ++use) {
    extents.push_back({placement.hull_of(use), placement.writes(use), use});
  }
  return extents;
}

const memory::Footprint& no_footprint() {
  static const auto* const none = new memory::Footprint;  // loops may run while statics are being destroyed
  return *none;
}

}  // namespace

Placement::Placement(Evaluator& values, std::shared_ptr<Shape> loop_shape)
    : plan(values.plan), shape(std::move(loop_shape)), addresses(plan.buffers.size()) {
  uses.reserve(addresses.size());
  for (int index = 0; index < int(addresses.size()); ++index) {
    const plan::Buffer& buffer = plan.buffers[index];
    const Reach& reach = (*shape)[index];
    if (buffer.parent < 0 && (buffer.immutable || !reach.pieces.empty()))
      addresses[index] = values.integer(buffer.address);
    uses.push_back({addresses[index], buffer.immutable ? &no_footprint() : &reach.footprint});
  }
  Rows found = find_rows(values, *shape, addresses);
  rows = std::move(found.list);
  for (const Row& row : rows) add_row(row);

  if (const auto buffer = shape->overrun()) refuse("it reaches past the end of " + name_of(*buffer), true);
  if (found.stray) refuse("it may reach past the rows of " + name_of(*found.stray));
  complete_ = !refusal_;
  if (const auto buffer = shape->conflict()) {
    const auto has = [&](bool plan::Access::* kind) {
      return std::ranges::any_of((*shape)[*buffer].pieces, [&](const Piece& piece) { return piece.access->*kind; });
    };
    if (has(&plan::Access::scanned)) refuse("it compacts " + name_of(*buffer) + " in place");
    if (has(&plan::Access::accumulates)) refuse("its updates of " + name_of(*buffer) + " may meet");
    refuse("its iterations meet in " + name_of(*buffer), true);
  }
  std::vector<Extent> extents = extents_of(*this);
  for_each_clash(extents, [&](std::size_t first, std::size_t second) {
    add_alias(first, second);
    return !refusal_;
  });
}

void Placement::add_row(const Row& row) {
  const std::array<Address, 7> key{row.read.begin,          row.read.end,          row.written.begin, row.written.end,
                                   row.maybe_written.begin, row.maybe_written.end, row.may_fault};
  auto found = row_footprints_.find(key);
  if (found == row_footprints_.end()) {
    const auto own = row.may_fault ? std::optional(memory::Range{}) : std::nullopt;
    found = row_footprints_.try_emplace(key, row.read, row.written, row.maybe_written, row.may_fault, own).first;
  }
  uses.push_back({.address = row.address, .footprint = &found->second, .together = true});
}

void Placement::add_alias(std::size_t first, std::size_t second) {
  const Alias alias{buffer_of(first), buffer_of(second), Wide(uses[second].address) - uses[first].address};
  // `Shape` takes rows to be one only where their subscripts are equal.
  const int first_row = int(first) - int(addresses.size()), second_row = int(second) - int(addresses.size());
  const bool can_judge = second_row < 0 || (first_row >= 0 && on_same_path(rows, first_row, second_row));
  const auto is_this = [&](const Alias& other) {
    return other.first == alias.first && other.second == alias.second && other.distance == alias.distance;
  };
  if (can_judge && std::ranges::any_of(aliases_, is_this)) return;
  aliases_.push_back(alias);
  if (can_judge && shape->is_harmless(alias)) return;
  refuse(alias.first == alias.second ? "rows of " + name_of(alias.first) + " overlap"
                                     : name_of(alias.first) + " and " + name_of(alias.second) + " overlap");
}

void Placement::refuse(const std::string& reason, bool users_fault) {
  if (!refusal_) refusal_ = {reason, users_fault};
}

Range Placement::hull_of(std::size_t use) const {
  const Range hull = uses[use].footprint->hull();
  return {uses[use].address + hull.begin, uses[use].address + hull.end};
}

bool Placement::writes(std::size_t use) const {
  return !uses[use].footprint->written().empty() || !uses[use].footprint->maybe_written().empty();
}

bool Placement::is_disjoint() const {
  return std::ranges::none_of(aliases_, [&](const Alias& alias) { return shape->may_meet(alias); });
}

bool Placement::reaches(std::size_t use, const ScalarUse& scalar) const {
  const Range offsets{scalar.range.begin - uses[use].address, scalar.range.end - uses[use].address};
  return std::ranges::any_of((*shape)[buffer_of(use)].pieces, [&](const Piece& piece) {
    return (piece.writes() || scalar.result != nullptr) && may_reach(piece, offsets);
  });
}

Refusal Placement::check_scalars(std::span<const ScalarUse> scalars) const {
  std::vector<Extent> extents = extents_of(*this, scalars.size());
  for (const ScalarUse& scalar : scalars) extents.push_back({scalar.range, scalar.result != nullptr, extents.size()});
  Refusal refusal;
  for_each_clash(extents, [&](std::size_t first, std::size_t second) {
    if (second < uses.size()) return true;
    const ScalarUse& scalar = scalars[second - uses.size()];
    if (first >= uses.size()) {
      const plan::Result* result = scalar.result != nullptr ? scalar.result : scalars[first - uses.size()].result;
      refusal.reason = "it reaches '" + result->name + "' by another name too";
    } else if (reaches(first, scalar)) {
      refusal.reason = scalar.result != nullptr
                           ? "'" + scalar.result->name + "' lies in " + name_of(buffer_of(first))
                           : "a value that it takes to be fixed lies in " + name_of(buffer_of(first));
    }
    return !refusal;
  });
  return refusal;
}

}  // namespace loft::launch
