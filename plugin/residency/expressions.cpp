// The interpreter's expressions, apart from calls and the making of objects.
#include "residency/interpreter.hpp"

namespace loft::residency {

using namespace clang;

namespace {

bool is_literal(const Expr* code) {
  code = code->IgnoreParenCasts();
  if (const auto* sign = dyn_cast<UnaryOperator>(code))
    return sign->getOpcode() == UO_Minus && is_literal(sign->getSubExpr());
  const auto* name = dyn_cast<DeclRefExpr>(code);
  return isa<FloatingLiteral, IntegerLiteral>(code) || (name && name->isNonOdrUse() == NOUR_Constant);
}

/// The bytes that hold a bit-field.
Word bytes_of(const FieldDecl& field) {
  return Word(field.getASTContext().getFieldOffset(&field) % 8 + field.getBitWidthValue() + 7) / 8;
}

}  // namespace

Term Interpreter::evaluate(const Expr* code, Term slot) {
  if (!proceeds()) return terms_.unknown();
  const QualType type = code->getType();
  if (!code->isPRValue() || !(type->isRecordType() || type->isArrayType())) {
    slot = none;
  } else if (slot == none) {
    slot = trace_.new_object();
    expression_cleanups_.push_back({slot, type, trace_.guard});
  }
  if (code->isPRValue() && type->isRealFloatingType() && is_literal(code)) return constant(*code);
  if (const auto* conversion = dyn_cast<CastExpr>(code)) return convert(*conversion, slot);
  if (const auto* operation = dyn_cast<BinaryOperator>(code)) return binary(*operation, slot);
  if (isa<CallExpr, CXXConstructExpr>(code)) return call(*code, slot);
  switch (code->getStmtClass()) {
    case Stmt::DeclRefExprClass: return variable(*cast<DeclRefExpr>(code)->getDecl());
    case Stmt::CXXThisExprClass: return self();
    case Stmt::MemberExprClass: {
      const ValueDecl* member = cast<MemberExpr>(code)->getMemberDecl();
      const Term object = evaluate(cast<MemberExpr>(code)->getBase());
      if (!isa<FieldDecl>(member)) return variable(*member);
      const Term address = field(object, *cast<FieldDecl>(member));
      return member->getType()->isReferenceType() ? trace_.load(address, {}) : address;
    }
    case Stmt::UnaryOperatorClass: return unary(*cast<UnaryOperator>(code));
    case Stmt::ConditionalOperatorClass: return conditional(*cast<ConditionalOperator>(code), slot);
    case Stmt::ArraySubscriptExprClass: return subscript(*cast<ArraySubscriptExpr>(code));
    case Stmt::ExtVectorElementExprClass: return part_of_value(*cast<ExtVectorElementExpr>(code)->getBase());
    case Stmt::MaterializeTemporaryExprClass: return materialise(*cast<MaterializeTemporaryExpr>(code));
    case Stmt::LambdaExprClass: return make_closure(*cast<LambdaExpr>(code), slot);
    case Stmt::CXXNewExprClass: return allocate(*cast<CXXNewExpr>(code));
    case Stmt::CXXDeleteExprClass: deallocate(*cast<CXXDeleteExpr>(code)); return terms_.unknown();
    case Stmt::CXXThrowExprClass:
      if (const Expr* thrown = cast<CXXThrowExpr>(code)->getSubExpr()) evaluate(thrown, trace_.new_object());
      leave();
      return terms_.unknown();
    case Stmt::StringLiteralClass:
    case Stmt::PredefinedExprClass: return terms_.fresh(Origin::Static);
    case Stmt::CXXNullPtrLiteralExprClass:
    case Stmt::GNUNullExprClass: return Terms::no;
    case Stmt::ImplicitValueInitExprClass:
    case Stmt::CXXScalarValueInitExprClass:
      if (slot != none) zero(slot, type);
      return Terms::no;
    default: return evaluate_wrapper(*code, slot);
  }
}

Term Interpreter::evaluate_wrapper(const Expr& code, Term slot) {
  if (isa<ConstantExpr>(code) && code.isPRValue() && code.getType()->isScalarType()) return constant(code);
  if (isa<ParenExpr, FullExpr, CXXBindTemporaryExpr>(code)) return evaluate(cast<Expr>(*code.child_begin()), slot);
  if (const auto* omitted = dyn_cast<CXXDefaultArgExpr>(&code)) return evaluate(omitted->getExpr(), slot);
  if (const auto* omitted = dyn_cast<CXXDefaultInitExpr>(&code)) return evaluate(omitted->getExpr(), slot);
  if (const auto* given = dyn_cast<SubstNonTypeTemplateParmExpr>(&code)) return evaluate(given->getReplacement(), slot);
  if (const auto* rewritten = dyn_cast<CXXRewrittenBinaryOperator>(&code))
    return evaluate(rewritten->getSemanticForm(), slot);
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(&code); literal && code.isPRValue()) {
    return evaluate(literal->getInitializer(), slot);
  }
  if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(&code)) {
    const Term first = evaluate(list->getSubExpr());
    const Word count = context_.getAsConstantArrayType(list->getSubExpr()->getType())->getZExtSize();
    for (const Leaf& leaf : leaves_of(context_, code.getType())) {
      const bool is_pointer = leaf.type.kind == Scalar::Kind::Pointer;
      trace_.store(terms_.offset(slot, terms_.constant(leaf.offset)), leaf.type,
                   is_pointer ? first : terms_.constant(count));
    }
    return slot;
  }
  if (isa<InitListExpr, CXXParenListInitExpr>(code)) {
    const auto* braces = dyn_cast<InitListExpr>(&code);
    const ArrayRef<Expr*> values = braces ? braces->inits() : cast<CXXParenListInitExpr>(code).getInitExprs();
    if (braces && braces->isTransparent()) return evaluate(values.front(), slot);
    if (code.getType()->isRecordType() || code.getType()->isArrayType()) {
      initialise_parts(slot, code.getType(), values);
      const Expr* filler = braces ? braces->getArrayFiller() : cast<CXXParenListInitExpr>(code).getArrayFiller();
      if (filler) repeat([&] { initialise(terms_.offset(slot, terms_.unknown()), filler->getType(), filler); });
      return slot;
    }
    for (const Expr* one : values) evaluate(one);
    return values.empty() ? Terms::no : terms_.unknown();
  }
  if (const auto* copy = dyn_cast<ArrayInitLoopExpr>(&code); copy && is_flat(context_, code.getType())) {
    copy_object(slot, evaluate(copy->getCommonExpr()->getSourceExpr()), code.getType());
    return slot;
  }
  if (code.isPRValue() && (isa<UnaryExprOrTypeTraitExpr, SourceLocExpr>(code) || code.isEvaluatable(context_)))
    return constant(code);
  return unsupported("Loft does not follow this kind of expression");
}

