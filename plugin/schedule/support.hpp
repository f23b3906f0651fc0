// Small builders and questions that most scheduling passes need.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::schedule {

/// A literal of type `Index`, the type in which kernels count.
ir::Expr number(std::int64_t value);
ir::Expr as_index(ir::Expr value);
/// A literal of type `I64`, the type in which the host counts.
ir::Expr wide(std::int64_t value);
ir::Expr as_wide(ir::Expr value);
/// The greatest multiple of `unit` that does not exceed `value`.
std::int64_t round_down(std::int64_t value, std::int64_t unit);

/// Tells zeros of either sign apart, and finds a NaN equal to itself.
ir::Expr bits_differ(const ir::Expr& left, const ir::Expr& right);

/// Names a value, unless it is a literal or a host variable.
ir::Expr let(ir::Block& block, const std::string& name, ir::Expr value);
/// Computes a value here, in a temporary that `simplify` may move to its use.
ir::Expr hold(ir::Block& block, ir::Expr value, const std::string& name = "t");
/// Appends `then`, under `condition` unless that is a literal.
void append_if(ir::Block& block, const ir::Expr& condition, ir::Block then);
/// A loop with a new counter.
ir::For count_up(const std::string& name, const ir::Expr& begin, const ir::Expr& end, const ir::Expr& step,
                 const std::function<ir::Block(const ir::Expr&)>& body, ir::For::Run run = ir::For::Run::Serial);
/// A loop of one iteration, for the analyses that take only loops.
ir::For once(ir::Block body);

std::optional<std::int64_t> literal_trips(const ir::For& loop);
/// Whether there is a loop other than those that, with all loops inside them, make at most 16 iterations.
bool has_long_loop(const ir::Stmt& stmt);
bool has_long_loop(const ir::Block& block);
/// A measure of the length of the code.
std::int64_t weight_of(const ir::Block& block);

bool is_global_load(const ir::Expr& node);
bool loads_global(const ir::Block& block);
/// Whether it has an atomic, or a store that another thread could see.
bool writes_memory(const ir::Block& block);
/// Whether the block reads or assigns the variable.
bool mentions(const ir::Block& block, const ir::Var& var);
/// The variables that the block assigns and does not declare.
ir::VarSet assigned_outside(const ir::Block& block);
/// Whether `expr` reads no memory, and no variables but the host's and `allowed`.
bool depends_only_on(const ir::Expr& expr, const ir::VarSet& allowed);

/// Replaces nodes by identity, parents first, at any depth of the statement.
using Replacements = std::unordered_map<const ir::Node*, ir::Expr>;
ir::Expr replace_nodes(const ir::Expr& expr, const Replacements& replacements);
void replace_nodes(ir::Stmt& stmt, const Replacements& replacements);

}  // namespace loft::schedule
