#include <algorithm>
#include <utility>

#include <llvm/Support/SaveAndRestore.h>

#include "frontend/attributes.hpp"
#include "frontend/lower/lowerer.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"
#include "ir/walk.hpp"

namespace loft::frontend {

using namespace clang;

namespace {

constexpr int most_unrolled_trips = 16;
constexpr int most_unrolled_copies = 81;  // of a body inside several unrolled loops
constexpr std::size_t deepest_nest = 32;

std::int64_t positive_argument(Context& context, const Expr& argument) {
  const Context::At at(context, argument.getExprLoc());
  const std::optional<llvm::APSInt> value = argument.getIntegerConstantExpr(context.ast);
  if (!value || !value->isStrictlyPositive()) context.refuse("a loop hint must be a positive integer constant");
  return std::int64_t(value->getLimitedValue(1 << 20));
}

bool mentions(const Stmt& stmt, const VarDecl& variable) {
  const auto* name = dyn_cast<DeclRefExpr>(&stmt);
  return name ? name->getDecl() == &variable : std::ranges::any_of(stmt.children(), [&](const Stmt* child) {
    return child && mentions(*child, variable);
  });
}

}  // namespace

Lowerer::Lowerer(Knowledge& knowledge, const FunctionDecl& function)
    : knowledge_(knowledge), context_(knowledge.context), code_(context_.code), memory_(context_, knowledge.host) {
  frames_.emplace_back().function = &function;
}

ir::Block Lowerer::lower_parallel_loop(const AttributedStmt& loop) {
  const std::optional<LoopParts> parts = parts_of(loop);
  const Context::At at(context_, loop.getSubStmt()->getBeginLoc());
  parallel_loop_ = parts->source;
  return code_.apart([&] { statement(&loop); });
}

std::optional<Lowerer::LoopParts> Lowerer::parts_of(const Stmt& source) {
  if (const auto* s = dyn_cast<AttributedStmt>(&source)) {
    std::optional<LoopParts> parts = parts_of(*s->getSubStmt());
    if (parts) parts->attributes.push_back(s);
    return parts;
  }
  if (const auto* s = dyn_cast<ForStmt>(&source)) {
    return {{s, s->getInit(), s->getConditionVariableDeclStmt(), nullptr, s->getCond(), s->getInc(), s->getBody()}};
  }
  if (const auto* s = dyn_cast<CXXForRangeStmt>(&source)) {
    const std::vector<const Stmt*> range{s->getRangeStmt(), s->getBeginStmt(), s->getEndStmt()};
    return {{s, s->getInit(), nullptr, s->getLoopVarStmt(), s->getCond(), s->getInc(), s->getBody(), range}};
  }
  if (const auto* s = dyn_cast<WhileStmt>(&source)) {
    return {{s, nullptr, s->getConditionVariableDeclStmt(), nullptr, s->getCond(), nullptr, s->getBody()}};
  }
  if (const auto* s = dyn_cast<DoStmt>(&source)) {
    return {{.source = s, .condition = s->getCond(), .body = s->getBody(), .tests_last = true}};
  }
  return std::nullopt;
}

ir::Hints Lowerer::hints_of(const LoopParts& parts) {
  ir::Hints hints;
  for (const AttributedStmt* attributed : parts.attributes) {
    hints.parallel = hints.parallel || !attributes_named(*attributed, "parallel").empty();
    for (const AnnotateAttr* tile : attributes_named(*attributed, "tile")) {
      for (const Expr* size : tile->args()) hints.tile.push_back(positive_argument(context_, *size));
    }
    for (const AnnotateAttr* hint : attributes_named(*attributed, "unroll")) {
      hints.unroll = positive_argument(context_, **hint->args_begin());
    }
    for (const AnnotateAttr* hint : attributes_named(*attributed, "vectorize")) {
      hints.vectorize = positive_argument(context_, **hint->args_begin());
    }
  }
  return hints;
}

void Lowerer::apply_extents(const LoopParts& parts) {
  // The arguments have had no conversions, and the program itself never evaluates them.
  const auto evaluate = [&](const Expr* argument) -> Value {
    if (!argument->isGLValue()) return rvalue(argument);
    return argument->getType()->isArrayType() ? memory_.decay(lvalue(argument)) : value_in(argument);
  };
  const auto apply = [&](const Expr* array, const Expr* count) {
    const Context::At at(context_, array->getExprLoc());
    if (!(array->getType()->isPointerType() || array->getType()->isArrayType()) ||
        !count->getType()->isIntegralOrUnscopedEnumerationType()) {
      context_.refuse("'loft::extent' takes pairs of a pointer and an integer count");
    }
    const std::int64_t stride =
        size_of(context_, context_.ast.getAdjustedParameterType(array->getType())->getPointeeType());
    const Pointer end = std::get<Pointer>(evaluate(array)).advanced(std::get<ir::Expr>(evaluate(count)), stride);
    for (const Target& target : end.targets) {
      const auto* region = dynamic_cast<const HostRegion*>(target.region);
      if (!region || region->buffer()->parent) continue;
      if (target.offset.is_host()) {
        region->buffer()->size = ir::cast(ir::Scalar::I64, target.offset.in_units(1));
      } else if (parts.source == parallel_loop_) {
        context_.refuse("this extent cannot be computed before the loop starts; put the count in a variable");
      }
    }
  };
  for (const AttributedStmt* attributed : parts.attributes) {
    for (const AnnotateAttr* extent : attributes_named(*attributed, "extent")) {
      knowledge_.has_extents = true;
      code_.branch([&] {
        for (const auto* pair = extent->args_begin(); pair != extent->args_end(); pair += 2) apply(pair[0], pair[1]);
      });
    }
  }
}

/// In `for (p = first; ...)` the pointer gets a local stand-in, which can point anywhere. Returns each variable with
/// its stand-in.
std::vector<std::pair<Place, Place>> Lowerer::localise_iterators(const Stmt* init) {
  const auto* expr = dyn_cast_or_null<Expr>(init);
  const auto* binary = expr ? dyn_cast<BinaryOperator>(unwrapped(expr)) : nullptr;
  const auto* call = expr ? dyn_cast<CXXOperatorCallExpr>(unwrapped(expr)) : nullptr;
  if (binary && binary->isCommaOp()) {
    auto all = localise_iterators(binary->getLHS());
    llvm::append_range(all, localise_iterators(binary->getRHS()));
    return all;
  }
  const Expr* target = binary && binary->getOpcode() == BO_Assign ? binary->getLHS()
                       : call && call->getOperator() == OO_Equal  ? call->getArg(0)
                                                                  : nullptr;
  const auto* name = target ? dyn_cast<DeclRefExpr>(target->IgnoreParens()) : nullptr;
  const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (!variable || target->getType()->isArithmeticType() ||
      mentions(*(binary ? binary->getRHS() : call->getArg(1)), *variable)) {
    return {};
  }
  const Place outer = lvalue(target);
  return {{outer, outer_variables_[variable] = allocate(variable, outer.type, variable->getNameAsString(), true)}};
}

void Lowerer::loop(const LoopParts& parts) {
  const Context::At at(context_, parts.source->getBeginLoc());
  const ir::Hints hints = hints_of(parts);
  const auto stand_ins = localise_iterators(parts.source == parallel_loop_ ? parts.init : nullptr);
  statement(parts.init);
  for (const Stmt* declaration : parts.range) statement(declaration);
  apply_extents(parts);

  const bool is_for_threads = hints.parallel || hints.vectorize || !hints.tile.empty();
  if (is_for_threads || hints.unroll == 1) context_.unrolls[parts.source] = false;
  bool runs_again = true;
  const bool is_block =
      parts.tests_last && parts.condition->EvaluateAsBooleanCondition(runs_again, context_.ast) && !runs_again;
  if (is_block || context_.in_library()) context_.unrolls.try_emplace(parts.source, true);
  const auto tried = context_.unrolls.find(parts.source);
  if (tried != context_.unrolls.end() && tried->second) return unroll(parts);
  repeat(parts, hints);
  for (const auto& [outer, stand_in] : stand_ins) memory_.copy(outer, stand_in);
}

ir::Expr Lowerer::loop_condition(const LoopParts& parts) {
  const llvm::SaveAndRestore point(point_, code_.declaration_point());
  statement(parts.condition_variable);
  ir::Expr condition = ir::boolean(true);
  if (parts.condition) lifetime([&] { condition = scalar(parts.condition); });
  return condition;
}

void Lowerer::iteration(const LoopParts& parts, int break_label) {
  frame().breaks.push_back({break_label, live_objects_.size()});
  code_.scope([&](int next) {
    frame().continues.push_back({next, live_objects_.size()});
    lifetime([&] {
      statement(parts.element);
      statement(parts.body);
    });
    frame().continues.pop_back();
  });
  frame().breaks.pop_back();
  const llvm::SaveAndRestore body(body_point_, parts.source == parallel_loop_ ? 0 : body_point_);
  statement(parts.step);
}

void Lowerer::repeat(const LoopParts& parts, const ir::Hints& hints) {
  if (context_.loops.size() == deepest_nest) {
    context_.refuse("loops nest more than " + std::to_string(deepest_nest) + " deep");
  }
  const bool is_outermost = context_.loops.empty() && parts.source == parallel_loop_;
  const auto test = [&] { code_.emit(ir::If{ir::negation(loop_condition(parts)), {ir::Break{}}, {}}); };
  context_.loops.push_back({parts.source, code_.declaration_point()});
  ir::Block body = code_.body([&] {
    if (!parts.tests_last) test();
    if (is_outermost) {
      body_point_ = code_.declaration_point();
      return iteration(parts, Jump::forbidden);
    }
    code_.conditionally([&] { iteration(parts, Jump::loop); });
    if (parts.tests_last && code_.is_reachable()) test();
  });
  context_.loops.pop_back();
  code_.emit(ir::While{std::move(body), hints, context_.here()});
}

void Lowerer::unroll(const LoopParts& parts) {
  const auto give_up = [&](const Stmt* loop) {
    context_.unrolls[loop] = false;
    throw Restart{};
  };
  const auto goes_on = [&] {
    const std::optional<std::int64_t> decided = ir::as_integer(loop_condition(parts));
    if (!decided) give_up(parts.source);
    return *decided != 0;
  };
  unrolling_.emplace_back(parts.source, 0);
  code_.scope([&](int end) {
    for (bool is_first = true; code_.is_reachable() && ((is_first && parts.tests_last) || goes_on());
         is_first = false) {
      if (++unrolling_.back().second > most_unrolled_trips) give_up(parts.source);
      int copies = 1;
      for (const auto& [loop, trips] : llvm::reverse(unrolling_)) {
        copies *= trips;
        if (copies > most_unrolled_copies) give_up(loop);
      }
      iteration(parts, end);
    }
  });
  unrolling_.pop_back();
}

}  // namespace loft::frontend
