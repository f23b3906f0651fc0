// Normalises a nest, and holds it to its `parallel`.
#include <algorithm>
#include <array>

#include "analysis/analysis.hpp"
#include "analysis/compaction.hpp"
#include "analysis/conflicts.hpp"
#include "analysis/induction.hpp"
#include "analysis/patterns.hpp"
#include "analysis/plan/slicer.hpp"
#include "analysis/updates.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

std::string quoted(const std::string& name) { return "'" + name + "'"; }

[[noreturn]] void refuse(const For& loop, Location at, const std::string& reason, std::vector<Message> notes = {}) {
  throw UserError(at.line ? at : loop.at, "loop is not parallel: " + reason, std::move(notes));
}

void check_variables(Nest& nest) {
  const Patterns patterns = find_patterns(nest);
  if (patterns.obstacle) refuse(nest.loop, patterns.obstacle->at, patterns.obstacle->text);
  for (Carried& carried : nest.carried) {
    const Pattern* pattern = patterns.find(carried.var);
    if (pattern && std::ranges::count(pattern->fragile, carried.var) > 0) {
      carried.rerun_if_nan = int(nest.failures.size());
      nest.failures.push_back({.rerun = true});
    }
    if (carried.element && pattern && pattern->every_iteration) {
      refuse(nest.loop, pattern->at, "every iteration writes the same element, " + quoted(carried.var->name));
    }
  }
}

void check_arrays(const Flow& flow, const FlowLoop& loop) {
  const Pairs pairs = Pairs::of(loop);
  for (const Conflict& conflict : find_conflicts(flow, pairs, pairs.global_accesses(flow), Evidence::Shown)) {
    const Effect &write = *conflict.write, &other = *conflict.other;
    // `y[i] += x[j]` is a reduction of an inner loop over j, and stays in order there.
    const auto updates = [&](const Effect& effect) {
      return effect.old && flow.graph.dependents({effect.old}, false).contains(effect.outcome);
    };
    if (loop.parent && updates(write) && (other.index == write.index || updates(other))) continue;
    std::vector<Message> notes;
    if (&write != &other) notes.push_back({write.at, "the other access is this write"});
    refuse(*loop.source, other.at, conflict.describe(), std::move(notes));
  }
}

void check_extents(const Nest& nest, Flow& flow) {
  Slicer slicer(nest, flow);
  for (const Effect& effect : flow.effects) {
    if (!effect.is_global() && !(effect.array && effect.array->space == Space::RowOffsets)) continue;
    const Buffer& buffer = effect.is_global() ? *effect.array->buffer : *effect.array->buffer->parent;
    if (buffer.size || buffer.row_end >= 0 || !buffer.table.empty() || !slicer.is_open(slicer.slice(effect.index)))
      continue;
    const std::string problem = "a subscript of " + quoted(buffer.name) + " depends on data, and ";
    const Location at = effect.at.line ? effect.at : nest.loop.at;
    if (buffer.parent)
      throw UserError(at, problem + "its rows have no size; use rows that know theirs, such as std::vector");
    UserError error(at, problem + "the pointer has no size; state its number of elements with loft::extent");
    error.attribute = "[[loft::extent(" + (buffer.spelling.empty() ? buffer.name : buffer.spelling) + ", <count>)]]";
    throw UserError(error);
  }
}

std::string in_words(const Pattern& pattern) {
  std::string names;
  for (std::size_t k = 0; k < pattern.variables(); ++k) names += (k > 0 ? ", " : "") + quoted(pattern.state[k]->name);
  const char* role = pattern.scan ? "scan" : "reduction";
  return pattern.kind == Pattern::Kind::Last ? "last value of " + names
                                             : role + (" (" + pattern.name + ") of " + names);
}

}  // namespace

void prepare(Nest& nest) {
  solve_inductions(nest);
  skip_overwritten_stores(nest);
  make_updates_atomic(nest);
  check_variables(nest);
  Flow flow(nest.loop);
  check_arrays(flow, flow.root());
  for (const FlowLoop& loop : flow.loops) {
    if (!loop.parent || !loop.source || !loop.source->hints.parallel) continue;
    if (const auto obstacle = find_patterns(*loop.source).obstacle) refuse(*loop.source, obstacle->at, obstacle->text);
    check_arrays(flow, loop);
  }
  check_extents(nest, flow);
}

std::vector<Message> describe_patterns(const Nest& nest) {
  std::vector<Message> remarks;
  for (const Pattern& pattern : find_patterns(nest).list) remarks.push_back({pattern.at, in_words(pattern)});
  constexpr std::array kinds{"sum", "product", "minimum", "maximum", "bitwise and", "bitwise or", "exclusive or"};
  for (const ArrayUpdate& update : array_updates(nest.loop)) {
    if (update.kind > Atomic::Kind::Xor) continue;
    remarks.push_back({update.at, std::string("reduction (") + kinds[int(update.kind)] + ") into elements of " +
                                      quoted(update.array->buffer->name)});
  }
  return remarks;
}

}  // namespace loft::analysis
