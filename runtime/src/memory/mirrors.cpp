#include "memory/mirrors.hpp"

#include <algorithm>
#include <set>

#include "memory/pieces.hpp"

namespace loft::memory {
namespace {

/// Kernels may use accesses of this size where the host's addresses are so aligned.
constexpr std::int64_t vector_bytes = 16;
/// Memory transactions are quickest from this alignment.
constexpr std::int64_t line_bytes = 256;

Range hull(Range a, Range b) { return {std::min(a.begin, b.begin), std::max(a.end, b.end)}; }

/// A range that has outgrown an old one will probably go on growing, as a history of time steps does.
Range with_headroom(Range range, Range old) {
  if (old.size() < range.size() / 2) return range;
  return {range.begin - (range.begin < old.begin ? range.size() / 2 : 0),
          range.end + (range.end > old.end ? range.size() / 2 : 0)};
}

void move_contents(device::Queue& queue, Mirror& to, const Mirror& from) {
  copy_bytes(queue, to.origin(), from.origin(), from.valid.hull());
  copy_bytes(queue, to.snapshot_origin(), from.snapshot_origin(), from.doubtful.hull());
  to.valid |= from.valid;
  to.dirty |= from.dirty;
  to.doubtful |= from.doubtful;
}

}  // namespace

void Mirror::forget(const ByteSet& bytes) {
  valid -= bytes;
  dirty -= bytes;
  doubtful -= bytes;
}

void copy_bytes(device::Queue& queue, device::Pointer to, device::Pointer from, const ByteSet& bytes) {
  for (const auto [begin, width, rows, pitch] : bytes.rectangles())
    queue.copy(to + begin, from + begin, {std::size_t(width), std::size_t(rows), std::size_t(pitch)});
}

std::vector<Mirrors::Group> Mirrors::group(std::span<const Use> uses) {
  std::vector<Group> wanted;
  std::set<const Storage*> shared;
  for (const Use& use : uses) {
    Range range = hull_of(use);
    if (range.empty()) continue;
    for (const Mirror& old : meeting(range)) {
      range = hull(range, old.range);
      if (use.together && old.storage.use_count() > 1) shared.insert(old.storage.get());
    }
    wanted.push_back({range, use.address, use.together});
  }
  // Rows that were together stay so, or loops over different sets of them would keep moving them.
  if (!shared.empty())
    for (const Mirror& old : all())
      if (shared.contains(old.storage.get())) wanted.push_back({old.range, old.range.begin, true});

  std::ranges::sort(wanted, {}, [](const Group& group) { return group.range.begin; });
  std::vector<Group> groups;
  for (const Group& next : wanted) {
    if (groups.empty() || !groups.back().range.meets(next.range)) groups.push_back(next);
    groups.back().range = hull(groups.back().range, next.range);
    groups.back().together |= next.together;
  }
  return groups;
}

bool Mirrors::grow_in_place(const Group& group) {
  const auto old = meeting(group.range);
  if (std::ranges::distance(old) != 1 || !old.front().room.covers(group.range)) return false;
  if (old.front().range == group.range) return true;
  auto node = by_end_.extract(old.front().range.end);
  node.key() = group.range.end;
  node.mapped().range = group.range;
  by_end_.insert(std::move(node));
  return true;
}

void Mirrors::make_anew(std::span<const Group> groups, std::uint64_t now, bool room_to_grow) {
  const auto storage = std::make_shared<Storage>();
  std::vector<Mirror> made;
  std::int64_t size = 0;
  bool needs_snapshot = false;
  for (const Group& group : groups) {
    Range room = group.range;
    for (const Mirror& old : meeting(group.range)) {
      if (room_to_grow) room = with_headroom(group.range, old.range);
      needs_snapshot |= !old.doubtful.empty();
    }
    const Address anchor = pieces::round_down(group.anchor, vector_bytes);
    room = {anchor + pieces::round_down(room.begin - anchor, line_bytes),
            anchor + pieces::round_up(room.end - anchor, line_bytes)};
    made.push_back(
        {.range = group.range, .room = room, .storage = storage, .shift = size - room.begin, .last_use = now});
    size += room.size();
  }
  storage->data = allocate_(size);
  if (needs_snapshot) storage->snapshot = allocate_(storage->data.size());

  for (Mirror& mirror : made)
    for (const Mirror& old : meeting(mirror.range)) move_contents(queue_, mirror, old);
  for (Mirror& mirror : made) {
    while (!meeting(mirror.range).empty()) erase(meeting(mirror.range).front());
    by_end_.emplace(Address(mirror.range.end), std::move(mirror));
  }
}

void Mirrors::place(std::span<const Use> uses, std::uint64_t now, bool room_to_grow) {
  const std::vector<Group> groups = group(uses);
  for (const Group& group : groups)
    for (Mirror& old : meeting(group.range)) old.last_use = now;

  std::vector<Group> together;
  for (const Group& group : groups) {
    if (group.together)
      together.push_back(group);
    else if (!grow_in_place(group))
      make_anew({&group, 1}, now, room_to_grow);
  }
  const bool settled = std::ranges::all_of(together, [&](const Group& group) {
    return grow_in_place(group) && meeting(group.range).front().storage == meeting(together[0].range).front().storage;
  });
  if (!settled) make_anew(together, now, room_to_grow);
}

}  // namespace loft::memory
