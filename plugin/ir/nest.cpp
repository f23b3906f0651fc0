#include "ir/nest.hpp"

#include <unordered_set>

#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

class Collector {
 public:
  Signature signature;

  void add(const Block& block) {
    for_each_stmt(block, [this](const Stmt& stmt) {
      if (const auto* declare = stmt.as<DeclareArray>()) add(declare->array->size);
      if (const auto* store = stmt.as<Store>()) add(store->array);
      if (const auto* atomic = stmt.as<Atomic>()) add(atomic->array);
      for (const Expr* expr : expressions_of(stmt)) add(*expr);
    });
  }

  void add(const Expr& expr) {
    for_each_node(expr, [this](const Expr& node) {
      if (node->op == Op::Load) add(node->array);
      if (node->op == Op::Variable && node->var->definition && is_new(node->var.get())) {
        (is_constant(node->var) ? signature.constants : signature.values).push_back(node->var);
      }
      if (node->op == Op::Call && is_new(node->function.get())) {
        add(node->function->body);
        add(node->function->result);
        signature.functions.push_back(node->function);
      }
    });
  }

 private:
  void add(const ArrayRef& array) {
    if (array->space == Space::Private || array->space == Space::Shared || !is_new(array.get())) return;
    (array->space == Space::Table ? signature.tables : signature.arrays).push_back(array);
  }
  bool is_new(const void* thing) { return seen_.insert(thing).second; }

  std::unordered_set<const void*> seen_;
};

}  // namespace

Signature signature_of(const Kernel& kernel) {
  Collector collector;
  collector.add(kernel.body);
  for (const Expr& threads : kernel.threads) collector.add(threads);
  if (kernel.resident) collector.add(kernel.resident);
  for (const Shape& shape : kernel.shapes) {
    for (const Expr& extent : shape.leading) collector.add(extent);
    if (shape.first) collector.add(shape.first);
  }
  return std::move(collector.signature);
}

}  // namespace loft::ir
