// Works out which bytes a host statement is about to touch, from its effects table and the program's present state.
//
// Addresses may depend on memory, such as a vector's pointer or an index array. A load sees the statement's own
// earlier stores, and is unknown if a host loop may change it. It never faults, even where the statement itself
// would not have made it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <vector>

#include "host/values.hpp"
#include "loft/detail/effects.hpp"

namespace loft::host {

/// One step, with numbers.
struct Action {
  const Node* step = nullptr;
  Values address;
  std::int64_t bytes = 0;
  memory::Range hull;
  bool sure = false;   // its guard holds
  bool whole = false;  // it certainly reaches each byte that `address` and `bytes` describe
  Values operand;      // the source of a Copy, the value of a Fill, the request of a Post

  bool writes() const;
};

class Rehearsal {
 public:
  /// Leaves out `Late` steps unless `late` is set.
  Rehearsal(const Node* effects, const Word* arguments, bool late);

  /// False if nothing short of synchronising will do.
  bool run();
  const std::pmr::vector<Action>& actions() const { return actions_; }
  /// A digest of the values that the steps before the first `Late` one loaded.
  std::uint64_t inputs() const { return inputs_; }

 private:
  struct Term {
    std::optional<Values> values;
    std::optional<Values::Kind> clobbered;  // a Load: what a store in its loop makes of it
    std::optional<std::int64_t> pinned;     // a Counter, while its iterations are taken one by one
    bool scattered = false;                 // it depends on a Load from several addresses
  };
  struct Fetch {
    int term;
    memory::Range range;
  };

  bool run_steps();
  bool run_step(const Node& step, bool may_enumerate);
  std::optional<Action> locate(const Node& step);
  std::vector<int> counters_of(const Node& step) const;
  std::int64_t iterations(const std::vector<int>& counters);
  bool enumerate(const Node& step, const std::vector<int>& counters, std::size_t level);
  bool find_clobbered_loads();

  const Values& value(int index);
  Values compute(int index);
  Values count(int index);
  Values load(int index);
  std::optional<Values> stored(const Node& load, memory::Range range);
  Values fetch(const Node& load, memory::Range range);
  void forget_from(int index);

  const Node* nodes_;
  const Word* arguments_;
  bool late_;
  int first_step_ = 0;
  bool digesting_ = true;
  std::uint64_t inputs_ = 0;
  memory::Address readable_page_ = -1;
  std::array<std::byte, 8192> buffer_;
  std::pmr::monotonic_buffer_resource pool_{buffer_.data(), buffer_.size(), std::pmr::new_delete_resource()};
  std::pmr::vector<Term> terms_{&pool_};
  std::pmr::vector<Action> actions_{&pool_};
  std::pmr::vector<Fetch> fetches_{&pool_};
};

}  // namespace loft::host
