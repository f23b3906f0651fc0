// What a kernel does to its arrays and variables, from which printers take qualifiers, intents and clauses.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/nest.hpp"
#include "ir/walk.hpp"

namespace loft::emit {

struct ArrayUse {
  bool read = false, written = false, atomic = false;
  bool vectors = false;  // some access covers several elements
  bool aliased = false;  // another array views the same memory, and one of them is written
  bool punned = false;   // and it may be the same bytes, as another type
};

struct Usage {
  explicit Usage(const ir::Block& body);
  ArrayUse of(const ir::ArrayRef& array) const;
  /// What to call it. A temporary leaves a name to the user's variable, and views of one buffer add their types.
  std::string hint_for(const ir::Variable& var) const;
  std::string hint_for(const ir::Array& array) const;

  std::unordered_map<ir::ArrayRef, ArrayUse> arrays;
  ir::VarSet assigned;
  std::unordered_set<std::string> users_names;
  bool barriers = false;
};

/// A variable that a loop only ever updates as `var = var op value`.
struct Reduction {
  ir::Var var;
  ir::Op op;
};
/// The outer variables that a loop assigns, or nothing if one of them is not a reduction that OpenMP can name.
std::optional<std::vector<Reduction>> reductions_in(const ir::For& loop);

inline bool has_threads(const ir::For& loop) {
  return loop.run == ir::For::Run::Threads || loop.run == ir::For::Run::ThreadsAndSimd;
}
inline bool has_simd(const ir::For& loop) {
  return loop.run == ir::For::Run::Simd || loop.run == ir::For::Run::ThreadsAndSimd;
}
/// The lanes that the user asks for, as a power of two that compilers accept.
std::int64_t simd_length(const ir::For& loop);
/// How often to unroll: 0 for the compiler's choice, and `whole_loop` where the count is not a literal.
constexpr std::int64_t whole_loop = -1;
std::int64_t unroll_count(const ir::For& loop);

/// Loops that use one table each have their own copy of it.
inline bool same_table(const ir::Array& a, const ir::Array& b) {
  return a.name == b.name && a.element == b.element && a.shape == b.shape && a.values == b.values;
}
/// The tables that neighbouring GPU threads may read at different places.
std::unordered_set<ir::ArrayRef> divergent_tables(const ir::Block& body);

}  // namespace loft::emit
