#include <algorithm>
#include <utility>

#include "ir/build.hpp"
#include "ir/simplify/passes.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

/// Whether computing it where the program would not is harmless and cheap.
bool can_speculate(const Expr& expr) {
  return !any_node(expr, [](const Expr& node) {
    const bool divides = node->op == Op::Div || node->op == Op::Rem;
    if (divides) return as_integer(node->operands[1]).value_or(0) <= 0;
    return node->op != Op::Literal && node->op != Op::Variable && !plan::is_arithmetic(node->op);
  });
}

/// A branch that only computes values: declarations that can run anywhere, then independent assignments.
struct Choices {
  Block declarations;
  std::vector<Assign> assignments;

  const Assign* find(const Var& var) const {
    const auto found = std::ranges::find(assignments, var, &Assign::var);
    return found == assignments.end() ? nullptr : &*found;
  }
};

class Converter {
 public:
  bool changed = false;

  explicit Converter(const Block& block) : census_(take_census(block)) {}

  void run(Block& block) {
    Block result;
    for (Stmt& stmt : block) {
      for (Block* inner : blocks_of(stmt)) run(*inner);
      if (const auto* declare = stmt.as<Declare>(); declare && !declare->value) undefined_.insert(declare->var);
      if (const auto* branch = stmt.as<If>(); branch && convert(*branch, result)) {
        changed = true;
      } else {
        result.push_back(std::move(stmt));
      }
    }
    for (const Stmt& stmt : result) {
      if (const auto* declare = stmt.as<Declare>()) undefined_.erase(declare->var);
    }
    block = std::move(result);
  }

 private:
  static std::optional<Choices> choices_in(const Block& branch) {
    Choices choices;
    for (const Stmt& stmt : branch) {
      const auto* declare = stmt.as<Declare>();
      const auto* assign = stmt.as<Assign>();
      if (declare && (!declare->value || can_speculate(declare->value))) {
        if (declare->value && std::ranges::any_of(choices.assignments, [&](const Assign& earlier) {
              return uses(declare->value, earlier.var);
            })) {
          return std::nullopt;
        }
        choices.declarations.push_back(stmt);
      } else if (assign && !choices.find(assign->var) && assign->var->type.lanes == 1) {
        choices.assignments.push_back(*assign);
      } else {
        return std::nullopt;
      }
    }
    return choices;
  }

  bool convert(const If& branch, Block& result) {
    const std::optional<Choices> then = choices_in(branch.then), otherwise = choices_in(branch.otherwise);
    if (!then || !otherwise) return false;
    std::vector<Assign> all = then->assignments;
    std::ranges::copy_if(otherwise->assignments, std::back_inserter(all),
                         [&](const Assign& assign) { return !then->find(assign.var); });
    if (!is_worthwhile(all, *then, *otherwise)) return false;

    const Var condition = temporary(Scalar::Bool, "choice");
    result.emplace_back(Declare{condition, branch.condition});
    append(result, then->declarations);
    append(result, otherwise->declarations);
    for (Assign& assign : all) {
      const Assign *first = then->find(assign.var), *second = otherwise->find(assign.var);
      const bool only_value = undefined_.contains(assign.var) && census_[assign.var.get()].assignments == 1 &&
                              declared_next_to(result, assign.var) && can_speculate(assign.value);
      if (!only_value) {
        assign.value =
            select(ref(condition), first ? first->value : ref(assign.var), second ? second->value : ref(assign.var));
      }
      result.emplace_back(std::move(assign));
    }
    return true;
  }

  /// A variable declared further out could hold a value from an earlier iteration.
  static bool declared_next_to(const Block& block, const Var& var) {
    return std::any_of(block.rbegin(), block.rend(), [&](const Stmt& stmt) {
      const auto* declare = stmt.as<Declare>();
      return declare && declare->var == var;
    });
  }

  /// The user's own conditional assignments stay as written, and no value may read a variable set before it.
  static bool is_worthwhile(const std::vector<Assign>& all, const Choices& then, const Choices& otherwise) {
    for (const Assign& assign : all) {
      const Assign *first = then.find(assign.var), *second = otherwise.find(assign.var);
      const bool picks = first && second && !uses(first->value, assign.var) && !uses(second->value, assign.var);
      if (!assign.var->temporary && !(picks && all.size() == 1)) return false;
      for (const Choices* side : {&then, &otherwise}) {
        for (const Assign& other : side->assignments) {
          if (other.var != assign.var && uses(other.value, assign.var)) return false;
        }
      }
    }
    return !all.empty();
  }

  Census census_;
  VarSet undefined_;
};

}  // namespace

bool convert_branches(Block& block) {
  Converter converter(block);
  converter.run(block);
  return converter.changed;
}

}  // namespace loft::ir
