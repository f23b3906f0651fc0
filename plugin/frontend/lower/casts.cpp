#include "frontend/lower/lowerer.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"

namespace loft::frontend {

using namespace clang;

namespace {

ir::Expr is_not_null(const Pointer& pointer) {
  return choose(pointer, [](const Target& target) {
    if (!target.region || !target.region->is_on_host()) return ir::boolean(target.region != nullptr);
    return ir::cast(ir::Scalar::Bool, address_of({{target}}));
  });
}

/// Halves are converted only to and from float, which holds every one of them.
ir::Expr convert_scalar(const ir::Expr& value, ir::Scalar to) {
  const ir::Scalar from = value->type.scalar;
  const bool through_float =
      from != to && (from == ir::Scalar::F16 || (to == ir::Scalar::F16 && !plan::is_float(from)));
  return ir::cast(to, through_float ? ir::cast(ir::Scalar::F32, value) : value);
}

}  // namespace

Value Lowerer::cast(const CastExpr& source) {
  const Expr* from = source.getSubExpr();
  const QualType type = source.getType();
  switch (source.getCastKind()) {
    case CK_LValueToRValue: return value_in(from);
    case CK_NoOp:
    case CK_UserDefinedConversion:
    case CK_AtomicToNonAtomic:
    case CK_NonAtomicToAtomic: return rvalue(from);
    case CK_ToVoid: discard(from); return {};
    case CK_ArrayToPointerDecay: return memory_.decay(materialise(from));
    case CK_FunctionToPointerDecay: return lvalue(from).at;
    case CK_NullToPointer:
    case CK_NullToMemberPointer: return memory_.zero_of(type);
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase:
    case CK_BaseToDerived: return to_related_class(pointer(from), source);
    case CK_BitCast: return is_pointer(type) ? rvalue(from) : bit_cast(source);
    case CK_LValueToRValueBitCast: return bit_cast(source);
    case CK_PointerToBoolean: return is_not_null(pointer(from));
    case CK_PointerToIntegral: return convert(address_of(pointer(from)), type);
    case CK_IntegralToPointer:
      context_.refuse(
          "an integer cannot become a pointer in a parallel loop, because Loft must know what it points into");
    case CK_VectorSplat:
      return Lanes(lanes_of(type)->count,
                   code_.share(std::get<ir::Expr>(convert(rvalue(from), lanes_of(type)->element))));
    case CK_BooleanToSignedIntegral: return ir::unary(ir::Op::Neg, std::get<ir::Expr>(convert(rvalue(from), type)));
    case CK_FloatingComplexToReal: return convert(std::get<Lanes>(rvalue(from))[0], type);
    case CK_IntegralCast:
    case CK_IntegralToBoolean:
    case CK_IntegralToFloating:
    case CK_FloatingToIntegral:
    case CK_FloatingToBoolean:
    case CK_FloatingComplexCast:
    case CK_FloatingRealToComplex: return convert(rvalue(from), type);
    case CK_FloatingCast:
      // The library spells its constants as `long double` literals.
      if (Expr::EvalResult result; from->getType()->isSpecificBuiltinType(BuiltinType::LongDouble) &&
                                   source.EvaluateAsRValue(result, context_.ast) && !result.HasSideEffects) {
        return literal_of(context_, result.Val, type);
      }
      return convert(rvalue(from), type);
    default:
      context_.refuse(std::string("this conversion (") + source.getCastKindName() +
                      ") cannot be used in a parallel loop");
  }
}

Value Lowerer::convert(const Value& value, QualType to) {
  if (std::holds_alternative<Pointer>(value)) return value;
  const std::optional<LaneType> lanes = lanes_of(to);
  const std::optional<ir::Scalar> element = scalar_of(context_, lanes ? lanes->element : to);
  const auto* one = std::get_if<ir::Expr>(&value);
  if (one && !lanes) return convert_scalar(*one, *element);
  Lanes result = one ? Lanes{*one, ir::integer(*element, 0)} : std::get<Lanes>(value);
  for (ir::Expr& lane : result) lane = convert_scalar(lane, *element);
  return lanes ? Value(result) : Value(result[0]);
}

Pointer Lowerer::to_related_class(const Pointer& object, const CastExpr& source) {
  const bool goes_down = source.getCastKind() == CK_BaseToDerived;
  QualType derived = (goes_down ? &source : source.getSubExpr())->getType();
  if (derived->isPointerType()) derived = derived->getPointeeType();
  std::int64_t offset = 0;
  for (const CXXBaseSpecifier* base : source.path()) {
    offset += offset_of_base(context_, derived, *base);
    derived = base->getType();
  }
  Pointer related = object.moved(goes_down ? -offset : offset);
  const bool may_be_null = source.getType()->isPointerType() && source.getCastKind() != CK_UncheckedDerivedToBase &&
                           !isa<CXXThisExpr>(source.getSubExpr()->IgnoreParenImpCasts());
  if (offset != 0 && may_be_null) {
    related.targets.insert(related.targets.begin(), Target{.when = ir::negation(is_not_null(object))});
  }
  return related;
}

Value Lowerer::bit_cast(const CastExpr& source) {
  const Place result = allocate(&source, source.getType());
  memory_.copy_bytes(result, materialise(source.getSubExpr()));
  return memory_.load(result);
}

}  // namespace loft::frontend