Term Interpreter::value(const Expr* code) {
  const Term result = evaluate(code);
  return code->isGLValue() && !code->getType()->isArrayType() ? load(*code, result) : result;
}

Term Interpreter::constant(const Expr& code) {
  Expr::EvalResult result;
  if (!scalar_of(context_, code.getType()) || !code.EvaluateAsRValue(result, context_)) return terms_.unknown();
  if (result.Val.isInt()) return terms_.constant(Word(result.Val.getInt().extOrTrunc(64).getZExtValue()));
  if (result.Val.isFloat()) return terms_.constant(Word(result.Val.getFloat().bitcastToAPInt().getZExtValue()));
  return terms_.unknown();
}

Term Interpreter::load(const Expr& place, Term address) {
  const QualType type = place.getType();
  if ((type.isVolatileQualified() || type->isAtomicType()) && !trace_.is_followed(address)) {
    return unsupported("a volatile or atomic object is read");
  }
  const FieldDecl* bits = place.getSourceBitField();
  const auto scalar = scalar_of(context_, type);
  if (scalar && !bits) return trace_.load(address, *scalar);
  trace_.read(address, bits ? terms_.constant(bytes_of(*bits)) : size(type));
  return terms_.unknown();
}

void Interpreter::store(const Expr& place, Term address, Term value) {
  const QualType type = place.getType();
  if ((type.isVolatileQualified() || type->isAtomicType()) && !trace_.is_followed(address)) {
    return trace_.synchronise("a volatile or atomic object is written");
  }
  const FieldDecl* bits = place.getSourceBitField();
  const auto scalar = scalar_of(context_, type);
  if (scalar && !bits) return trace_.store(address, *scalar, value);
  trace_.modify(address, bits ? terms_.constant(bytes_of(*bits)) : size(type));
}

