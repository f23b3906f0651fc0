#include "launch/verify/snapshot.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "memory/probe.hpp"
#include "memory/residency.hpp"

namespace loft::launch {
namespace {

using memory::ByteSet;
using plan::Scalar;

std::byte* host(Address address) { return reinterpret_cast<std::byte*>(address); }

std::uint64_t load(Scalar type, const std::byte* from) {
  std::uint64_t stored = 0;
  std::memcpy(&stored, from, plan::size_of(type));
  return plan::from_storage(type, stored);
}

std::string to_text(Scalar type, std::uint64_t bits) {
  if (!plan::is_float(type)) return plan::is_signed(type) ? std::to_string(std::int64_t(bits)) : std::to_string(bits);
  std::array<char, 32> text{};
  const auto value = std::bit_cast<double>(bits);
  char* const last = text.data() + text.size();
  return {text.data(), (type == Scalar::F64 ? std::to_chars(text.data(), last, value)
                                            : std::to_chars(text.data(), last, float(value)))
                           .ptr};
}

/// The bytes of a use that exist, as addresses.
ByteSet existing(const memory::Use& use, const ByteSet& offsets) {
  const ByteSet bytes = offsets.shifted(use.address);
  return use.footprint->may_fault() && !bytes.empty() ? bytes & memory::readable_part(bytes.hull()) : bytes;
}

struct Element {
  Scalar type = Scalar::U8;
  Address offset = 0;
};

/// The element that the loop loads or stores at an offset in a buffer. A struct's members may differ in type.
Element element_at(const Reach& reach, Address offset, bool stored) {
  for (const Piece& piece : reach.pieces) {
    const int size = piece.access->size;
    if ((stored && !piece.writes()) ||
        !Interval{piece.starts.low, piece.starts.high + size - 1}.covers(Interval::point(offset)))
      continue;
    const Wide distance = offset - piece.offset.constant;
    const std::int64_t step = piece.offset.divisor();
    const Wide within = step == 0 ? distance : distance - floor_divide(distance, step) * step;
    const auto type = Scalar(piece.access->element);
    if (within < size)
      return {type == Scalar::Bool ? Scalar::U8 : type, offset - Address(within % plan::size_of(type))};
  }
  return {Scalar::U8, offset};
}

/// How far floating-point values may be from one another.
class Tolerance {
 public:
  explicit Tolerance(const Launch& launch) : launch_(launch) {
    const plan::Plan& plan = launch.site.plan;
    const bool sums_across = std::ranges::any_of(plan.results, &plan::Result::reassociated) ||
                             std::ranges::count(plan.accesses, plan::Mode::Update, &plan::Access::mode) != 0;
    approximate_ = plan.approximate || sums_across;
    operations_ = sums_across ? launch.work : launch.work / launch.trips;
  }

  bool allows(Scalar type, std::uint64_t expected_bits, std::uint64_t actual_bits) {
    if (!plan::is_float(type)) return expected_bits == actual_bits;
    const auto expected = std::bit_cast<double>(expected_bits), actual = std::bit_cast<double>(actual_bits);
    if (std::isnan(expected) && std::isnan(actual)) return true;
    if (!approximate_ || !std::isfinite(expected) || !std::isfinite(actual)) return false;
    const double epsilon = type == Scalar::F64 ? 0x1p-52 : type == Scalar::F32 ? 0x1p-23 : 0x1p-10;
    constexpr double allowance = 64, widest = 0.25;
    const double relative = std::min(widest, epsilon * (allowance + operations_));
    const double difference = std::abs(expected - actual);
    return difference <= relative * std::max(std::abs(expected), std::abs(actual)) || difference <= relative * scale();
  }

 private:
  /// What cancellation may have swallowed: the largest finite value in the loop's arrays, or 1 if it has none.
  double scale() {
    if (scale_ >= 0) return scale_;
    const Placement& placement = launch_.placement;
    for (std::size_t index = 0; index < placement.uses.size(); ++index) {
      const memory::Use& use = placement.uses[index];
      const Reach& reach = (*placement.shape)[placement.buffer_of(index)];
      const auto is_real = [](const Piece& piece) { return plan::is_float(Scalar(piece.access->element)); };
      if (std::ranges::none_of(reach.pieces, is_real)) continue;
      for (const memory::Rectangle& part :
           existing(use, use.footprint->needed() | use.footprint->written()).rectangles()) {
        for (std::int64_t row = 0; row < part.rows; ++row)
          measure(reach, use.address, part.begin + row * part.pitch, part.width);
      }
    }
    if (scale_ < 0) scale_ = 1;
    return scale_;
  }

