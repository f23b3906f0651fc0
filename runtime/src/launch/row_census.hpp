// Following the rows of a `vector<vector<T>>` costs about a microsecond each, which a short row never repays. A look at
// a few iterations tells `auto` how many rows there are and how long, before it pays for them all.
#pragma once

#include <cstdint>

#include "launch/values/evaluator.hpp"

namespace loft::launch {

class RowCensus {
 public:
  /// Call it for each run that has iterations. Returns `work`, raised if the rows are longer than the plan could know.
  double take(Evaluator& values, double work);
  /// Whether launching pays, given that the original loop has done the work of the earlier runs. It does while arrays
  /// are on the device, since they would have to return.
  bool is_repaid(bool in_place) const;

 private:
  void sample(Evaluator& values);

  double rows_each_ = 0, bytes_each_ = 0;  // for an iteration
  double sampled_work_ = 0;
  std::uint64_t runs_ = 0;
  double rows_ = 0, work_ = 0, total_work_ = 0;
};

}  // namespace loft::launch