Term Interpreter::convert(const CastExpr& code, Term slot) {
  const Expr* operand = code.getSubExpr();
  const CastKind kind = code.getCastKind();
  if (kind == CK_NoOp || kind == CK_ConstructorConversion || kind == CK_UserDefinedConversion)
    return evaluate(operand, slot);
  const auto* name = dyn_cast<DeclRefExpr>(operand->IgnoreParens());
  if (kind == CK_LValueToRValue && name && name->isNonOdrUse() == NOUR_Constant) return constant(code);
  Term result = evaluate(operand);
  switch (kind) {
    case CK_LValueToRValue: return load(*operand, result);
    case CK_LValueToRValueBitCast:
      trace_.read(result, size(code.getType()));
      if (slot != none) trace_.modify(slot, size(code.getType()));
      return slot != none ? slot : terms_.unknown();
    case CK_BitCast: return code.getType()->isPointerType() ? result : terms_.unknown();
    case CK_LValueBitCast:
    case CK_ArrayToPointerDecay: return result;
    case CK_NullToPointer: return Terms::no;
    case CK_IntegralToPointer: return terms_.value(result) ? result : terms_.unknown();
    case CK_IntegralCast: {
      const auto from = scalar_of(context_, operand->getType()), to = scalar_of(context_, code.getType());
      if (!from || !to) return terms_.unknown();
      const bool widens = to->bytes > from->bytes && (from->kind == Scalar::Kind::Unsigned || to->kind == from->kind);
      return widens || *from == *to ? result : wrap(result, code.getType());
    }
    case CK_IntegralToBoolean:
    case CK_PointerToBoolean: return terms_.truth(result);
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase: {
      QualType derived =
          operand->getType()->isPointerType() ? operand->getType()->getPointeeType() : operand->getType();
      for (const CXXBaseSpecifier* step : code.path())
        result = base(result, std::exchange(derived, step->getType()), *step);
      return result;
    }
    case CK_BaseToDerived: {
      QualType derived = code.getType()->isPointerType() ? code.getType()->getPointeeType() : code.getType();
      Term distance = Terms::no;
      for (const CXXBaseSpecifier* step : code.path())
        distance = base(distance, std::exchange(derived, step->getType()), *step);
      return terms_.offset(result, terms_.multiply(terms_.split(distance).second, terms_.constant(-1)));
    }
    default: return terms_.unknown();
  }
}

Term Interpreter::wrap(Term value, QualType type) {
  const auto scalar = scalar_of(context_, type);
  if (!scalar || scalar->kind == Scalar::Kind::Real) return terms_.unknown();
  return type->isBooleanType() ? terms_.truth(value) : terms_.apply(Op::Convert, value, none, scalar->code());
}

