#include "frontend/lower/lowerer.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"

namespace loft::frontend {

using namespace clang;

const Expr* Lowerer::unwrapped(const Expr* source) {
  for (;;) {
    source = source->IgnoreParens();
    if (const auto* e = dyn_cast<ExprWithCleanups>(source)) {
      source = e->getSubExpr();
    } else if (const auto* e = dyn_cast<ConstantExpr>(source); e && !e->hasAPValueResult()) {
      source = e->getSubExpr();
    } else if (const auto* e = dyn_cast<CXXBindTemporaryExpr>(source)) {
      source = e->getSubExpr();
    } else if (const auto* e = dyn_cast<CXXDefaultArgExpr>(source)) {
      source = e->getExpr();
    } else if (const auto* e = dyn_cast<CXXDefaultInitExpr>(source)) {
      source = e->getExpr();
    } else if (const auto* e = dyn_cast<SubstNonTypeTemplateParmExpr>(source)) {
      source = e->getReplacement();
    } else if (const auto* e = dyn_cast<CXXRewrittenBinaryOperator>(source)) {
      source = e->getSemanticForm();
    } else if (const auto* e = dyn_cast<PackIndexingExpr>(source)) {
      source = e->getSelectedExpr();
    } else if (const auto* e = dyn_cast<InitListExpr>(source); e && e->isSemanticForm() && e->isTransparent()) {
      source = e->getInit(0);
    } else if (const auto* e = dyn_cast<ConstantExpr>(source);
               e && (e->isGLValue() || !e->getType()->isArithmeticType())) {
      source = e->getSubExpr();
    } else {
      return source;
    }
  }
}

Value Lowerer::rvalue(const Expr* source) {
  source = unwrapped(source);
  const Context::At at(context_, source->getExprLoc());
  if (source->isGLValue()) return value_in(source);
  if (const auto* e = dyn_cast<CastExpr>(source)) return cast(*e);
  if (const auto* e = dyn_cast<BinaryOperator>(source)) return binary(*e);
  if (const auto* e = dyn_cast<UnaryOperator>(source)) return unary(*e);
  if (const auto* e = dyn_cast<CallExpr>(source)) {
    const Value result = call(*e);
    return result.index() == 0 ? memory_.zero_of(e->getType()) : result;
  }
  if (const auto* e = dyn_cast<AbstractConditionalOperator>(source)) {
    return conditional(*e, [&](const Expr* arm) { return rvalue(arm); });
  }
  if (isa<CXXThisExpr>(source)) return self();
  return other_rvalue(*source);
}

Value Lowerer::other_rvalue(const Expr& source) {
  const QualType type = source.getType();
  if (const auto* e = dyn_cast<AtomicExpr>(&source)) return atomic(*e);
  if (const auto* e = dyn_cast<CXXNewExpr>(&source)) return placement_new(*e);
  if (const auto* e = dyn_cast<OpaqueValueExpr>(&source)) return memory_.load(opaque_values_.at(e));
  if (const auto* e = dyn_cast<CompoundLiteralExpr>(&source)) return rvalue(e->getInitializer());
  if (const auto* e = dyn_cast<ConvertVectorExpr>(&source)) return convert(rvalue(e->getSrcExpr()), type);
  if (const auto* e = dyn_cast<ArraySubscriptExpr>(&source)) return memory_.load(subscript(*e));
  if (const auto* e = dyn_cast<ExtVectorElementExpr>(&source)) return memory_.load(swizzle(*e));
  if (const auto* e = dyn_cast<ImaginaryLiteral>(&source)) {
    const ir::Expr part = scalar(e->getSubExpr());
    return Lanes{ir::integer(part->type.scalar, 0), part};
  }
  if (isa<ArrayInitIndexExpr>(source)) return ir::cast(ir::Scalar::U64, array_indices_.back());
  if (isa<CXXNullPtrLiteralExpr, ImplicitValueInitExpr, CXXScalarValueInitExpr>(source)) return memory_.zero_of(type);
  if (const auto* e = dyn_cast<ShuffleVectorExpr>(&source); e && e->getNumSubExprs() > 2) {
    Lanes all = std::get<Lanes>(rvalue(e->getExpr(0))), chosen;
    llvm::append_range(all, std::get<Lanes>(rvalue(e->getExpr(1))));
    for (unsigned k = 0; k + 2 < e->getNumSubExprs(); ++k) {
      chosen.push_back(all.at(std::max<std::int64_t>(0, e->getShuffleMaskIdx(k).getExtValue())));
    }
    return chosen;
  }
  if (const auto* e = dyn_cast<InitListExpr>(&source)) {
    if (!lanes_of(type)) return e->getNumInits() == 0 ? memory_.zero_of(type) : rvalue(e->getInit(0));
    Lanes lanes = std::get<Lanes>(memory_.zero_of(type));
    auto next = lanes.begin();
    for (const Expr* init : e->inits()) {
      const Value part = rvalue(init);
      const auto* several = std::get_if<Lanes>(&part);
      next = std::ranges::copy(several ? *several : Lanes{std::get<ir::Expr>(part)}, next).out;
    }
    return lanes;
  }
  if (const auto* e = dyn_cast<StmtExpr>(&source)) {
    const CompoundStmt& block = *e->getSubStmt();
    const auto* last = block.body_empty() || type->isVoidType() ? nullptr : dyn_cast<Expr>(block.body_back());
    for (const Stmt* inner : block.body()) {
      if (inner != last) statement(inner);
    }
    return last ? rvalue(last) : Value();
  }
  // Literals, enumerators, sizeof, type traits and the like.
  if (Expr::EvalResult result; source.EvaluateAsRValue(result, context_.ast) && !result.HasSideEffects) {
    if (ir::Expr literal = literal_of(context_, result.Val, type)) return literal;
  }
  unsupported(source);
}

Value Lowerer::value_in(const Expr* source) {
  // Reading each alternative where it is chosen needs no pointer with alternatives.
  const auto* choice = dyn_cast<ConditionalOperator>(unwrapped(source));
  if (choice) return conditional(*choice, [&](const Expr* arm) { return value_in(arm); });
  const Place place = lvalue(source);
  const Context::At at(context_, source->getExprLoc());
  return memory_.load(place);
}

void Lowerer::discard(const Expr* source) {
  if (source->isGLValue() || source->getType()->isRecordType() || source->getType()->isArrayType()) {
    materialise(source);
  } else {
    rvalue(source);
  }
}

Value Lowerer::conditional(const AbstractConditionalOperator& source, const std::function<Value(const Expr*)>& arm) {
  if (const auto* shared = dyn_cast<BinaryConditionalOperator>(&source)) {
    opaque_values_.insert_or_assign(shared->getOpaqueValue(), materialise(shared->getCommon()));
  }
  const Value condition = rvalue(source.getCond());
  if (const auto* mask = std::get_if<Lanes>(&condition)) {
    Lanes lanes = std::get<Lanes>(arm(source.getTrueExpr()));
    const Lanes others = std::get<Lanes>(arm(source.getFalseExpr()));
    const bool by_sign = source.getCond()->getType()->isExtVectorType();
    for (std::size_t k = 0; k < lanes.size(); ++k) {
      const ir::Expr& bits = (*mask)[k];
      const ir::Scalar with_sign = plan::integer_type(plan::size_of(bits->type.scalar), true);
      const ir::Expr test =
          by_sign ? ir::less(ir::cast(with_sign, bits), ir::integer(with_sign, 0)) : ir::cast(ir::Scalar::Bool, bits);
      lanes[k] = ir::select(test, lanes[k], others[k]);
    }
    return lanes;
  }
  return either(
      std::get<ir::Expr>(condition), [&] { return arm(source.getTrueExpr()); },
      [&] { return arm(source.getFalseExpr()); });
}

Value Lowerer::either(const ir::Expr& condition, const std::function<Value()>& then,
                      const std::function<Value()>& otherwise) {
  if (const auto decided = ir::as_integer(condition)) return *decided ? then() : otherwise();
  Merge merge(code_);
  const std::size_t live = live_objects_.size();
  std::vector<Value> values;
  bool emitted = false;
  const auto take = [&](const std::function<Value()>& arm) {
    const std::size_t before = code_.size();
    values.push_back(arm());
    emitted = emitted || code_.size() != before;
    merge.add(values.back());
  };
  code_.emit_if(condition, [&] { take(then); }, [&] { take(otherwise); });
  if (live_objects_.size() != live) context_.refuse("a temporary with a destructor is made in only one branch here");
  // Without statements in either arm the result is an expression, which the host may be able to compute.
  const auto *first = std::get_if<ir::Expr>(&values[0]), *second = std::get_if<ir::Expr>(&values[1]);
  if (!emitted && first && second) return ir::select(condition, *first, *second);
  return merge.result();
}

void Lowerer::unsupported(const Stmt& source) const {
  if (isa<CXXThrowExpr, CXXTryStmt>(source)) {
    context_.refuse(
        "exceptions cannot be used in a parallel loop; use 'assert', or set a flag and throw after the loop");
  }
  if (isa<CXXNewExpr, CXXDeleteExpr>(source)) {
    context_.refuse("memory cannot be allocated or freed in a parallel loop; use a local array, or allocate before it");
  }
  if (isa<LabelStmt, SwitchCase>(source)) {
    context_.refuse("a parallel loop cannot jump to this label; put it directly in its block or 'switch'");
  }
  context_.refuse(std::string("this kind of code (") + source.getStmtClassName() +
                  ") cannot be used in a parallel loop");
}

}  // namespace loft::frontend