  void measure(const Reach& reach, Address base, Address begin, std::int64_t width) {
    for (Address at = begin; at < begin + width;) {
      const Element element = element_at(reach, at - base, false);
      const Address first = base + element.offset;
      at = first + plan::size_of(element.type);
      if (!plan::is_float(element.type) || first < begin || at > begin + width) continue;
      const double size = std::abs(std::bit_cast<double>(load(element.type, host(first))));
      if (std::isfinite(size)) scale_ = std::max(scale_, size);
    }
  }

  const Launch& launch_;
  bool approximate_;
  double operations_;  // that may go into one value
  double scale_ = -1;  // until it is needed
};

std::string subscripts(const std::vector<Row>& rows, const Row* row) {
  if (row == nullptr) return "";
  return subscripts(rows, row->parent < 0 ? nullptr : &rows[row->parent]) + "[" + std::to_string(row->index) + "]";
}

std::string name_of_element(const Placement& placement, std::size_t use, Element element) {
  int buffer = placement.buffer_of(use);
  while (placement.plan.buffers[buffer].parent >= 0) buffer = placement.plan.buffers[buffer].parent;
  return placement.plan.buffers[buffer].name + subscripts(placement.rows, placement.row_of(use)) + "[" +
         std::to_string(element.offset / plan::size_of(element.type)) + "]";
}

}  // namespace

/// `visit` takes the owner, the address, the position in `bytes_` and the length, and returns false to stop.
template <class Visit>
void Snapshot::for_each_run(Visit visit) const {
  std::size_t position = 0;
  for (const auto& [owner, rectangle] : parts_) {
    for (std::int64_t row = 0; row < rectangle.rows; ++row, position += rectangle.width) {
      if (!visit(owner, rectangle.begin + row * rectangle.pitch, position, rectangle.width)) return;
    }
  }
}

Snapshot::Snapshot(const Launch& launch) : launch_(launch) {
  memory::synchronise();
  std::size_t owner = 0, total = 0;
  const auto add = [&](const ByteSet& bytes) {
    for (const memory::Rectangle& rectangle : bytes.rectangles()) parts_.push_back({owner, rectangle});
    total += bytes.size();
    ++owner;
  };
  for (const memory::Use& use : launch.placement.uses) {
    add(existing(use, use.footprint->written() | use.footprint->maybe_written()));
  }
  for (const Assignment& assignment : launch.assignments) add(memory::readable_part(assignment.range));
  bytes_.resize(total);
  for_each_run([&](std::size_t, Address address, std::size_t position, std::int64_t length) {
    std::memcpy(&bytes_[position], host(address), length);
    return true;
  });
}

void Snapshot::restore() const {
  memory::synchronise();
  for_each_run([&](std::size_t owner, Address address, std::size_t position, std::int64_t length) {
    const std::vector<memory::Use>& uses = launch_.placement.uses;
    if (owner < uses.size() && uses[owner].footprint->maybe_written().empty()) {
      std::memcpy(host(address), &bytes_[position], length);
    } else if (std::memcmp(host(address), &bytes_[position], length) != 0) {
      for (std::int64_t k = 0; k < length; ++k) {
        if (*host(address + k) != bytes_[position + k]) *host(address + k) = bytes_[position + k];
      }
    }
    return true;
  });
}

std::optional<Snapshot::Difference> Snapshot::compare(const Snapshot& actual) const {
  if (launch_.site.plan.unordered) return std::nullopt;
  const Placement& placement = launch_.placement;
  Tolerance tolerance(launch_);
  std::optional<Difference> difference;
  for_each_run([&](std::size_t owner, Address address, std::size_t position, std::int64_t length) {
    const std::byte *ours = &bytes_[position], *theirs = &actual.bytes_[position];
    if (std::memcmp(ours, theirs, length) == 0) return true;
    const bool is_array = owner < placement.uses.size();
    const plan::Result* result =
        is_array ? nullptr : &placement.plan.results[launch_.assignments[owner - placement.uses.size()].result];
    const Address run_offset = is_array ? address - placement.uses[owner].address : 0;
    for (std::int64_t at = 0; at < length; ++at) {
      if (ours[at] == theirs[at]) continue;
      Element element = is_array ? element_at((*placement.shape)[placement.buffer_of(owner)], run_offset + at, true)
                                 : Element{result->type, 0};
      if (element.offset < run_offset || element.offset + plan::size_of(element.type) > run_offset + length)
        element = {Scalar::U8, run_offset + at};
      const std::int64_t first = element.offset - run_offset;
      const std::uint64_t expected = load(element.type, ours + first), found = load(element.type, theirs + first);
      at = first + plan::size_of(element.type) - 1;
      if (tolerance.allows(element.type, expected, found)) continue;
      difference = {is_array ? name_of_element(placement, owner, element) : result->name,
                    to_text(element.type, expected), to_text(element.type, found)};
      return false;
    }
    return true;
  });
  return difference;
}

}  // namespace loft::launch