Term Interpreter::unary(const UnaryOperator& code) {
  const Expr& operand = *code.getSubExpr();
  const QualType type = code.getType();
  if (code.getOpcode() == UO_Real || code.getOpcode() == UO_Imag) return part_of_value(operand);
  const Term a = evaluate(&operand);
  switch (code.getOpcode()) {
    case UO_AddrOf:
    case UO_Deref:
    case UO_Plus:
    case UO_Extension: return a;
    case UO_LNot: return type->isBooleanType() ? terms_.negate(a) : terms_.unknown();
    case UO_Minus: return arithmetic(BO_Sub, Terms::no, a, type, type);
    case UO_Not: return arithmetic(BO_Sub, terms_.constant(-1), a, type, type);
    default: break;
  }
  if (!code.isIncrementDecrementOp()) return unsupported("Loft does not follow this operator");
  const Term before = load(operand, a);
  store(operand, a, arithmetic(code.isIncrementOp() ? BO_Add : BO_Sub, before, Terms::yes, type, context_.IntTy));
  return code.isPrefix() ? a : before;
}

Term Interpreter::binary(const BinaryOperator& code, Term slot) {
  if (code.isAssignmentOp()) return assign(code);
  const Term a = evaluate(code.getLHS());
  if (code.isCommaOp()) return evaluate(code.getRHS(), slot);
  if (code.isLogicalOp() && code.getType()->isBooleanType()) {
    const bool is_and = code.getOpcode() == BO_LAnd;
    const Term first = terms_.truth(a);
    Term second = Terms::no;
    branch(is_and ? first : terms_.negate(first), [&] { second = terms_.truth(evaluate(code.getRHS())); }, [] {});
    return is_and ? terms_.both(first, second) : terms_.either(first, second);
  }
  const Term b = evaluate(code.getRHS());
  if (code.getOpcode() == BO_Cmp) {
    // The orderings hold -1, 0 or 1 in one byte.
    const Term below = arithmetic(BO_LT, a, b, code.getLHS()->getType(), code.getRHS()->getType());
    const Term above = arithmetic(BO_GT, a, b, code.getLHS()->getType(), code.getRHS()->getType());
    trace_.store(slot, {Scalar::Kind::Signed, 1}, terms_.subtract(above, below));
    return slot;
  }
  return code.isPtrMemOp() ? terms_.unknown()
                           : arithmetic(code.getOpcode(), a, b, code.getLHS()->getType(), code.getRHS()->getType());
}

Term Interpreter::assign(const BinaryOperator& code) {
  const Expr& place = *code.getLHS();
  Term result = evaluate(code.getRHS());
  resume_after(code);
  const Term address = evaluate(&place);
  if (const auto* compound = dyn_cast<CompoundAssignOperator>(&code)) {
    const QualType type = compound->getComputationLHSType();
    const bool converts = !context_.hasSameUnqualifiedType(type, place.getType()) && !type->isPointerType();
    const Term before = load(place, address);
    const auto op = BinaryOperator::getOpForCompoundAssignment(code.getOpcode());
    result = arithmetic(op, converts ? wrap(before, type) : before, result, type, code.getRHS()->getType());
    if (converts) result = wrap(result, place.getType());
  }
  store(place, address, result);
  return address;
}

