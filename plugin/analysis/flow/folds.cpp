// The recurrences that need no record of where a value came from, and the last value.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/flow/recurrence.hpp"
#include "ir/build.hpp"

namespace loft::analysis {
namespace {

using namespace ir;
using Form = Recurrence::Form;
using plan::is_float;

class ScalarMatcher {
 public:
  ScalarMatcher(const Carry& carry, const NodeSet& tainted)
      : carry_(carry), type_(carry.before->type.scalar), tainted_(tainted) {}

  std::optional<Recurrence> match() {
    if (type_ == Scalar::Bool) {
      if (truth(carry_.after, true) == true) return found(Form::Operator, Op::Or);
      if (truth(carry_.after, false) == false) return found(Form::Operator, Op::And);
      if (holds([this](const Expr& node) { return parity_of(node); })) return found(Form::Operator, Op::Ne);
    }
    if (std::optional<Recurrence> last = match_last()) return last;
    for (const Op op : {Op::Add, Op::Mul, Op::Min, Op::Max, Op::BitAnd, Op::BitOr, Op::BitXor}) {
      if (holds([&](const Expr& node) { return operand_of(op, node); })) return found(Form::Operator, op);
    }
    if (holds([this](const Expr& node) { return argument_of("fmin", node); })) return found(Form::FloatMin, Op::Min);
    if (holds([this](const Expr& node) { return argument_of("fmax", node); })) return found(Form::FloatMax, Op::Max);
    return plan::is_integer(type_) ? match_integer_logic() : std::nullopt;
  }

 private:
  bool is_free(const Expr& node) const { return !tainted_.contains(node); }
  Recurrence found(Form form, Op op = Op::Add) const { return {.form = form, .members = {carry_}, .op = op}; }

  /// The values that the variable can take, under choices that do not depend on it.
  std::vector<Expr> leaves(const Expr& root) const {
    std::vector<Expr> result;
    NodeSet seen;
    for (std::vector<Expr> pending{root}; !pending.empty();) {
      const Expr node = pending.back();
      pending.pop_back();
      if (!seen.insert(node).second) continue;
      const std::optional<Choice> choice = as_choice(node);
      if (choice && !is_free(node) && is_free(choice->condition)) {
        pending.insert(pending.end(), {choice->then, choice->otherwise});
      } else {
        result.push_back(node);
      }
    }
    return result;
  }

  /// Whether every path leads back to the old value. `step` takes off one operation, or gives null.
  template <class Step>
  bool holds(const Step& step) const {
    NodeSet seen{carry_.before};
    for (std::vector<Expr> pending{carry_.after}; !pending.empty();) {
      const Expr node = pending.back();
      pending.pop_back();
      for (const Expr& leaf : leaves(node)) {
        if (!seen.insert(leaf).second) continue;
        const Expr rest = is_free(leaf) ? nullptr : step(leaf);
        if (!rest) return false;
        pending.push_back(rest);
      }
    }
    return true;
  }

  /// The only operand that depends on the variable, or null.
  Expr sole_operand(const Expr& node) const {
    const auto depends = [this](const Expr& operand) { return !is_free(operand); };
    if (std::ranges::count_if(node->operands, depends) != 1) return nullptr;
    return *std::ranges::find_if(node->operands, depends);
  }

  /// Rounding is allowed, and so is wrapping that leaves the variable's own bits alone.
  bool is_harmless_cast(const Expr& node) const {
    if (node->op != Op::Cast) return false;
    const Scalar to = node->type.scalar;
    if (is_float(type_)) return is_float(to);
    return plan::is_integer(to) && plan::is_integer(type_) && plan::size_of(to) >= plan::size_of(type_);
  }

  Expr operand_of(Op op, const Expr& node) const {
    Expr rest = sole_operand(node);
    if (!rest || node->op == op) return rest;
    if (is_harmless_cast(node)) return op != Op::Min && op != Op::Max ? rest : nullptr;
    const bool leads = rest == node->operands[0];
    const bool subtracts = op == Op::Add && node->op == Op::Sub && leads;
    const bool divides = op == Op::Mul && node->op == Op::Div && leads && is_float(type_);
    const bool negates = op == Op::Mul && node->op == Op::Neg;
    const bool fuses = op == Op::Add && node->name == "fma" && rest == node->operands[2];
    return subtracts || divides || negates || fuses ? rest : nullptr;
  }

  Expr argument_of(const char* function, const Expr& node) const {
    return is_float(type_) && (node->name == function || is_harmless_cast(node)) ? sole_operand(node) : nullptr;
  }

