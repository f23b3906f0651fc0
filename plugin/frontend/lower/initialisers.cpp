#include <llvm/Support/SaveAndRestore.h>

#include "frontend/lower/lowerer.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"

namespace loft::frontend {

using namespace clang;

void Lowerer::initialise(const Place& place, const Expr* source) {
  if (place.type->isReferenceType()) return memory_.store(place, lvalue(source).at);
  if (!place.type->isRecordType() && !place.type->isArrayType()) return memory_.store(place, rvalue(source));
  source = unwrapped(source);
  const Context::At at(context_, source->getExprLoc());
  initialise_object(place, *source);
}

void Lowerer::initialise_object(const Place& place, const Expr& source) {
  if (const auto* e = dyn_cast<StringLiteral>(&source)) return memory_.copy(place, knowledge_.tables.text(*e));
  if (source.isGLValue()) return memory_.copy(place, lvalue(&source));
  if (const auto* e = dyn_cast<CXXConstructExpr>(&source)) return construct(place, *e);
  if (const auto* e = dyn_cast<CompoundLiteralExpr>(&source)) return initialise(place, e->getInitializer());
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(source)) return memory_.zero(place);
  if (const auto* e = dyn_cast<InitListExpr>(&source)) {
    if (e->isStringLiteralInit()) return initialise(place, e->getInit(0));
    return initialise_from_list(place, e->inits(), e->getArrayFiller(), e->getInitializedFieldInUnion());
  }
  if (const auto* e = dyn_cast<CXXParenListInitExpr>(&source)) {
    return initialise_from_list(place, e->getInitExprs(), e->getArrayFiller(), e->getInitializedFieldInUnion());
  }
  if (const auto* e = dyn_cast<LambdaExpr>(&source)) {
    auto field = e->getLambdaClass()->field_begin();
    for (const Expr* captured : e->capture_inits()) {
      if (!captured) unsupported(source);
      initialise(memory_.member(place, **field++), captured);
    }
    return;
  }
  if (const auto* e = dyn_cast<CallExpr>(&source)) {
    call(*e, &place);
    return;
  }
  if (const auto* e = dyn_cast<AbstractConditionalOperator>(&source)) {
    conditional(*e, [&](const Expr* arm) {
      initialise(place, arm);
      return Value();
    });
    return;
  }
  if (const auto* e = dyn_cast<CastExpr>(&source)) {
    if (e->getCastKind() == CK_LValueToRValueBitCast) return memory_.copy_bytes(place, lvalue(e->getSubExpr()));
    return initialise(place, e->getSubExpr());
  }
  if (const auto* e = dyn_cast<BinaryOperator>(&source)) {
    if (e->getOpcode() == BO_Cmp) {
      const Place code = memory_.member(place, **place.type->getAsCXXRecordDecl()->field_begin());
      return memory_.store(code, convert(three_way(*e), code.type));
    }
    discard(e->getLHS());
    return initialise(place, e->getRHS());
  }
  if (const auto* e = dyn_cast<ArrayInitLoopExpr>(&source)) {
    opaque_values_.insert_or_assign(e->getCommonExpr(), materialise(e->getCommonExpr()->getSourceExpr()));
    return memory_.for_each_element(place, 0, [&](const ir::Expr& index) {
      array_indices_.push_back(index);
      initialise(memory_.element(place, index), e->getSubExpr());
      array_indices_.pop_back();
    });
  }
  if (const auto* e = dyn_cast<CXXStdInitializerListExpr>(&source)) {
    const Place array = lvalue(e->getSubExpr());
    auto field = place.type->getAsCXXRecordDecl()->field_begin();
    memory_.store(memory_.member(place, **field++), memory_.decay(array));
    return memory_.store(memory_.member(place, **field),
                         ir::integer(ir::Scalar::U64, shape_of(context_, array.type)[0]));
  }
  if (const auto* e = dyn_cast<CXXInheritedCtorInitExpr>(&source)) {
    const std::vector<Place> arguments = frame().parameters;
    inline_call(*e->getConstructor(), place.at, [&](const ParmVarDecl&, unsigned index) { return arguments[index]; });
    return;
  }
  unsupported(source);
}

void Lowerer::initialise_from_list(const Place& place, Arguments values, const Expr* filler,
                                   const FieldDecl* union_member) {
  if (place.type->isArrayType()) {
    for (std::size_t k = 0; k < values.size(); ++k) initialise(memory_.element(place, std::int64_t(k)), values[k]);
    if (!filler) return;
    return memory_.for_each_element(place, std::ssize(values),
                                    [&](const ir::Expr& index) { initialise(memory_.element(place, index), filler); });
  }
  const CXXRecordDecl& record = *place.type->getAsCXXRecordDecl();
  const auto* next = values.begin();
  const auto initialise_member = [&](const FieldDecl& field) {
    // In a default member initialiser, `this` is the object being made.
    const llvm::SaveAndRestore self(frame().self, isa<CXXDefaultInitExpr>(*next) ? place.at : frame().self);
    initialise(memory_.member(place, field), *next++);
  };
  if (record.isUnion()) {
    memory_.zero(place);
    if (union_member && !values.empty()) initialise_member(*union_member);
    return;
  }
  for (const CXXBaseSpecifier& base : record.bases()) initialise(memory_.base(place, base), *next++);
  for (const FieldDecl* field : record.fields()) {
    if (!field->isUnnamedBitField() && next != values.end()) initialise_member(*field);
  }
}

void Lowerer::construct(const Place& place, const CXXConstructExpr& source) {
  const CXXConstructorDecl& constructor = *source.getConstructor();
  if (source.requiresZeroInitialization()) memory_.zero(place);
  if (constructor.isTrivial() && constructor.isDefaultConstructor()) return;
  if (place.type->isArrayType()) {
    return memory_.for_each_element(place, 0,
                                    [&](const ir::Expr& index) { construct(memory_.element(place, index), source); });
  }
  if (constructor.isTrivial()) return memory_.copy(place, lvalue(source.getArg(0)));
  inline_call(constructor, place.at, binder_for({source.getArgs(), source.getNumArgs()}));
}

void Lowerer::run_initialisers(const CXXConstructorDecl& constructor, const Place& object) {
  for (const CXXCtorInitializer* initialiser : constructor.inits()) {
    Place part = object;
    if (initialiser->isBaseInitializer()) {
      for (const CXXBaseSpecifier& base : constructor.getParent()->bases()) {
        const bool is_it =
            context_.ast.hasSameUnqualifiedType(base.getType(), QualType(initialiser->getBaseClass(), 0));
        if (is_it || base.isVirtual()) part = memory_.base(object, base);
      }
    } else if (const IndirectFieldDecl* nested = initialiser->getIndirectMember()) {
      for (const NamedDecl* step : nested->chain()) part = memory_.member(part, *clang::cast<FieldDecl>(step));
    } else if (const FieldDecl* field = initialiser->getMember()) {
      part = memory_.member(object, *field);
    }
    const llvm::SaveAndRestore point(point_, code_.declaration_point());
    lifetime([&] { initialise(part, initialiser->getInit()); });
  }
}

Value Lowerer::placement_new(const CXXNewExpr& source) {
  if (source.isArray() || !source.getOperatorNew()->isReservedGlobalPlacementOperator()) unsupported(source);
  const Place object{pointer(source.getPlacementArg(0)), source.getAllocatedType()};
  if (source.getInitializer()) initialise(object, source.getInitializer());
  return object.at;
}

}  // namespace loft::frontend
