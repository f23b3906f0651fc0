#include <map>
#include <utility>

#include "ir/build.hpp"
#include "ir/simplify/passes.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

using Elements = std::unordered_map<ArrayRef, std::map<std::int64_t, Var>>;

/// The private arrays that are only ever given literal subscripts, with a variable for each element that is used.
Elements splittable_arrays(const Block& block) {
  Elements elements;
  const auto note = [&](const ArrayRef& array, const Expr& index, bool is_scalar) {
    const auto found = elements.find(array);
    if (found == elements.end()) return;
    const auto position = as_integer(index);
    if (!position || !is_scalar) {
      elements.erase(found);
    } else if (Var& var = found->second[*position]; !var) {
      var = temporary(array->element, array->name + "_" + std::to_string(*position));
    }
  };
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (const auto* s = stmt.as<DeclareArray>(); s && s->array->space == Space::Private) elements[s->array];
    if (const auto* s = stmt.as<Store>()) note(s->array, s->index, s->value->type.lanes == 1);
    if (const auto* s = stmt.as<Atomic>()) note(s->array, s->index, false);
  });
  if (elements.empty()) return elements;
  for_each_node(block, [&](const Expr& node) {
    if (node->op == Op::Load) note(node->array, node->operands[0], node->type.lanes == 1);
  });
  return elements;
}

void replace_statements(Block& block, const Elements& elements) {
  Block result;
  for (Stmt& stmt : block) {
    for (Block* inner : blocks_of(stmt)) replace_statements(*inner, elements);
    const auto* declare = stmt.as<DeclareArray>();
    const auto* store = stmt.as<Store>();
    if (declare && elements.contains(declare->array)) {
      for (const auto& [position, var] : elements.at(declare->array)) result.emplace_back(Declare{var, nullptr});
    } else if (store && elements.contains(store->array)) {
      result.emplace_back(Assign{elements.at(store->array).at(*as_integer(store->index)), store->value, store->at});
    } else {
      result.push_back(std::move(stmt));
    }
  }
  block = std::move(result);
}

}  // namespace

bool split_arrays(Block& block) {
  const Elements elements = splittable_arrays(block);
  if (elements.empty()) return false;
  rewrite(block, [&](const Expr& node) {
    const auto found = node->op == Op::Load ? elements.find(node->array) : elements.end();
    return found == elements.end() ? node : ref(found->second.at(*as_integer(node->operands[0])));
  });
  replace_statements(block, elements);
  return true;
}

}  // namespace loft::ir