  static bool is_zero_or_one(const Expr& node) {
    const bool promoted = node->op == Op::Cast && node->operands[0]->type == Scalar::Bool;
    return node->type == Scalar::Bool || promoted || is_integer(node, 0) || is_integer(node, 1);
  }

  Expr parity_of(const Expr& node) const {
    const auto is_bit = [](const Expr& operand) { return operand->op == Op::BitXor || is_zero_or_one(operand); };
    const bool flips = node->op == Op::Not || node->op == Op::Cast || node->op == Op::Eq || node->op == Op::Ne ||
                       node->op == Op::BitXor;
    return flips && std::ranges::all_of(node->operands, is_bit) ? sole_operand(node) : nullptr;
  }

  std::optional<Recurrence> match_last() const {
    std::vector<Expr> values = leaves(carry_.after);
    const bool kept = std::erase(values, carry_.before) > 0;
    if (!std::ranges::all_of(values, [this](const Expr& value) { return is_free(value); })) return std::nullopt;
    const bool flag = kept && values.size() == 1 && as_integer(values[0]);
    Recurrence last = found(flag ? Form::Flag : Form::Last);
    if (flag) last.literal = values[0];
    last.every_iteration = !kept;
    return last;
  }

  std::optional<Recurrence> match_integer_logic() {
    const auto is_logical = [this](const Expr& value) { return value == carry_.before || is_zero_or_one(value); };
    const auto reads_more_than_truth = [this](const Expr& node) {
      const bool tests = (node->op == Op::Eq || node->op == Op::Ne) && is_integer(node->operands[1], 0);
      return !tests && node->op != Op::Select && std::ranges::count(node->operands, carry_.before) > 0;
    };
    if (!std::ranges::all_of(leaves(carry_.after), is_logical) ||
        std::ranges::any_of(tainted_, reads_more_than_truth)) {
      return std::nullopt;
    }
    if (truth(carry_.after, false) == false) return found(Form::IntegerAll);
    if (truth(carry_.after, true) != true) return std::nullopt;
    Recurrence any = found(Form::Flag);
    any.literal = integer(type_, 1);
    return any;
  }

  /// Whether the node is nonzero, if the truth of the old value decides that.
  std::optional<bool> truth(const Expr& node, bool old) {
    if (node == carry_.before) return old;
    if (const auto value = as_integer(node)) return *value != 0;
    if (is_free(node)) return std::nullopt;
    if (const auto known = truths_.find({node, old}); known != truths_.end()) return known->second;
    return truths_[{node, old}] = truth_of_operation(node, old);
  }

  std::optional<bool> truth_of_operation(const Expr& node, bool old) {
    const auto operand = [&](int k) { return truth(node->operands[k], old); };
    const auto opposite = [](std::optional<bool> value) { return value ? std::optional(!*value) : value; };
    if (const std::optional<Choice> choice = as_choice(node)) {
      const std::optional<bool> then = truth(choice->then, old), otherwise = truth(choice->otherwise, old);
      if (const std::optional<bool> taken = truth(choice->condition, old)) return *taken ? then : otherwise;
      return then == otherwise ? then : std::nullopt;
    }
    switch (node->op) {
      case Op::Not: return opposite(operand(0));
      case Op::Cast: return is_zero_or_one(node) ? operand(0) : std::nullopt;
      case Op::Ne: return is_integer(node->operands[1], 0) ? operand(0) : std::nullopt;
      case Op::Eq: return is_integer(node->operands[1], 0) ? opposite(operand(0)) : std::nullopt;
      case Op::BitOr: return operand(0) == true || operand(1) == true ? std::optional(true) : std::nullopt;
      case Op::BitAnd: return operand(0) == false || operand(1) == false ? std::optional(false) : std::nullopt;
      default: return std::nullopt;
    }
  }

  const Carry& carry_;
  Scalar type_;
  const NodeSet& tainted_;
  std::map<std::pair<Expr, bool>, std::optional<bool>> truths_;
};

class ComplexMatcher {
 public:
  ComplexMatcher(const Graph& graph, const Carry& real, const Carry& imaginary)
      : tainted_(graph.dependents({real.before, imaginary.before})), matched_{{real.before, imaginary.before}} {}

  bool match(const Expr& real, const Expr& imaginary) {
    if (matched_.contains({real, imaginary})) return true;
    if (!match_choice(real, imaginary) && !match_product(real, imaginary)) return false;
    matched_.insert({real, imaginary});
    return true;
  }

 private:
  bool match_choice(const Expr& real, const Expr& imaginary) {
    const std::optional<Choice> re = as_choice(real), im = as_choice(imaginary);
    return re && im && re->condition == im->condition && !tainted_.contains(re->condition) &&
           match(re->then, im->then) && match(re->otherwise, im->otherwise);
  }