Term Interpreter::arithmetic(BinaryOperatorKind op, Term a, Term b, QualType left, QualType right) {
  if (!left->isPointerType() && right->isPointerType()) std::swap(a, b), std::swap(left, right);
  const auto type = scalar_of(context_, left);
  if (!type || type->kind == Scalar::Kind::Real || !scalar_of(context_, right)) return terms_.unknown();
  if (left->isPointerType() && BinaryOperator::isAdditiveOp(op)) {
    const Term element = size(left->getPointeeType());
    if (right->isPointerType()) return terms_.apply(Op::Divide, terms_.subtract(a, b), element);
    return terms_.offset(a, terms_.multiply(b, terms_.multiply(element, terms_.constant(op == BO_Add ? 1 : -1))));
  }
  // Terms are signed, which for the widest unsigned type matters only to these operations.
  const bool ordered = BinaryOperator::isRelationalOp(op) || op == BO_Div || op == BO_Rem || op == BO_Shr;
  if (ordered && *type == Scalar{Scalar::Kind::Unsigned, 8})
    a = terms_.apply(Op::Natural, a), b = terms_.apply(Op::Natural, b);
  const bool wraps =
      type->kind == Scalar::Kind::Unsigned || type->bytes < 4 || context_.getLangOpts().isSignedOverflowDefined();
  const auto sum = [&](Term result) { return wraps ? wrap(result, left) : result; };
  switch (op) {
    case BO_Add: return sum(terms_.add(a, b));
    case BO_Sub: return sum(terms_.subtract(a, b));
    case BO_Mul: return wrap(terms_.multiply(a, b), left);
    case BO_Div: return terms_.apply(Op::Divide, a, b);
    case BO_Rem: return terms_.apply(Op::Remainder, a, b);
    case BO_And: return terms_.apply(Op::Mask, a, b);
    case BO_Shr: return terms_.apply(Op::ShiftRight, a, b);
    case BO_Shl: {
      const Word bits = terms_.value(b).value_or(-1);
      return bits >= 0 && bits < 63 ? wrap(terms_.multiply(a, terms_.constant(Word{1} << bits)), left)
                                    : terms_.unknown();
    }
    case BO_Xor:
      return terms_.subtract(terms_.add(a, b), terms_.multiply(terms_.apply(Op::Mask, a, b), terms_.constant(2)));
    case BO_LT: return terms_.less(a, b);
    case BO_GT: return terms_.less(b, a);
    case BO_LE: return terms_.negate(terms_.less(b, a));
    case BO_GE: return terms_.negate(terms_.less(a, b));
    case BO_EQ: return terms_.equal(a, b);
    case BO_NE: return terms_.negate(terms_.equal(a, b));
    default: return terms_.unknown();
  }
}

Term Interpreter::conditional(const ConditionalOperator& code, Term slot) {
  const bool plain = code.getCond()->getType()->isBooleanType();
  const Term condition = terms_.truth(evaluate(code.getCond()));
  Term a = none, b = none;
  const auto side = [&](const Expr* one, Term& result) {
    const Term found = evaluate(one, slot);
    if (trace_.guard != Terms::no) result = found;
  };
  branch(
      plain ? condition : terms_.unknown(), [&] { side(code.getTrueExpr(), a); },
      [&] { side(code.getFalseExpr(), b); });
  if (slot != none) return slot;
  if (!plain || (a == none && b == none)) return terms_.unknown();
  return a == none ? b : b == none ? a : terms_.select(condition, a, b);
}

Term Interpreter::subscript(const ArraySubscriptExpr& code) {
  const Expr* array = code.getBase();
  if (!array->getType()->isPointerType()) {
    evaluate(code.getIdx());
    return part_of_value(*array);
  }
  const Term first = evaluate(array);
  Term index = evaluate(code.getIdx());
  const auto* decay = dyn_cast<ImplicitCastExpr>(array);
  const auto* bounded = decay ? context_.getAsConstantArrayType(decay->getSubExpr()->getType()) : nullptr;
  if (bounded && bounded->getZExtSize() > 1) index = terms_.apply(Op::Index, index, none, Word(bounded->getZExtSize()));
  return terms_.offset(first, terms_.multiply(index, size(code.getType())));
}

/// A lane of a vector, or half of a complex number. The whole is acquired, and a dummy stands for the part.
Term Interpreter::part_of_value(const Expr& whole) {
  const Term address = evaluate(&whole);
  const QualType type = whole.getType()->isPointerType() ? whole.getType()->getPointeeType() : whole.getType();
  if (!whole.isGLValue() && !whole.getType()->isPointerType()) return terms_.unknown();
  trace_.modify(address, size(type));
  return terms_.fresh(Origin::Static);
}

}  // namespace loft::residency
