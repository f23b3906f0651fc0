// How the interpreter lays out, makes, copies and destroys objects.
#include <clang/AST/RecordLayout.h>

#include "residency/interpreter.hpp"
#include "residency/library.hpp"

namespace loft::residency {

using namespace clang;

namespace {

constexpr std::size_t most_elements = 16;  // of an array's initialiser, that are followed one by one
constexpr Word smallest_array = 1024;      // in bytes, that is worth copying on the device

bool is_standard_allocation(const FunctionDecl* function) {
  return function && function->isReplaceableGlobalAllocationFunction() && !function->hasBody();
}

}  // namespace

Term Interpreter::field(Term object, const FieldDecl& member) {
  const auto* record = dyn_cast<CXXRecordDecl>(member.getParent());
  if (record && record->isLambda() && !trace_.is_followed(object)) return terms_.unknown();
  return terms_.offset(object, terms_.constant(Word(context_.getFieldOffset(&member) / 8)));
}

Term Interpreter::base(Term object, QualType derived, const CXXBaseSpecifier& specifier) {
  if (specifier.isVirtual()) return terms_.unknown();
  const ASTRecordLayout& layout = context_.getASTRecordLayout(derived->getAsCXXRecordDecl());
  return terms_.offset(
      object, terms_.constant(layout.getBaseClassOffset(specifier.getType()->getAsCXXRecordDecl()).getQuantity()));
}

void Interpreter::initialise(Term address, QualType type, const Expr* initial) {
  if (!initial) return;
  if (initial->isPRValue() && (type->isRecordType() || type->isArrayType())) {
    evaluate(initial, address);
    return;
  }
  const Term result = evaluate(initial);
  if (const auto scalar = scalar_of(context_, type)) return trace_.store(address, *scalar, result);
  trace_.modify(address, size(type));
}

void Interpreter::initialise_field(Term object, const FieldDecl& member, const Expr* initial) {
  const Term address = field(object, member);
  const Term outer_self = frame().self;
  const bool was_closure = frame().self_is_closure;
  if (isa<CXXDefaultInitExpr>(initial)) frame().self = object, frame().self_is_closure = false;
  if (member.isBitField()) {
    evaluate(initial);
    trace_.modify(address, size(member.getType()));
  } else {
    initialise(address, member.getType(), initial);
  }
  frame().self = outer_self, frame().self_is_closure = was_closure;
}

void Interpreter::initialise_parts(Term slot, QualType type, ArrayRef<Expr*> values) {
  if (const ArrayType* array = context_.getAsArrayType(type)) {
    const QualType element = array->getElementType();
    const bool large = values.size() > most_elements;
    if (large) trace_.modify(slot, size(type));
    for (const auto [index, one] : llvm::enumerate(values)) {
      if (large && one->isEvaluatable(context_)) continue;
      initialise(terms_.offset(slot, terms_.multiply(size(element), terms_.constant(Word(index)))), element, one);
    }
    return;
  }
  const CXXRecordDecl& record = *type->getAsCXXRecordDecl();
  if (record.isUnion()) {
    trace_.modify(slot, size(type));
    for (const Expr* one : values) evaluate(one);
    return;
  }
  for (const CXXBaseSpecifier& parent : record.bases()) {
    if (!values.empty()) initialise(base(slot, type, parent), parent.getType(), values.consume_front());
  }
  for (const FieldDecl* member : record.fields()) {
    if (!member->isUnnamedBitField() && !values.empty()) initialise_field(slot, *member, values.consume_front());
  }
}

void Interpreter::initialise_members(const CXXConstructorDecl& constructor) {
  const Term object = frame().self;
  const QualType type = context_.getCanonicalTagType(constructor.getParent());
  for (const CXXCtorInitializer* one : constructor.inits()) {
    const std::size_t outer = expression_cleanups_.size();
    if (one->isDelegatingInitializer()) {
      evaluate(one->getInit(), object);
    } else if (one->isMemberInitializer()) {
      initialise_field(object, *one->getMember(), one->getInit());
    } else if (one->isIndirectMemberInitializer()) {
      const Word offset = Word(context_.getFieldOffset(one->getIndirectMember()) / 8);
      initialise(terms_.offset(object, terms_.constant(offset)), one->getAnyMember()->getType(), one->getInit());
    } else {
      const auto* parent = llvm::find_if(constructor.getParent()->bases(), [&](const CXXBaseSpecifier& specifier) {
        return context_.hasSameUnqualifiedType(specifier.getType(), QualType(one->getBaseClass(), 0));
      });
      const Term part = one->isBaseVirtual() ? terms_.unknown() : base(object, type, *parent);
      // An inherited constructor takes the same arguments.
      if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(one->getInit())) {
        Invocation call{.callee = inherited->getConstructor(), .self = part, .slot = part};
        for (const ParmVarDecl* parameter : constructor.parameters()) {
          const auto scalar =
              parameter->getType()->isReferenceType() ? std::nullopt : scalar_of(context_, parameter->getType());
          call.arguments.push_back(scalar ? trace_.peek(variable(*parameter), *scalar) : variable(*parameter));
        }
        invoke(call);
      } else {
        evaluate(one->getInit(), part);
      }
    }
    clean_up(expression_cleanups_, outer);
  }
}

void Interpreter::zero(Term address, QualType type) {
  if (type->isRecordType() && type->getAsCXXRecordDecl()->isEmpty()) return;
  trace_.modify(address, size(type));
  for (const Leaf& leaf : leaves_of(context_, type))
    trace_.poke(terms_.offset(address, terms_.constant(leaf.offset)), leaf.type, Terms::no);
}