  /// The factor that depends on the variables, and the one that does not.
  using Factors = std::pair<Expr, Expr>;
  std::optional<Factors> factors(const Expr& node) const {
    if (node->op != Op::Mul) return std::nullopt;
    const Expr &left = node->operands[0], &right = node->operands[1];
    if (tainted_.contains(left) == tainted_.contains(right)) return std::nullopt;
    return tainted_.contains(left) ? Factors{left, right} : Factors{right, left};
  }

  bool match_product(const Expr& real, const Expr& imaginary) {
    if (const auto re = factors(real), im = factors(imaginary); re && im) {
      return re->second == im->second && match(re->first, im->first);
    }
    if (real->op != Op::Sub || imaginary->op != Op::Add) return false;
    const auto ac = factors(real->operands[0]), bd = factors(real->operands[1]);
    if (!ac || !bd) return false;
    const std::vector<std::optional<Factors>> crossed{Factors{ac->first, bd->second}, Factors{bd->first, ac->second}};
    const std::vector terms{factors(imaginary->operands[0]), factors(imaginary->operands[1])};
    return std::ranges::is_permutation(crossed, terms) && match(ac->first, bd->first);
  }

  NodeSet tainted_;
  std::set<std::pair<Expr, Expr>> matched_;
};

/// Halves have no arithmetic.
Expr computable(const Expr& value) { return value->type == Scalar::F16 ? cast(Scalar::F32, value) : value; }

Expr merge_scalars(const Recurrence& recurrence, const Expr& a, const Expr& b) {
  const Scalar type = a->type.scalar;
  switch (recurrence.form) {
    case Form::FloatMin: return math("fmin", type, {a, b});
    case Form::FloatMax: return math("fmax", type, {a, b});
    case Form::Flag: return select(equals(b, recurrence.literal), recurrence.literal, a);
    case Form::IntegerAll:
      return select(equals(b, integer(type, 0)), integer(type, 0),
                    select(equals(b, integer(type, 1)), cast(type, cast(Scalar::Bool, a)), a));
    default: return binary(recurrence.op, a, b);
  }
}

}  // namespace

std::optional<Choice> as_choice(const Expr& expr) {
  static const Expr yes = boolean(true), no = boolean(false);
  const std::vector<Expr>& operands = expr->operands;
  switch (expr->op) {
    case Op::Select: return Choice{operands[0], operands[1], operands[2]};
    case Op::And: return Choice{operands[0], operands[1], no};
    case Op::Or: return Choice{operands[0], yes, operands[1]};
    default: return std::nullopt;
  }
}

std::optional<Recurrence> match_scalar(const Carry& carry, const NodeSet& tainted) {
  return ScalarMatcher(carry, tainted).match();
}

std::optional<Recurrence> match_complex_product(const Graph& graph, const Carry& real, const Carry& imaginary) {
  if (!ComplexMatcher(graph, real, imaginary).match(real.after, imaginary.after)) return std::nullopt;
  return Recurrence{.form = Form::ComplexProduct, .members = {real, imaginary}, .op = Op::Mul};
}

std::vector<Expr> merge_folds(const Recurrence& recurrence, const std::vector<Expr>& earlier,
                              const std::vector<Expr>& later) {
  if (recurrence.form == Form::ComplexProduct) {
    return {earlier[0] * later[0] - earlier[1] * later[1], earlier[0] * later[1] + earlier[1] * later[0]};
  }
  const Expr merged = merge_scalars(recurrence, computable(earlier[0]), computable(later[0]));
  return {earlier[0]->type == Scalar::F16 ? cast(Scalar::F16, merged) : merged};
}

Expr neutral_element(Op op, Type type) {
  if (type.lanes > 1) return pack(std::vector(type.lanes, neutral_element(op, type.scalar)));
  const Scalar scalar = type.scalar;
  const std::uint64_t sign = plan::is_signed(scalar) ? std::uint64_t{1} << (8 * plan::size_of(scalar) - 1) : 0;
  switch (op) {
    case Op::Add: return real(scalar, -0.0);  // keeps the sign of a sum of negative zeros
    case Op::Mul:
    case Op::And: return integer(scalar, 1);
    case Op::BitAnd: return integer(scalar, -1);
    case Op::Min: return is_float(scalar) ? real(scalar, INFINITY) : integer(scalar, std::int64_t(~sign));
    case Op::Max: return is_float(scalar) ? real(scalar, -INFINITY) : integer(scalar, std::int64_t(sign));
    default: return integer(scalar, 0);
  }
}

}  // namespace loft::analysis
