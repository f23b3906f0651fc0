// Fills in what a plan says about memory: its accesses, assertions and separations.
#pragma once

#include <map>
#include <vector>

#include "analysis/plan/slicer.hpp"
#include "analysis/plan/tables.hpp"

namespace loft::analysis {

class AccessList {
 public:
  AccessList(const ir::Nest& nest, Flow& flow, plan::Plan& plan, PlanTables& tables);

  void add_accesses_and_checks();
  /// Adds the separation that an `Op::Separate` with these `bits` asks about, and returns its number.
  int add_separation(std::uint64_t bits);

 private:
  /// An access, under guards that may be weaker than its own.
  struct Site {
    const Effect* effect = nullptr;
    std::vector<ir::Expr> guards;
  };

  std::vector<Site> distinct_sites() const;
  std::vector<int> add(const Site& site);
  std::vector<const Effect*> rows_of(const Effect& effect) const;
  ir::Expr guard_of(const Site& site);
  ir::Expr byte_offset(const Effect& effect);
  std::vector<plan::Id> counters_around(const FlowLoop* loop);

  Flow& flow_;
  plan::Plan& plan_;
  PlanTables& tables_;
  Slicer slicer_;
  std::vector<const Effect*> updates_;
  NodeSet scanned_;
  std::unordered_map<const Effect*, std::vector<int>> numbers_;
  std::map<std::uint64_t, int> separations_;
};

}  // namespace loft::analysis