void Interpreter::copy_object(Term to, Term from, QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record && record->isEmpty()) return;
  std::vector<Leaf> leaves = leaves_of(context_, type);
  if (record && record->isLambda() && trace_.is_followed(from) && trace_.is_followed(to)) {
    for (const FieldDecl* capture : record->fields()) {
      for (Leaf leaf : leaves_of(context_, capture->getType())) {
        leaf.offset += Word(context_.getFieldOffset(capture) / 8);
        leaves.push_back(leaf);
      }
    }
  }
  const auto at = [&](Term object, const Leaf& leaf) { return terms_.offset(object, terms_.constant(leaf.offset)); };
  std::vector<Term> values;
  values.reserve(leaves.size());
  for (const Leaf& leaf : leaves) values.push_back(trace_.peek(at(from, leaf), leaf.type));
  // A derived class may keep members in the padding at the end.
  const Term bytes = terms_.constant(context_.getTypeInfoDataSizeInChars(type).Width.getQuantity());
  if (leaves.empty() && terms_.value(bytes) >= smallest_array) return trace_.copy(to, from, bytes);
  trace_.read(from, bytes);
  trace_.overwrite(to, bytes);
  for (const auto [leaf, one] : llvm::zip(leaves, values)) trace_.poke(at(to, leaf), leaf.type, one);
}

Term Interpreter::materialise(const MaterializeTemporaryExpr& code) {
  const Term object = trace_.new_object();
  const QualType type = code.getSubExpr()->getType();
  initialise(object, type, code.getSubExpr());
  if (code.getStorageDuration() == SD_FullExpression) expression_cleanups_.push_back({object, type, trace_.guard});
  if (code.getStorageDuration() == SD_Automatic) scope_cleanups_.push_back({object, type, trace_.guard});
  return object;
}

Term Interpreter::make_closure(const LambdaExpr& code, Term slot) {
  for (const auto [capture, initial] : llvm::zip(code.getLambdaClass()->fields(), code.capture_inits())) {
    if (initial) initialise_field(slot, *capture, initial);
  }
  return slot;
}

Term Interpreter::allocate(const CXXNewExpr& code) {
  const FunctionDecl* allocator = code.getOperatorNew();
  const bool placed = allocator && allocator->isReservedGlobalPlacementOperator();
  if (!is_standard_allocation(allocator) && !placed) return unsupported("the program has its own operator new");
  if (placed && code.isArray()) return unsupported("an array is built in existing memory");
  if (const auto count = code.getArraySize(); count && *count) evaluate(*count);
  const Term address = placed ? evaluate(code.getPlacementArg(0)) : terms_.fresh();
  trace_.may_have_thrown |= !placed;
  trace_.other_effects = true;
  if (const Expr* initial = code.getInitializer()) initialise(address, initial->getType(), initial);
  return address;
}

void Interpreter::deallocate(const CXXDeleteExpr& code) {
  const Term address = evaluate(code.getArgument());
  const QualType type = code.getDestroyedType();
  const CXXRecordDecl* record = context_.getBaseElementType(type)->getAsCXXRecordDecl();
  const CXXDestructorDecl* destructor = record && record->hasDefinition() ? record->getDestructor() : nullptr;
  trace_.under(terms_.truth(address), [&] {
    if (!is_standard_allocation(code.getOperatorDelete()))
      return trace_.synchronise("the program has its own operator delete");
    if (destructor && destructor->isVirtual() && !record->isEffectivelyFinal())
      return trace_.synchronise("a virtual destructor runs");
    if (code.isArrayForm() && type.isDestructedType())
      return trace_.synchronise("an array of objects with destructors dies");
    if (code.isArrayForm() || !size_of(context_, type))
      return trace_.access({.op = Op::Free, .a = address, .n = 1, .flags = Node::Certain});
    destroy(address, type);
    trace_.discard(address, size(type));
  });
}

void Interpreter::destroy(Term address, QualType type) {
  if (!type.isDestructedType() || !proceeds()) return;
  if (const ArrayType* array = context_.getAsArrayType(type)) {
    const QualType element = array->getElementType();
    const auto bytes = size_of(context_, type);
    if (!bytes || *bytes > Word(most_elements) * *size_of(context_, element)) {
      return for_each(address, terms_.offset(address, size(type)), element, [&](Term one) { destroy(one, element); });
    }
    for (Word at = 0; at < *bytes; at += *size_of(context_, element))
      destroy(terms_.offset(address, terms_.constant(at)), element);
    return;
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const CXXDestructorDecl* destructor = record ? record->getDestructor() : nullptr;
  if (record && (!destructor || destructor->isDefaulted()) && !is_modelled_class(context_, type))
    return destroy_parts(address, *record);
  invoke({.callee = destructor, .self = address});
}

void Interpreter::destroy_parts(Term address, const CXXRecordDecl& record) {
  if (record.isUnion()) return;
  if (!being_destroyed_.insert(&record).second) return trace_.synchronise("a class holds objects of its own type");
  const auto members = llvm::to_vector(record.fields());
  for (const FieldDecl* member : llvm::reverse(members)) destroy(field(address, *member), member->getType());
  for (const CXXBaseSpecifier& parent : llvm::reverse(record.bases())) {
    destroy(base(address, context_.getCanonicalTagType(&record), parent), parent.getType());
  }
  being_destroyed_.erase(&record);
}

}  // namespace loft::residency
