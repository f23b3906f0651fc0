// The values that a schedule leaves to the launch: parameters, macros, the tuner's choices and facts about buffers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/ir.hpp"

namespace loft::schedule {

/// A host value that kernels can use. It stays an i64; see `as_index`.
ir::Expr parameter(std::string name, const ir::Expr& value);
/// A macro of type `Index`, or a bool if `wanted` is one.
ir::Expr macro(std::string name, const ir::Expr& wanted, std::int64_t fallback);
/// The tuner's choice, as a host i64; the first unless it has run.
ir::Expr tunable(std::string name, const std::vector<std::int64_t>& choices);

/// The part of a buffer that the loop can reach, in elements of this view.
ir::Expr first_element(const ir::ArrayRef& array);
ir::Expr reachable_elements(const ir::ArrayRef& array);
ir::Expr disjoint();

}  // namespace loft::schedule
