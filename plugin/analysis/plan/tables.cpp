#include "analysis/plan/tables.hpp"

#include <stdexcept>
#include <utility>

#include "ir/build.hpp"

namespace loft::analysis {

using namespace ir;

plan::Id PlanTables::value(const Expr& expr) {
  if (!expr) return plan::none;
  if (const auto known = ids_.find(expr); known != ids_.end()) return known->second;
  if (expr->op != Op::Variable) return ids_[expr] = add(*expr, expr->name);
  const Var& var = expr->var;
  if (!var->definition) throw std::logic_error("the plan needs '" + var->name + "', which is no host variable");
  return ids_[expr] = is_constant(var) ? add(*var->definition, var->name) : value(var->definition);
}

std::vector<plan::Id> PlanTables::values(const std::vector<Expr>& exprs) {
  std::vector<plan::Id> ids;
  ids.reserve(exprs.size());
  for (const Expr& expr : exprs) ids.push_back(value(expr));
  return ids;
}

plan::Id PlanTables::add(const Node& node, const std::string& name) {
  if (node.op >= Op::Variable && node.op < Op::Root) {
    throw std::logic_error("the runtime cannot compute a " + std::string(plan::name_of(node.op)));
  }
  plan::Value entry{node.op, node.type.scalar, values(node.operands), node.bits, name};
  if (node.op == Op::First || node.op == Op::End) entry.bits = buffer(node.array->buffer);
  if (node.op == Op::Separate) entry.bits = separation_(node.bits);
  const auto [place, added] =
      known_.try_emplace({entry.op, entry.type, entry.operands, entry.bits, entry.name}, plan::Id(plan_.values.size()));
  if (added) plan_.values.push_back(std::move(entry));
  return place->second;
}

int PlanTables::buffer(const BufferRef& buffer) {
  if (!buffer) return -1;
  if (const auto known = buffers_.find(buffer); known != buffers_.end()) return known->second;
  plan::Buffer entry{buffer->name, value(buffer->address), value(buffer->size), this->buffer(buffer->parent),
                     buffer->row_end};
  if (!buffer->table.empty()) {
    entry.address = value(operation(Op::TableAddress, Scalar::U64, {}, plan_.tables.size()));
    entry.size = value(integer(Scalar::I64, std::ssize(buffer->table)));
    entry.immutable = true;
    plan_.tables.push_back(buffer->table);
  }
  plan_.buffers.push_back(std::move(entry));
  return buffers_[buffer] = int(plan_.buffers.size()) - 1;
}

}  // namespace loft::analysis
