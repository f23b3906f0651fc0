// Where a loop's buffers and rows lie in one launch, and whether their overlap lets the kernels run.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "launch/footprint/rows.hpp"

namespace loft::launch {

/// Why the original loop must run. It is false if nothing stands in the way.
struct Refusal {
  std::string reason;
  bool users_fault = false;  // an attribute is false, or the loop leaves an array
  explicit operator bool() const { return !reason.empty(); }
};

/// A host scalar that the loop reads through the plan, or assigns.
struct ScalarUse {
  memory::Range range;
  const plan::Result* result = nullptr;  // null for a read
};

class Placement {
 public:
  Placement(Evaluator& values, std::shared_ptr<Shape> loop_shape);
  Placement(const Placement&) = delete;

  /// Judges the buffers.
  const Refusal& refusal() const { return refusal_; }
  /// Judges the scalars, none of which may change under the loop.
  Refusal check_scalars(std::span<const ScalarUse> scalars) const;
  std::span<const Alias> aliases() const { return aliases_; }
  bool is_disjoint() const;
  /// Whether `uses` hold all that the original loop reaches.
  bool is_complete() const { return complete_; }

  const Row* row_of(std::size_t use) const { return use < addresses.size() ? nullptr : &rows[use - addresses.size()]; }
  int buffer_of(std::size_t use) const { return use < addresses.size() ? int(use) : row_of(use)->buffer; }
  memory::Range hull_of(std::size_t use) const;
  bool writes(std::size_t use) const;

  const plan::Plan& plan;
  std::shared_ptr<Shape> shape;
  std::vector<Address> addresses;  // by buffer; zero for rows, and where the loop reaches nothing
  std::vector<Row> rows;
  std::vector<memory::Use> uses;  // one for each buffer, then one for each row

 private:
  void add_row(const Row& row);
  void add_alias(std::size_t first, std::size_t second);
  bool reaches(std::size_t use, const ScalarUse& scalar) const;
  void refuse(const std::string& reason, bool users_fault = false);
  std::string name_of(int buffer) const { return "'" + plan.buffers[buffer].name + "'"; }

  std::map<std::array<Address, 7>, memory::Footprint> row_footprints_;
  std::vector<Alias> aliases_;
  Refusal refusal_;
  bool complete_ = true;
};

}  // namespace loft::launch
