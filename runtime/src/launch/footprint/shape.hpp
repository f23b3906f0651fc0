// What a loop does for given sizes, wherever its buffers lie: the bytes that it reaches in each, and which of its
// iterations meet within one buffer.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "launch/footprint/piece.hpp"
#include "memory/workspace.hpp"

namespace loft::launch {

/// What the loop does to one buffer.
struct Reach {
  std::vector<Piece> pieces;
  memory::Footprint footprint;  // empty for rows
  bool writes = false;
};

/// Two buffers that may share bytes, of which the loop writes some. They may be one buffer.
struct Alias {
  int first, second;
  Wide distance;  // from the first's address to the second's
};

class Shape {
 public:
  /// `slice` limits the parallel loop's counter.
  explicit Shape(Evaluator& values, Interval slice = {});

  /// Takes over those that are equal, which the memory layer then knows to be in place.
  void inherit_footprints(const Shape& earlier);
  bool fits(Evaluator& values) const { return premises_.hold(values); }
  const Reach& operator[](int buffer) const { return reaches_[buffer]; }

  /// A buffer that the loop surely leaves.
  std::optional<int> overrun() const { return overrun_; }
  /// A buffer in which iterations of the parallel loop are shown to meet, or in which a compaction may.
  std::optional<int> conflict() const { return conflict_; }

  bool is_narrow(Evaluator& values);
  bool never_fails(Evaluator& values);
  /// Whether a separation holds within each buffer and across these aliases.
  bool is_separate(Evaluator& values, int separation, std::span<const Alias> aliases);
  /// Whether a write through one of the two may meet any access through the other.
  bool may_meet(const Alias& alias) const;
  /// Whether the kernels give the serial answer in spite of the alias.
  bool is_harmless(const Alias& alias) const;

 private:
  void add_piece(Evaluator& values, Lineariser& lineariser, Piece piece);
  void clip(Piece& piece, std::int64_t size);
  void find_footprint(int buffer);
  bool has_conflict(int buffer) const;
  bool counter_is_narrow(Evaluator& values, plan::Id counter);
  bool is_separate(const plan::Separation& separation, const std::vector<bool>& same, const Alias& alias) const;

  const plan::Plan& plan_;
  Premises premises_;
  std::vector<Reach> reaches_;
  std::optional<int> overrun_, conflict_;
  std::optional<bool> narrow_, never_fails_;
  std::vector<std::optional<bool>> separate_;
};

}  // namespace loft::launch
