#include "launch/footprint/rows.hpp"

#include <unordered_map>

namespace loft::launch {
namespace {

using memory::Range;

Range hull(Range a, Range b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// What one access does to one row.
struct Span {
  Range range;
  bool certain = false;  // all of it is reached
};

Span span_of(const System& system, const Piece& piece) {
  const auto [bytes, certain] = cover(system, piece.offset, piece.access->size, !piece.writes());
  const Range range = bytes.hull();
  return {range, certain && bytes.size() == range.size()};
}

/// Whether the access does the same to each of its rows, and each slot in its range is reached if any is.
bool is_uniform(const Piece& piece) {
  std::vector<int> subscripts;
  for (const Form& slot : piece.slots) {
    if (slot.terms().size() > 1) return false;
    for (const Term& term : slot.terms()) subscripts.push_back(term.variable);
  }
  return std::ranges::all_of(subscripts, [&](int variable) {
    const auto uses = [&](const Constraint& constraint) { return constraint.form.coefficient(variable) != 0; };
    return std::ranges::count(subscripts, variable) == 1 && piece.offset.coefficient(variable) == 0 &&
           std::ranges::none_of(piece.region.system.constraints, uses);
  });
}

class Finder {
 public:
  Finder(Evaluator& values, const Shape& shape)
      : values_(values), shape_(shape), by_pointer_(values.plan.buffers.size()) {}

  Rows find(const std::vector<Address>& addresses) {
    const std::vector<plan::Buffer>& buffers = values_.plan.buffers;
    for (int buffer = 0; buffer < int(buffers.size()); ++buffer) {
      if (buffers[buffer].parent < 0) continue;
      chain_.clear();
      int top = buffer;
      for (; buffers[top].parent >= 0; top = buffers[top].parent) chain_.insert(chain_.begin(), top);
      for (const Piece& piece : shape_[buffer].pieces) {
        piece_ = &piece;
        uniform_ = is_uniform(piece) ? std::optional(span_of(piece.region.system, piece)) : std::nullopt;
        const bool is_safe = buffers[top].size != plan::none || !shape_[top].footprint.may_fault();
        descend(piece.region.system, 0, {-1, addresses[top], shape_[top].footprint.hull(), !is_safe});
      }
    }
    return std::move(rows_);
  }

 private:
  /// Memory that holds pointers to rows.
  struct Holder {
    int row;
    Address address;
    Range usable;
    bool doubtful;
  };

  void descend(const System& system, std::size_t level, const Holder& holder) {
    constexpr Wide most_rows = 1 << 26;
    const Form& slot = piece_->slots[level];
    const std::int64_t step = slot.is_constant() ? std::int64_t(sizeof(void*)) : slot.divisor();
    const Interval slots = system.range(slot) & Interval{holder.usable.begin, holder.usable.end - Wide(sizeof(void*))};
    const Interval steps = (slots + -slot.constant).divided(step);
    if (step < std::int64_t(sizeof(void*)) || steps.count() > most_rows) rows_.stray = chain_[level];
    for (Wide k = steps.low; k <= steps.high && !rows_.stray; ++k) {
      const auto at = std::int64_t(slot.constant + k * step);
      if (uniform_) {
        enter(system, level, row_at(chain_[level], holder, at, step));
        continue;
      }
      System fixed = system;
      fixed.require(slot, Interval::point(at));
      fixed.settle();
      if (!fixed.empty) enter(fixed, level, row_at(chain_[level], holder, at, step));
    }
  }

  void enter(const System& system, std::size_t level, int index) {
    const Row& row = rows_.list[index];
    if (row.address == 0) return;
    if (level + 1 == chain_.size()) return add(rows_.list[index], uniform_ ? *uniform_ : span_of(system, *piece_));
    const Range usable =
        row.size ? Range{0, *row.size} : Range{Address(address_space.low), Address(address_space.high)};
    descend(system, level + 1, {index, row.address, usable, !row.size});
  }

  int row_at(int buffer, const Holder& holder, std::int64_t slot, std::int64_t step) {
    // Two holders may be one array, and each needs its own rows.
    const auto [known, is_new] = by_pointer_[buffer][holder.row].try_emplace(slot, int(rows_.list.size()));
    if (!is_new) return known->second;
    const auto read = [&](std::int64_t offset) {
      return Address(values_.inputs.read(
          {.address = holder.address + offset, .size = sizeof(void*), .doubtful = holder.doubtful}));
    };
    Row row{.buffer = buffer, .parent = holder.row, .slot = slot, .index = slot / step, .address = read(slot)};
    const int row_end = values_.plan.buffers[buffer].row_end;
    if (row_end >= 0) row.size = read(slot + row_end) - row.address;
    rows_.list.push_back(row);
    return known->second;
  }

  void add(Row& row, Span span) {
    if (row.size && !Range{0, *row.size}.covers(span.range)) {
      if (span.certain) rows_.stray = row.buffer;
      span = {{std::max<Address>(span.range.begin, 0), std::min(span.range.end, *row.size)}, false};
    }
    if (span.range.empty()) return;
    // One hull over several accesses may bridge a gap that none of them reaches.
    const Range before = hull(row.read, hull(row.written, row.maybe_written));
    constexpr Address page = 4096;
    const bool leaves_gap = !before.empty() && !before.meets({span.range.begin - page, span.range.end + page});
    row.may_fault |= !row.size && (!span.certain || leaves_gap);
    if (piece_->access->mode != plan::Mode::Write) row.read = hull(row.read, span.range);
    if (!piece_->writes()) return;
    const bool joins = row.written.empty() || row.written.meets(span.range);
    Range& changed =
        span.certain && joins && piece_->access->mode == plan::Mode::Write ? row.written : row.maybe_written;
    changed = hull(changed, span.range);
  }

  Evaluator& values_;
  const Shape& shape_;
  Rows rows_;
  std::vector<std::unordered_map<int, std::unordered_map<std::int64_t, int>>> by_pointer_;  // by buffer, holder, slot
  std::vector<int> chain_;  // the buffers on the way to the current one, outermost first
  const Piece* piece_ = nullptr;
  std::optional<Span> uniform_;
};

}  // namespace

Rows find_rows(Evaluator& values, const Shape& shape, const std::vector<Address>& addresses) {
  const auto has_parent = [](const plan::Buffer& buffer) { return buffer.parent >= 0; };
  return std::ranges::any_of(values.plan.buffers, has_parent) ? Finder(values, shape).find(addresses) : Rows{};
}

bool on_same_path(const std::vector<Row>& rows, int first, int second) {
  if (first < 0 || second < 0) return first == second;
  return rows[first].slot == rows[second].slot && on_same_path(rows, rows[first].parent, rows[second].parent);
}

}  // namespace loft::launch
