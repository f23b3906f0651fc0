// Atomics add in whatever order threads arrive, so the last bits of a floating-point sum would change from run to run.
// Here the updates go to copies of the array, none of whose elements two threads share, and a second kernel adds the
// copies in order. If no statement updates an element twice, as in `f[i] += x; f[i + 1] -= x`, each statement has a
// copy. Otherwise each thread has one, and only as many threads work as there is room for.
#include <algorithm>
#include <utility>

#include "analysis/updates.hpp"
#include "schedule/gpu/gather_updates.hpp"
#include "schedule/gpu/schedules.hpp"
#include "schedule/gpu/sweep.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
using analysis::ArrayUpdate;
namespace {

constexpr std::int64_t scratch_budget = std::int64_t(1) << 28;
constexpr int most_copies = 1 << 13;

/// Only the user's own atomics give back a value, and those may come in any order.
bool is_observed(const Survey& survey, const ArrayUpdate& update) {
  return std::ranges::any_of(survey.accesses, [&](const analysis::Access& access) {
    return access.array == update.array && access.mode == plan::Mode::Update && assigned_by(*access.stmt);
  });
}

/// The copies of one array. They hold values XORed with the identity, so that zeroed memory is a fit start.
class Copies {
 public:
  Copies(Draft& draft, const ArrayUpdate& update, const Expr& copies)
      : update_(update),
        bits_(plan::integer_type(plan::size_of(update.array->element), false)),
        identity_(analysis::identity_of(update.kind, update.array->element)),
        first_(as_index(parameter(update.array->name + "_first", first_element(update.array)))),
        count_(parameter(update.array->name + "_count", reachable_elements(update.array))),
        copies_(parameter("copies", copies)),
        memory_(draft.scratch(update.array->name + "_copies", bits_, count_ * copies_, plan::Scratch::Fill::Zero)) {}

  /// `copy_of` gives the copy for the statement with this number.
  void redirect(Block& body, const std::function<Expr(int)>& copy_of) const {
    int statement = 0;
    edit_each_stmt(body, [&](Stmt& stmt) {
      const auto* atomic = stmt.as<Atomic>();
      if (!atomic || atomic->array != update_.array) return;
      Block plain;
      const Expr slot =
          let(plain, "slot", copy_of(statement++) * as_index(count_) + (as_index(atomic->index) - first_));
      plain.push_back(Store{memory_, slot, encoded(analysis::apply_update(update_.kind, at(slot), atomic->value)), {}});
      stmt = If{boolean(true), std::move(plain), {}};
    });
  }

  void add_merging_kernel(Draft& draft, const std::string& suffix) const {
    const auto merge = [this](const Expr& element) {
      const Var total = variable("total", update_.array->element);
      Block body{Declare{total, identity_}};
      body.push_back(count_up("copy", number(0), as_index(copies_), number(1), [&](const Expr& copy) {
        const Expr part = at(copy * as_index(count_) + element);
        return Block{Assign{total, analysis::apply_update(update_.kind, ref(total), part), {}}};
      }));
      const Expr index = first_ + element;
      append_if(
          body, cast(Scalar::Bool, encoded(ref(total))),
          {Store{
              update_.array, index, analysis::apply_update(update_.kind, load(update_.array, index), ref(total)), {}}});
      return body;
    };
    const Expr& threads = draft.threads();
    draft.add_kernel(suffix,
                     {count_up("element", group_index() * threads + thread_index(), as_index(count_),
                               group_count() * threads, merge)},
                     minimum(count_, device_threads()) / as_wide(threads) + 1);
  }

 private:
  Expr encoded(const Expr& value) const { return binary(Op::BitXor, bitcast(bits_, value), bitcast(bits_, identity_)); }
  Expr at(const Expr& slot) const {
    return bitcast(update_.array->element, binary(Op::BitXor, load(memory_, slot), bitcast(bits_, identity_)));
  }

  ArrayUpdate update_;
  Scalar bits_;
  Expr identity_, first_, count_, copies_;
  ArrayRef memory_;
};

}  // namespace

std::optional<Variant> ordered_updates(const Domain& domain) {
  if (!contains<Atomic>(domain.body)) return std::nullopt;
  const Survey survey(domain);
  std::vector<ArrayUpdate> updates = analysis::array_updates(survey.loop);
  std::erase_if(updates, [&](const ArrayUpdate& update) { return !update.repeatable || is_observed(survey, update); });
  if (updates.empty()) return std::nullopt;
  if (domain.is_ordered() || std::ranges::any_of(updates, [](const ArrayUpdate& update) {
        return !update.separable || update.array->buffer->parent;
      })) {
    return serial(outer_domain(*domain.nest));
  }

  const std::vector<std::size_t> order = survey.fastest_first();
  Expr apart = boolean(true), bytes = wide(1);
  std::vector<int> statements;
  for (const ArrayUpdate& update : updates) {
    bytes = bytes + reachable_elements(update.array) * plan::size_of(update.array->element);
    int& count = statements.emplace_back();
    for (const analysis::Access& access : survey.accesses) {
      if (access.array != update.array || access.mode != plan::Mode::Update) continue;
      const bool once = access.loops.size() == domain.axes.size() && !access.uncertain;
      apart = both(apart, once ? is_injective(access.index, domain, order, survey.facts) : boolean(false));
      ++count;
    }
  }

  Draft draft(domain, "ordered", threads_with_room(64, bytes_of(domain.patterns)));
  const Expr by_statement = macro("LOFT_APART", apart, 0);
  const Expr room = maximum(minimum(wide(scratch_budget) / bytes, wide(most_copies)), wide(1));
  const Expr workers = parameter("workers", minimum(select(by_statement, device_threads(), room), domain.points()));
  Results results(draft, domain);
  Block body = results.track(order == serial_order(domain)), work;
  const Expr worker = let(work, "worker", group_index() * draft.threads() + thread_index());
  std::vector<Copies> all;
  for (std::size_t k = 0; k < updates.size(); ++k) {
    all.emplace_back(draft, updates[k], select(by_statement, wide(statements[k]), workers))
        .redirect(body, [&](int statement) { return select(by_statement, number(statement), worker); });
  }
  const std::vector<Digit> digits = digits_of(domain, order);
  append_if(work, less(worker, as_index(workers)),
            {count_up("item", worker, as_index(count_items(digits)), as_index(workers),
                      [&](const Expr& item) { return at_point(domain, unravel(domain, digits, item), body); })});
  results.add_kernels(std::move(work), ceil_div(workers, as_wide(draft.threads())));
  for (std::size_t k = 0; k < all.size(); ++k) all[k].add_merging_kernel(draft, "_merge" + std::to_string(k + 1));
  return draft.finish("threads update copies of the arrays, which are then merged in order");
}

}  // namespace loft::schedule::gpu
