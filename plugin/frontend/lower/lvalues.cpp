#include "frontend/lower/liveness.hpp"
#include "frontend/lower/lowerer.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"

namespace loft::frontend {

using namespace clang;

Place Lowerer::lvalue(const Expr* source) {
  source = unwrapped(source);
  const Context::At at(context_, source->getExprLoc());
  const QualType type = source->getType();
  if (const auto* e = dyn_cast<DeclRefExpr>(source)) return named(*e->getDecl());
  if (const auto* e = dyn_cast<MemberExpr>(source)) return member(*e);
  if (const auto* e = dyn_cast<ArraySubscriptExpr>(source)) return subscript(*e);
  if (const auto* e = dyn_cast<ExtVectorElementExpr>(source)) return swizzle(*e);
  if (const auto* e = dyn_cast<CastExpr>(source)) return lvalue_cast(*e);
  if (const auto* e = dyn_cast<BinaryOperator>(source)) return lvalue_operator(*e);
  if (const auto* e = dyn_cast<CallExpr>(source)) {
    const Value result = call(*e);
    return {result.index() == 0 ? Pointer::to(nullptr) : std::get<Pointer>(result), type};
  }
  if (const auto* e = dyn_cast<StringLiteral>(source)) return knowledge_.tables.text(*e);
  if (const auto* e = dyn_cast<OpaqueValueExpr>(source)) return opaque_values_.at(e);
  if (const auto* e = dyn_cast<MaterializeTemporaryExpr>(source)) return materialise(e->getSubExpr());
  if (const auto* e = dyn_cast<CompoundLiteralExpr>(source)) return materialise(e->getInitializer());
  if (const auto* e = dyn_cast<UnaryOperator>(source)) {
    if (e->getOpcode() == UO_Deref) return {pointer(e->getSubExpr()), type};
    if (e->isIncrementDecrementOp()) return increment(*e).first;
    const Place whole = lvalue(e->getSubExpr());
    return whole.type->isAnyComplexType() ? memory_.element(whole, e->getOpcode() == UO_Imag ? 1 : 0) : whole;
  }
  if (const auto* e = dyn_cast<AbstractConditionalOperator>(source)) {
    const Value chosen = conditional(*e, [&](const Expr* arm) -> Value {
      const Place place = lvalue(arm);
      if (place.bit_field || !place.swizzle.empty()) unsupported(*source);
      return place.at;
    });
    return {std::get<Pointer>(chosen), type};
  }
  unsupported(*source);
}

Place Lowerer::named(const ValueDecl& declared) {
  if (const auto found = frame().variables.find(&declared); found != frame().variables.end()) return found->second;
  if (const FieldDecl* capture = frame().captures.lookup(&declared)) {
    return memory_.referent(memory_.member(*frame().closure, *capture));
  }
  if (const auto* variable = dyn_cast<VarDecl>(&declared)) return outer_variable(*variable);
  if (const auto* binding = dyn_cast<BindingDecl>(&declared)) {
    const ValueDecl* whole = binding->getDecomposedDecl();
    const bool is_root = frames_.size() == 1 && !frame().variables.contains(whole) &&
                         !knowledge_.tables.find(*clang::cast<VarDecl>(whole));
    if (!is_root) return lvalue(binding->getBinding());
    if (binding->getBinding()->refersToBitField()) context_.refuse("copy this binding of a bit-field to a variable");
    return {Pointer::to(&knowledge_.host.root(binding)), binding->getType().getNonReferenceType()};
  }
  if (const auto* function = dyn_cast<FunctionDecl>(&declared)) {
    auto& region = knowledge_.function_pointers[function];
    if (!region) region = std::make_unique<FunctionRegion>(context_, *function);
    return {Pointer::to(region.get()), function->getType()};
  }
  if (const auto* object = dyn_cast<TemplateParamObjectDecl>(&declared)) {
    if (const auto table = knowledge_.tables.find(object, "parameter", object->getType(), object->getValue()))
      return *table;
  }
  context_.refuse("'" + declared.getNameAsString() + "' cannot be used in a parallel loop");
}

Place Lowerer::outer_variable(const VarDecl& variable) {
  if (const auto table = knowledge_.tables.find(variable)) return *table;
  if (const auto found = outer_variables_.find(&variable); found != outer_variables_.end()) return found->second;
  const QualType type = variable.getType();
  if (variable.hasLocalStorage() && frames_.size() > 1) {
    // A lambda may use a constant of the function around it without capturing it.
    if (!variable.getInit() || !variable.isUsableInConstantExpressions(context_.ast)) {
      context_.refuse("'" + variable.getNameAsString() + "' cannot be reached from the parallel loop");
    }
    return materialise(variable.getInit());
  }
  Place place;
  const auto [known, is_new] = knowledge_.dead_outside.try_emplace(&variable, false);
  if (is_new && body_point_) known->second = is_scratch(variable, *frames_.front().function, *parallel_loop_);
  if (known->second) {
    place = knowledge_.locals.allocate(&variable, type, variable.getNameAsString(), true, body_point_, 1);
  } else {
    place = {Pointer::to(&knowledge_.host.root(variable.getCanonicalDecl())), type.getNonReferenceType()};
    if (const VarDecl* definition = variable.getDefinition()) place.type = definition->getType().getNonReferenceType();
  }
  return outer_variables_[&variable] = place;
}

Place Lowerer::member(const MemberExpr& source) {
  const auto* field = dyn_cast<FieldDecl>(source.getMemberDecl());
  const Expr* object = source.getBase();
  if (!field) {
    if (object->HasSideEffects(context_.ast)) discard(object);
    return named(*source.getMemberDecl());
  }
  const Place record =
      source.isArrow() ? Place{pointer(object), object->getType()->getPointeeType()} : materialise(object);
  return memory_.referent(memory_.member(record, *field));
}

Place Lowerer::subscript(const ArraySubscriptExpr& source) {
  const Expr* base = source.getBase();
  if (!base->getType()->isPointerType()) {
    const Place whole = materialise(base);
    return memory_.element(whole, scalar(source.getIdx()));
  }
  const Pointer first = pointer(base);
  return {advance(first, scalar(source.getIdx()), source.getType()), source.getType()};
}

Pointer Lowerer::advance(const Pointer& first, ir::Expr index, QualType element, int sign) {
  while (!element->isVoidType() && !element->isConstantSizeType()) {
    const ArrayType& array = *context_.ast.getAsArrayType(element);
    const auto* variable = dyn_cast<VariableArrayType>(&array);
    if (variable && !is_unchanging(*variable->getSizeExpr(), *frames_.front().function)) {
      context_.refuse("the length of this array may have changed since its declaration; give it by a 'const' variable");
    }
    const ir::Expr length = variable
                                ? scalar(variable->getSizeExpr())
                                : ir::integer(ir::Scalar::I64, clang::cast<ConstantArrayType>(array).getSExtSize());
    index = ir::cast(ir::Scalar::I64, index) * ir::cast(ir::Scalar::I64, length);
    element = array.getElementType();
  }
  return first.advanced(index, sign * size_of(context_, element));
}

Place Lowerer::swizzle(const ExtVectorElementExpr& source) {
  const Expr* base = source.getBase();
  const Place whole = source.isArrow() ? Place{pointer(base), base->getType()->getPointeeType()} : materialise(base);
  SmallVector<std::uint32_t> lanes;
  source.getEncodedElementAccess(lanes);
  if (!source.getType()->isVectorType()) return memory_.element(whole, lanes[0]);
  Place place{whole.at, source.getType()};
  for (const std::uint32_t lane : lanes) place.swizzle.push_back(whole.swizzle.empty() ? lane : whole.swizzle.at(lane));
  return place;
}

Place Lowerer::lvalue_cast(const CastExpr& source) {
  const Expr* operand = source.getSubExpr();
  switch (source.getCastKind()) {
    case CK_NoOp:
    case CK_UserDefinedConversion: return lvalue(operand);
    case CK_LValueBitCast: return {lvalue(operand).at, source.getType()};
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase:
    case CK_BaseToDerived: return {to_related_class(lvalue(operand).at, source), source.getType()};
    default: unsupported(source);
  }
}

Place Lowerer::lvalue_operator(const BinaryOperator& source) {
  if (source.isAssignmentOp()) return assignment(source);
  if (source.isCommaOp()) {
    discard(source.getLHS());
    return lvalue(source.getRHS());
  }
  Pointer object = source.getOpcode() == BO_PtrMemI ? pointer(source.getLHS()) : materialise(source.getLHS()).at;
  const ir::Expr offset = scalar(source.getRHS());
  const std::int64_t alignment = context_.ast.getTypeAlignInChars(source.getType()).getQuantity();
  return {object.advanced(offset / alignment, alignment), source.getType()};
}

Place Lowerer::allocate(const void* origin, QualType type, const std::string& name, bool is_users) {
  const bool is_reserved = name.empty() || name.starts_with("__");
  return knowledge_.locals.allocate(origin, type, is_reserved ? "t" : name, is_users, point_, context_.loops.size());
}

Place Lowerer::materialise(const Expr* source) {
  if (source->isGLValue()) return lvalue(source);
  Place temporary = allocate(source, source->getType());
  initialise(temporary, source);
  if (has_destructor_code(temporary.type)) live_objects_.push_back(temporary);
  return temporary;
}

Pointer Lowerer::self() {
  if (frame().self) return *frame().self;
  if (frames_.size() > 1) context_.refuse("'this' cannot be reached from the parallel loop");
  return Pointer::to(&knowledge_.host.root(nullptr));
}

}  // namespace loft::frontend
