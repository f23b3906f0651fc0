#include "launch/footprint/solver.hpp"

#include <numeric>
#include <optional>
#include <utility>

namespace loft::launch {
namespace {

/// A constraint as `radix * digit + rest`, where the digit can take only `values`.
struct Split {
  std::size_t constraint;
  Form digit, rest;
  std::int64_t radix;
  Interval values;
};

/// Of all the ways to part a constraint's large coefficients from its small ones, the one with the fewest cases.
std::optional<Split> best_split(const System& system) {
  std::optional<Split> best;
  for (std::size_t index = 0; index < system.constraints.size(); ++index) {
    const auto& [form, range] = system.constraints[index];
    Form large, rest = form;
    std::int64_t radix = 0;
    while (rest.terms().size() > 1) {
      const Term term = std::ranges::max(rest.terms(), {}, [](Term each) { return magnitude(each.coefficient); });
      radix = std::gcd(radix, term.coefficient);
      if (radix == 1) break;
      large.add(term.variable, term.coefficient);
      rest.add(term.variable, -term.coefficient);
      const Interval values = ((range - system.box(rest)) & system.box(large)).divided(radix);
      if (best && best->values.count() <= values.count()) continue;
      best = Split{index, large, rest, radix, values};
      best->digit.divide_terms(radix);
    }
  }
  return best;
}

/// The variable whose elimination loses the least, and then makes the fewest new constraints.
int easiest_variable(const System& system) {
  std::vector<int> cost(system.bounds.size());
  for (const Constraint& constraint : system.constraints) {
    for (const Term& term : constraint.form.terms()) cost[term.variable] += magnitude(term.coefficient) == 1 ? 1 : 100;
  }
  return int(std::ranges::min_element(cost, {}, [](int each) { return unsigned(each - 1); }) - cost.begin());
}

/// One step of Fourier-Motzkin elimination.
void project_out(System& system, int variable) {
  const Form alone = Form::variable(variable);
  // Each of these forms is not negative.
  std::vector<Form> lower{alone - Form(system.bounds[variable].low)};
  std::vector<Form> upper{Form(system.bounds[variable].high) - alone};
  std::erase_if(system.constraints, [&](const Constraint& constraint) {
    const auto& [form, range] = constraint;
    const std::int64_t coefficient = form.coefficient(variable);
    if (coefficient == 0) return false;
    const Interval implied = system.box(form);
    if (range.low > implied.low) (coefficient > 0 ? lower : upper).push_back(form - Form(range.low));
    if (range.high < implied.high) (coefficient > 0 ? upper : lower).push_back(Form(range.high) - form);
    return true;
  });
  for (const Form& below : lower) {
    for (const Form& above : upper) {
      const std::int64_t up = below.coefficient(variable), down = -above.coefficient(variable);
      system.exact &= up == 1 || down == 1;
      system.require(below * down + above * up, Interval::at_least(0));
    }
  }
}

class Search {
 public:
  Answer run(System system) {
    constexpr int few = 3, many = 32;
    constexpr std::size_t most_constraints = 64;
    while (--budget_ >= 0 && system.constraints.size() <= most_constraints) {
      system.settle();
      if (system.empty) return Answer::No;
      if (system.is_box()) return system.exact ? Answer::Yes : Answer::Maybe;
      const std::optional<Split> split = best_split(system);
      if (split && split->values.count() <= few) return try_digits(system, *split);
      if (system.eliminate_equality()) continue;
      if (split && split->values.count() <= many) return try_digits(system, *split);
      if (!system.nonzero.empty()) return try_signs(std::move(system));
      project_out(system, easiest_variable(system));
    }
    return Answer::Maybe;
  }

 private:
  Answer try_digits(System& system, const Split& split) {
    const Interval range = system.constraints[split.constraint].range;
    system.constraints.erase(system.constraints.begin() + split.constraint);
    Answer answer = Answer::No;
    for (Wide value = split.values.low; value <= split.values.high && answer != Answer::Yes; ++value) {
      System branch = value == split.values.high ? std::exchange(system, {}) : system;
      branch.require(split.digit, Interval::point(value));
      branch.require(split.rest, range + -value * split.radix);
      answer = std::max(answer, run(std::move(branch)));
    }
    return answer;
  }

  Answer try_signs(System system) {
    const Form form = system.nonzero.back();
    system.nonzero.pop_back();
    System negative = system;
    negative.require(form, Interval::at_most(-1));
    const Answer answer = run(std::move(negative));
    if (answer == Answer::Yes) return answer;
    system.require(form, Interval::at_least(1));
    return std::max(answer, run(std::move(system)));
  }

  int budget_ = 400;
};

}  // namespace

Answer has_point(System system) { return Search().run(std::move(system)); }

}  // namespace loft::launch
