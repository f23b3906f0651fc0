// Objects that live within one iteration: variables, parameters and temporaries.
//
// Each scalar of an object is an IR variable, unless the object is subscripted or punned and so becomes private
// arrays. Pointers and host values are remembered from store to load, which is how `v[i]` resolves to a buffer
// however many references, iterators and copies lie between.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "frontend/memory/region.hpp"

namespace loft::frontend {

class Locals {
 public:
  explicit Locals(Context& context) : context_(context) {}
  void begin_attempt();

  /// `origin` is the declaration or expression that makes the object. Its variables are declared at `point`,
  /// which lies inside `loop_depth` loops.
  Place allocate(const void* origin, clang::QualType type, std::string name, bool is_users, int point,
                 std::size_t loop_depth);

 private:
  class Object;

  /// What earlier attempts learnt about the scalar at one offset.
  struct SlotFacts {
    std::set<const clang::Stmt*> changed_by;  // loops
    bool needs_variables = false;             // a pointer that is read where its value is not known
    std::int64_t unit = 0;                    // the step in which that pointer's offset is counted
    std::vector<const void*> late_origins;    // what it comes to point into after a loop has read it
  };
  struct Facts {
    bool subscripted = false;
    int piece = 0;  // if set, it is punned, and is one array of pieces this large
    std::map<std::int64_t, SlotFacts> slots;
  };

  Context& context_;
  std::map<const void*, Facts> facts_;
  std::map<const void*, Region*> regions_;  // by origin; for an object, the latest
  std::vector<std::unique_ptr<Region>> objects_;
};

}  // namespace loft::frontend
