#include <algorithm>
#include <set>
#include <utility>

#include "analysis/analysis.hpp"
#include "analysis/plan/access_list.hpp"
#include "analysis/plan/work.hpp"
#include "emit/emit.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::analysis {
namespace {

using namespace ir;

/// Whether any node of the block, or of the functions that it calls, passes the test.
bool any_node_in(const Block& block, const std::function<bool(const Expr&)>& test) {
  bool found = false;
  for_each_node(block, [&](const Expr& node) {
    if (found || test(node)) {
      found = true;
    } else if (node->op == Op::Call) {
      found = any_node_in(node->function->body, test) || any_node_in({Declare{{}, node->function->result}}, test);
    }
  });
  return found;
}

bool is_inexact_call(const Expr& node) {
  static const std::set<std::string> exact{"fabs",  "sqrt", "fma",       "fmin",     "fmax",  "floor", "ceil", "trunc",
                                           "round", "rint", "nearbyint", "copysign", "ldexp", "fmod",  "fdim"};
  return node->op == Op::Math && plan::is_float(node->type.scalar) && !exact.contains(node->name);
}

bool bounds_inner_loop(const Block& body, const Var& value) {
  bool found = false;
  for_each_stmt(body, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<For>();
    found |= loop && is_host(loop->begin) && is_host(loop->end) && loop->at.line > 0 && !loop->hints.parallel &&
             (uses(loop->begin, value) || uses(loop->end, value));
  });
  return found;
}

class PlanBuilder {
 public:
  explicit PlanBuilder(const Nest& nest)
      : nest_(nest),
        flow_(nest.loop),
        tables_(plan_, [this](std::uint64_t bits) { return accesses_.add_separation(bits); }),
        accesses_(nest, flow_, plan_, tables_) {}

  plan::Plan build(std::span<const Variant> variants) {
    plan_.file = nest_.file;
    plan_.line = nest_.loop.at.line;
    plan_.trips = tables_.value(trips_of(nest_.loop));
    plan_.work = tables_.value(estimate_work(nest_.loop));
    plan_.failures = nest_.failures;
    accesses_.add_accesses_and_checks();
    for (const Carried& carried : nest_.carried) add_result(carried);
    note_tolerances();
    for (const Variant& variant : variants) add_variant(variant);
    return std::move(plan_);
  }

 private:
  void add_result(const Carried& carried) {
    const bool reassociated = std::ranges::any_of(flow_.root().recurrences, [&](const Recurrence& recurrence) {
      return recurrence.reassociates() && std::ranges::count(recurrence.members, carried.var, &Carry::var) > 0;
    });
    if (carried.rerun_if_nan >= 0) plan_.checks.push_back({tables_.value(boolean(true))});
    plan_.results.push_back({carried.var->name, carried.var->type.scalar, tables_.value(carried.address),
                             tables_.value(carried.stored), tables_.value(carried.final), reassociated});
  }

  void note_tolerances() {
    plan_.approximate = nest_.contract || any_node_in(nest_.loop.body, is_inexact_call);
    for (const FlowLoop& loop : flow_.loops)
      plan_.approximate |= std::ranges::any_of(loop.recurrences, &Recurrence::reassociates);
    for (const Effect& effect : flow_.effects) {
      if (!effect.writes()) continue;
      // `c[i] += x` in an inner loop is a reduction, like a variable's.
      const bool accumulates =
          effect.old && effect.loop->parent && flow_.graph.is_invariant(effect.index, effect.loop->first);
      const bool revisited = effect.old && effect.loop->parent && effect.loop->parent->parent &&
                             flow_.graph.dependents({effect.old}, false).contains(effect.value);
      const auto* atomic = effect.stmt->as<Atomic>();
      plan_.approximate |= plan::is_float(effect.array->element) && (atomic || accumulates || revisited);
      plan_.unordered |= atomic && (atomic->previous || atomic->kind >= Atomic::Kind::Exchange);
    }
  }

  plan::Parameter parameter_for(const ArrayRef& array) {
    using Kind = plan::Parameter::Kind;
    switch (array->space) {
      case Space::RowOffsets: return {Kind::RowOffsets, tables_.buffer(array->buffer)};
      case Space::Scratch: return {Kind::Scratch, array->scratch};
      case Space::Results: return {Kind::Results};
      case Space::Status: return {Kind::Status};
      default: return {Kind::Buffer, tables_.buffer(array->buffer)};
    }
  }

  void add_constant(const Var& constant, plan::Variant& variant) {
    const plan::Id id = tables_.value(ref(constant));
    if (std::ranges::count(variant.constants, id) == 0) variant.constants.push_back(id);
  }

  void add_step(const Kernel& kernel, plan::Variant& variant) {
    const Signature signature = signature_of(kernel);
    plan::Step step{kernel.name, {}, tables_.values(kernel.groups), tables_.values(kernel.threads)};
    for (const ArrayRef& array : signature.arrays) step.parameters.push_back(parameter_for(array));
    for (const Var& value : signature.values) {
      step.parameters.push_back({plan::Parameter::Kind::Value, tables_.value(ref(value)), emit::fixing_macro(value),
                                 bounds_inner_loop(kernel.body, value)});
    }
    for (const Var& constant : signature.constants) add_constant(constant, variant);
    variant.uses_double |= any_node_in(kernel.body, [](const Expr& node) { return node->type.scalar == Scalar::F64; });
    variant.steps.push_back(std::move(step));
  }

  void add_variant(const Variant& source) {
    plan::Variant variant{.name = source.name,
                          .targets = source.targets,
                          .condition = tables_.value(source.condition),
                          .checking = source.checking,
                          .sliced = source.sliced,
                          .repeats = source.repeats,
                          .source = tables_.buffer(source.source),
                          .destination = tables_.buffer(source.destination)};
    for (const Var& constant : source.constants) add_constant(constant, variant);
    if (source.disjoint && source.disjoint->var) add_constant(source.disjoint->var, variant);
    for (const Scratch& scratch : source.scratch)
      variant.scratch.push_back({tables_.value(scratch.bytes), scratch.fill});
    for (const Kernel& kernel : source.kernels) add_step(kernel, variant);
    plan_.variants.push_back(std::move(variant));
  }

  const Nest& nest_;
  Flow flow_;
  plan::Plan plan_;
  PlanTables tables_;
  AccessList accesses_;
};

}  // namespace

plan::Plan make_plan(const Nest& nest, std::span<const Variant> variants) { return PlanBuilder(nest).build(variants); }

}  // namespace loft::analysis
