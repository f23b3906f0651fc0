#include "schedule/gpu/bins.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "analysis/updates.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
using analysis::ArrayUpdate;
namespace {

constexpr int shared_budget = 16 << 10;
constexpr int most_copies = 32;

/// Shared memory has fast atomics only for 32 bits.
Scalar bin_type(const ArrayUpdate& update, const Block& body) {
  const Scalar type = update.array->element;
  if (!plan::is_integer(type)) return type;
  if (plan::size_of(type) < 4) return plan::is_signed(type) ? Scalar::I32 : Scalar::U32;
  int sites = 0;
  bool counts = update.kind == Atomic::Kind::Add && !contains<For>(body) && !contains<While>(body);
  for_each_stmt(body, [&](const Stmt& stmt) {
    const auto* atomic = stmt.as<Atomic>();
    if (atomic && atomic->array == update.array) counts = counts && ++sites == 1 && is_integer(atomic->value, 1);
  });
  return counts && plan::size_of(type) == 8 ? Scalar::U32 : type;
}

class PrivateArray {
 public:
  PrivateArray(Draft& draft, const Domain& domain, const ArrayUpdate& update, const Block& body, int ordinal, int bytes)
      : update_(update), threads_(draft.threads()) {
    const ArrayRef& array = update.array;
    const Scalar type = bin_type(update, body);
    const std::int64_t room = std::bit_floor(unsigned(bytes / plan::size_of(type)));
    first_ = as_index(parameter(array->name + "_first", first_element(array)));
    const Expr count = parameter(array->name + "_count", reachable_elements(array));

    Expr fits = both(at_most(count, wide(room)), at_most(count * 4, domain.points()));
    if (plan::size_of(type) < plan::size_of(array->element)) fits = both(fits, less(domain.points(), wide(1LL << 32)));
    const std::string suffix = ordinal == 0 ? "" : std::to_string(ordinal + 1);
    const Expr rounded = power_of_two_below(count * 2 - 1, room);
    bins_ = macro("LOFT_BINS" + suffix, select(fits, rounded, wide(0)), 0);
    copies_ = macro("LOFT_COPIES" + suffix, select(fits, minimum(wide(room) / rounded, wide(most_copies)), wide(1)), 1);
    shared_ = draft.shared(array->name + "_bins", type, bins_ * copies_ + 1);  // never empty
    identity_ = cast(type, analysis::identity_of(update.kind, array->element));
  }

  void redirect(Block& block) const {
    Block result;
    for (Stmt& stmt : block) {
      for (Block* inner : blocks_of(stmt)) redirect(*inner);
      auto* atomic = stmt.as<Atomic>();
      if (!atomic || atomic->array != update_.array) {
        result.push_back(std::move(stmt));
        continue;
      }
      atomic->index = hold(result, atomic->index, "bin");
      atomic->value = hold(result, atomic->value, "amount");
      Atomic local = *atomic;
      local.array = shared_;
      local.index = (as_index(atomic->index) - first_) * copies_ + thread_index() % copies_;
      local.value = cast(shared_->element, atomic->value);
      result.push_back(If{less(number(0), bins_), {local}, {*atomic}});
    }
    block = std::move(result);
  }

  Stmt clear() const {
    return count_up("slot", thread_index(), bins_ * copies_, threads_,
                    [&](const Expr& slot) { return Block{Store{shared_, slot, identity_, {}}}; });
  }

  Stmt flush() const {
    return count_up("bin", thread_index(), bins_, threads_, [&](const Expr& bin) {
      const Var total = variable("total", shared_->element);
      Block body{Declare{total, identity_}};
      body.push_back(count_up("copy", number(0), copies_, number(1), [&](const Expr& copy) {
        const Expr staggered = load(shared_, bin * copies_ + (bin + copy) % copies_);  // over the memory banks
        return Block{Assign{total, analysis::apply_update(update_.kind, ref(total), staggered), {}}};
      }));
      append_if(body, bits_differ(ref(total), identity_),
                {Atomic{update_.kind, update_.array, first_ + bin, cast(update_.array->element, ref(total))}});
      return body;
    });
  }

 private:
  ArrayUpdate update_;
  Expr threads_, first_, bins_, copies_, identity_;
  ArrayRef shared_;
};

}  // namespace

Bins privatise_updates(Draft& draft, const Domain& domain, Block& body) {
  constexpr std::size_t most_arrays = 8;
  if (!contains<Atomic>(body)) return {};
  std::vector<ArrayUpdate> updates = analysis::array_updates(Survey(domain).loop);
  std::erase_if(updates, [](const ArrayUpdate& update) {
    const Scalar type = update.array->element;
    return !update.separable || update.repeatable || update.array->buffer->parent || type == Scalar::Bool ||
           type == Scalar::F16;
  });
  if (updates.empty() || updates.size() > most_arrays) return {};

  Bins bins{.finish = {Barrier{}}};
  for (std::size_t k = 0; k < updates.size(); ++k) {
    const PrivateArray array(draft, domain, updates[k], body, int(k), shared_budget / int(updates.size()));
    array.redirect(body);
    bins.start.push_back(array.clear());
    bins.finish.push_back(array.flush());
  }
  bins.start.push_back(Barrier{});
  return bins;
}

}  // namespace loft::schedule::gpu
