// The accesses that one block makes to global memory, and which of them may trade places.
//
// Accesses whose addresses differ by a literal, as in `p[7 * i + 2]` and `p[7 * (i + 1)]`, form a family. Within a
// family overlap is certain or impossible. Between different buffers it is ruled out only by `Op::Disjoint`.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "analysis/facts.hpp"
#include "ir/ir.hpp"

namespace loft::schedule {

struct Site {
  ir::ArrayRef array;
  ir::Expr index;
  int lanes = 1;
  ir::Expr load;  // the node, for a read
  bool writes = false, atomic = false;
  std::size_t stmt = 0;  // the statement of the block that holds it
  bool nested = false;   // in a block of that statement
  bool certain = false;  // made whenever the block runs

  analysis::Polynomial base;  // the subscript without its constant term
  std::int64_t offset = 0;    // that term
  int family = -1;            // -1 if the subscript's variables change within the block
  bool indirect = false;      // `base` has a load, which a store through another buffer could change

  /// Whether both are plain accesses to one array, a known distance apart.
  bool is_near(const Site& other) const {
    return family >= 0 && family == other.family && array == other.array && !atomic && !other.atomic;
  }
  bool is_at(const Site& other) const { return is_near(other) && offset == other.offset && lanes == other.lanes; }
};

/// In ascending order of doubt.
enum class Overlap : std::uint8_t { None, IfAliased, Possible };
Overlap overlap(const Site& a, const Site& b);

struct Sites {
  explicit Sites(const ir::Block& block);
  /// The worst overlap of `site` with another for which `counts` holds.
  Overlap worst(const Site& site, const std::function<bool(const Site&)>& counts) const;
  /// What stands against making a read before statement `stmt` instead.
  Overlap hoisting(const Site& read, std::size_t stmt) const;
  /// What stands against making a store after statement `stmt` instead.
  Overlap sinking(const Site& store, std::size_t stmt) const;

  analysis::Facts facts;
  std::vector<Site> all;  // in order of execution
};

}  // namespace loft::schedule
