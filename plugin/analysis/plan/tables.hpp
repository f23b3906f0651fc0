// Numbers the values and buffers of a plan, each once.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "ir/ir.hpp"

namespace loft::analysis {

class PlanTables {
 public:
  /// `separation` gives the plan's number for the `bits` of an `Op::Separate`.
  PlanTables(plan::Plan& plan, std::function<int(std::uint64_t)> separation)
      : plan_(plan), separation_(std::move(separation)) {}

  /// Of a host expression or a slice; `plan::none` for null.
  plan::Id value(const ir::Expr& expr);
  std::vector<plan::Id> values(const std::vector<ir::Expr>& exprs);
  int buffer(const ir::BufferRef& buffer);

 private:
  plan::Id add(const ir::Node& node, const std::string& name);

  plan::Plan& plan_;
  std::function<int(std::uint64_t)> separation_;
  std::unordered_map<ir::Expr, plan::Id> ids_;
  std::map<std::tuple<plan::Op, plan::Scalar, std::vector<plan::Id>, std::uint64_t, std::string>, plan::Id> known_;
  std::unordered_map<ir::BufferRef, int> buffers_;
};

}  // namespace loft::analysis
