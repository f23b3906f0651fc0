#include "schedule/cpu/copies.hpp"

#include <algorithm>

#include "analysis/plan/work.hpp"
#include "schedule/host.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::cpu {
using namespace ir;
using analysis::ArrayUpdate;
namespace {

constexpr std::int64_t cache_line = 64, most_bytes = std::int64_t{1} << 30;

/// Tells the two zeros apart.
Expr differs(const Expr& a, const Expr& b) {
  if (!plan::is_float(a->type.scalar)) return binary(Op::Ne, a, b);
  const Scalar bits = plan::integer_type(plan::size_of(a->type.scalar), true);
  return binary(Op::Ne, bitcast(bits, a), bitcast(bits, b));
}

}  // namespace

bool has_ordered_updates(const Domain& domain) {
  return std::ranges::any_of(analysis::array_updates(domain.nest->loop), &ArrayUpdate::repeatable);
}

Copies::Copies(Draft& draft, const Domain& domain) : draft_(draft) {
  Expr elements = wide(1), bytes = wide(1);
  for (const ArrayUpdate& update : analysis::array_updates(domain.nest->loop)) {
    if (!update.separable || update.array->buffer->parent) {
      if (update.repeatable) draft.threads = wide(1);
      continue;
    }
    const std::string& name = update.array->name;
    const Expr count = parameter(name + "_count", reachable_elements(update.array));
    const Expr pitch = parameter(name + "_pitch", (count / cache_line + 2) * cache_line);
    copies_.push_back({update, nullptr, parameter(name + "_first", first_element(update.array)), count, pitch});
    elements = elements + count;
    bytes = bytes + pitch * plan::size_of(update.array->element);
  }
  if (copies_.empty()) return;
  constexpr double endless = 1e15;
  const Expr estimate = analysis::estimate_work(domain.nest->loop);
  const Expr work = as_wide(select(less(estimate, real(Scalar::F64, endless)), estimate, real(Scalar::F64, endless)));
  constexpr std::int64_t always_cheap = 1 << 14, work_for_each_element = 4;
  draft.require(both(disjoint(), both(at_most(elements, work + always_cheap), at_most(bytes, wide(most_bytes)))));
  const Expr affordable = minimum(work / (elements * work_for_each_element) + 1, wide(most_bytes) / bytes);
  if (!is_integer(draft.threads, 1)) draft.threads = parameter("threads", minimum(draft.threads, affordable));
  for (Copy& copy : copies_) {
    copy.array =
        draft.scratch(copy.update.array->name + "_copies", copy.update.array->element, copy.pitch * draft.threads);
    draft.describe("each thread updates its own copy of '" + copy.update.array->buffer->name + "'");
  }
}

Block Copies::clear(const Expr& thread) const {
  Block block;
  for (const Copy& copy : copies_) {
    const Expr identity = analysis::identity_of(copy.update.kind, copy.array->element);
    block.push_back(count_up("element", wide(0), copy.count, wide(1), [&](const Expr& element) {
      return Block{Store{copy.array, thread * copy.pitch + element, identity}};
    }));
  }
  return block;
}

void Copies::redirect(Block& block, const Expr& thread) const {
  edit_each_stmt(block, [&](Stmt& stmt) {
    const auto* atomic = stmt.as<Atomic>();
    const auto copy =
        std::ranges::find_if(copies_, [&](const Copy& c) { return atomic && c.update.array == atomic->array; });
    if (copy == copies_.end()) return;
    Block update;
    const Expr index = thread * copy->pitch - copy->first + as_wide(atomic->index);
    const Expr value = hold(update, atomic->value, "update");
    update.push_back(
        Store{copy->array, index, analysis::apply_update(atomic->kind, load(copy->array, index), value), atomic->at});
    stmt = If{boolean(true), std::move(update)};
  });
}

Block Copies::merge_element(const Copy& copy, const Expr& element) const {
  const Atomic::Kind kind = copy.update.kind;
  const Var total = variable("total", copy.array->element);
  Block block{Declare{total, load(copy.array, element)}};
  block.push_back(count_up("thread", wide(1), draft_.threads, wide(1), [&](const Expr& thread) {
    return Block{
        Assign{total, analysis::apply_update(kind, ref(total), load(copy.array, thread * copy.pitch + element))}};
  }));
  const ArrayRef& array = copy.update.array;
  const Expr index = copy.first + element;
  append_if(block, differs(ref(total), analysis::identity_of(kind, array->element)),
            {Store{array, index, analysis::apply_update(kind, load(array, index), ref(total))}});
  return block;
}

Block Copies::merge() const {
  Block block;
  for (const Copy& copy : copies_) {
    block.push_back(count_up(
        "element", wide(0), copy.count, wide(1), [&](const Expr& element) { return merge_element(copy, element); },
        For::Run::Threads));
  }
  return block;
}

}  // namespace loft::schedule::cpu
