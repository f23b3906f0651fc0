#include "schedule/gpu/gather_updates.hpp"

#include <algorithm>
#include <utility>

#include "analysis/updates.hpp"
#include "schedule/support.hpp"

namespace loft::schedule::gpu {
using namespace ir;
using analysis::Access;
using analysis::ArrayUpdate;
namespace {

/// With fewer elements than this, copies for each group do better.
constexpr int fewest_points = 256;

/// An element that a point gathers.
struct Element {
  ArrayRef array;
  Expr index;
  Atomic::Kind kind;
  Var sum;
};

class Gatherer {
 public:
  explicit Gatherer(const Domain& domain) : domain_(domain), survey_(domain) {}

  std::optional<Domain> run() {
    for (const ArrayUpdate& update : analysis::array_updates(survey_.loop)) {
      const bool even = update.separable && !update.scattered && update.array->element != Scalar::Bool;
      if (even ? !add_elements(update) : update.repeatable) return std::nullopt;
    }
    if (elements_.empty() || kept_.empty() || kept_.size() == domain_.axes.size()) return std::nullopt;

    Domain result = domain_;
    Block body = with_sums(domain_.body);
    for (std::size_t k = domain_.axes.size(); k-- > 0;) {
      if (std::ranges::count(kept_, k) > 0) continue;
      body = {domain_.axes[k].loop(std::move(body))};
      result.independent.insert(domain_.axes[k].counter);
      result.axes.erase(result.axes.begin() + k);
    }
    for (const Element& element : elements_) {
      const Expr identity = analysis::identity_of(element.kind, element.array->element);
      body.insert(body.begin(), Declare{element.sum, identity});
      // An element that no iteration updates may not exist.
      append_if(body, bits_differ(ref(element.sum), identity),
                {Atomic{element.kind, element.array, element.index, ref(element.sum)}});
      result.condition = both(result.condition, is_injective(element.index, domain_, kept_, survey_.facts));
    }
    result.body = std::move(body);
    result.condition = both(result.condition, at_most(wide(fewest_points), result.points()));
    return result;
  }

 private:
  bool add_elements(const ArrayUpdate& update) {
    for (const Access& access : survey_.accesses) {
      if (access.array != update.array || access.mode != plan::Mode::Update) continue;
      const Expr index = survey_.facts.expand(access.index);
      std::vector<std::size_t> moving = survey_.fastest_first();
      std::erase_if(moving, [&](std::size_t axis) { return !uses(index, domain_.axes[axis].counter); });
      if (!depends_only_on(index, domain_.counters())) return false;
      if (!elements_.empty() && moving != kept_) return false;
      kept_ = moving;
      if (const Element* known = find(update.array)) {
        if (!same(known->index, index)) return false;
        continue;
      }
      elements_.push_back(
          {update.array, index, update.kind, variable(update.array->name + "_at", update.array->element)});
    }
    return true;
  }

  const Element* find(const ArrayRef& array) const {
    const auto found = std::ranges::find(elements_, array, &Element::array);
    return found == elements_.end() ? nullptr : &*found;
  }

  Block with_sums(Block body) const {
    edit_each_stmt(body, [this](Stmt& stmt) {
      const auto* atomic = stmt.as<Atomic>();
      const Element* element = atomic ? find(atomic->array) : nullptr;
      if (!element) return;
      stmt = Assign{element->sum, analysis::apply_update(element->kind, ref(element->sum), atomic->value),
                    Location(atomic->at)};
    });
    return body;
  }

  const Domain& domain_;
  Survey survey_;
  std::vector<Element> elements_;
  std::vector<std::size_t> kept_;  // the fastest first
};

}  // namespace

std::optional<Domain> gather_updates(const Domain& domain) {
  const auto needs_position = [](const analysis::Pattern& pattern) {
    return pattern.kind != analysis::Pattern::Kind::Fold;
  };
  if (!contains<Atomic>(domain.body) || std::ranges::any_of(domain.patterns, needs_position)) return std::nullopt;
  return Gatherer(domain).run();
}

Expr is_injective(const Expr& index, const Domain& domain, const std::vector<std::size_t>& axes,
                  const analysis::Facts& facts) {
  Expr condition = boolean(true), span = wide(0);
  for (const std::size_t k : axes) {
    const auto stride = facts.stride(index, domain.axes[k].counter);
    const Expr step = stride ? stride->to_expr(Scalar::I64) : nullptr;
    if (!step || !is_host(step)) return boolean(false);
    const Expr distance = maximum(step, unary(Op::Neg, step));
    condition = both(condition, less(span, distance));
    span = span + distance * (domain.axes[k].trips - 1);
  }
  return condition;
}

}  // namespace loft::schedule::gpu
