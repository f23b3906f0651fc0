// The effects of standard strings, streams and exceptions. Their functions touch only what their arguments hold, and
// no kernel reaches a stream.
#include "residency/interpreter.hpp"
#include "residency/library.hpp"

namespace loft::residency {

using namespace clang;

namespace {

constexpr Word string_bytes = 32;
constexpr Scalar length_type{Scalar::Kind::Unsigned, 8};

bool is_stream(QualType type) {
  return derives_from_standard(type, "ios_base") || derives_from_standard(type, "basic_streambuf");
}

bool is_sealed(QualType type) {
  return is_stream(type) || derives_from_standard(type, "exception") || standard_name(type) == "random_device";
}

class Text {
 public:
  Text(Interpreter& interpreter, const Invocation& call) : interpreter_(interpreter), call_(call) {}

  Term run() {
    const auto* method = dyn_cast<CXXMethodDecl>(call_.callee);
    const bool on_string =
        method && call_.self != none && is_string(context_, context_.getCanonicalTagType(method->getParent()));
    if (const auto result = on_string ? access(call_.name()) : std::nullopt) return *result;
    if (on_string && isa<CXXDestructorDecl>(method)) {
      trace_.discard(trace_.peek(call_.self, {}), terms_.add(length(call_.self), Terms::yes));
      return terms_.unknown();
    }
    for (std::size_t index = 0; index < call_.arguments.size(); ++index) {
      if (!touch(index, method && !on_string))
        trace_.synchronise("a stream or string is given an argument that Loft does not follow");
    }
    if (on_string && method->isConst())
      read_deeply(interpreter_, call_.self, context_.getCanonicalTagType(string_type()));
    if (on_string && !method->isConst() && !isa<CXXConstructorDecl>(method)) release_string(trace_, call_.self);
    trace_.other_effects = true;
    trace_.may_have_thrown |= !call_.callee->getType()->castAs<FunctionProtoType>()->isNothrow();
    return result(method);
  }

 private:
  Term length(Term string) { return trace_.peek(terms_.offset(string, terms_.constant(8)), length_type); }

  std::optional<Term> access(StringRef name) {
    const Term first = trace_.peek(call_.self, {}), size = length(call_.self);
    const Term begin = terms_.within(first, first, terms_.offset(first, terms_.add(size, Terms::yes)));
    if (llvm::is_contained({"data", "c_str", "begin", "cbegin", "front"}, name))
      return pointer_result(interpreter_, call_, begin);
    if (name == "end" || name == "cend") return pointer_result(interpreter_, call_, terms_.offset(begin, size));
    if (name == "back") return terms_.offset(begin, terms_.add(size, terms_.constant(-1)));
    if (name == "size" || name == "length") return size;
    if (name == "empty") return terms_.equal(size, Terms::no);
    trace_.may_have_thrown |= name == "at";
    if (name == "at" || call_.callee->getOverloadedOperator() == OO_Subscript)
      return terms_.offset(begin, call_.arguments[0]);
    return std::nullopt;
  }

  const CXXRecordDecl* string_type() const { return cast<CXXMethodDecl>(call_.callee)->getParent(); }

  bool touch(std::size_t index, bool of_stream) {
    const Term argument = call_.arguments[index];
    const QualType type = call_.type(index);
    const bool only_reads = type.isConstQualified() || !call_.by_reference(index);
    if (is_sealed(type) || standard_name(type) == "allocator") return true;
    if (is_string(context_, type)) {
      if (only_reads) return read_deeply(interpreter_, argument, type);
      release_string(trace_, argument);
      return true;
    }
    if (standard_name(type) == "basic_string_view") return read_view(argument, type);
    if (type->isPointerType()) return touch_pointer(index, of_stream);
    const TagDecl* tag = context_.getBaseElementType(type)->getAsTagDecl();
    const auto is_pointer = [](const Leaf& leaf) { return leaf.type.kind == Scalar::Kind::Pointer; };
    if (!is_flat(context_, type) || (tag && !in_standard_library(*tag)) ||
        llvm::any_of(leaves_of(context_, type), is_pointer))
      return false;
    if (!call_.by_reference(index)) return true;
    only_reads ? trace_.read(argument, interpreter_.size(type)) : trace_.modify(argument, interpreter_.size(type));
    return true;
  }

  bool read_view(Term view, QualType type) {
    Term first = none, count = none;
    for (const Leaf& leaf : leaves_of(context_, type)) {
      (leaf.type == length_type ? count : first) =
          trace_.load(terms_.offset(view, terms_.constant(leaf.offset)), leaf.type);
    }
    trace_.read(first, count);
    return true;
  }

  bool touch_pointer(std::size_t index, bool of_stream) {
    const QualType pointee = call_.type(index)->getPointeeType();
    if (pointee->isFunctionType()) {
      const auto* manipulator =
          call_.site ? dyn_cast<DeclRefExpr>(arguments_of(*call_.site)[index]->IgnoreParenImpCasts()) : nullptr;
      return manipulator && isa<FunctionDecl>(manipulator->getDecl()) && in_standard_library(*manipulator->getDecl());
    }
    const Term address = pointer_argument(interpreter_, call_, index);
    const bool last = index + 1 == call_.arguments.size();
    if (pointee->isVoidType() || is_stream(pointee)) return true;
    if (pointee->isIntegerType() && call_.name().starts_with("sto") && index > 0)
      return trace_.modify(address, interpreter_.size(pointee)), true;
    if (!pointee->isCharType() || (!last && call_.type(index + 1)->isPointerType()) ||
        llvm::is_contained({"setbuf", "pubsetbuf"}, call_.name()))
      return false;
    const bool counted = !last && call_.type(index + 1)->isIntegerType() && !call_.type(index + 1)->isEnumeralType() &&
                         !call_.by_reference(index + 1);
    const bool reads = pointee.isConstQualified() || call_.callee->getOverloadedOperator() == OO_LessLess;
    if (!reads) trace_.modify(address, counted ? call_.arguments[index + 1] : terms_.unknown());
    if (reads && counted) trace_.read(address, call_.arguments[index + 1]);
    if (reads && !(counted && of_stream)) trace_.access({.op = Op::ReadText, .a = address});
    return true;
  }

  Term result(const CXXMethodDecl* method) {
    const QualType type = call_.callee->getReturnType();
    const bool makes_string = is_string(context_, isa_and_nonnull<CXXConstructorDecl>(method)
                                                      ? context_.getCanonicalTagType(method->getParent())
                                                      : type);
    if (makes_string && call_.slot != none) {
      replace_storage(trace_, call_.slot, string_bytes, Terms::no, Terms::no, false);
      return call_.slot;
    }
    if (type->isReferenceType() && is_string(context_, type.getNonReferenceType()) && call_.self != none)
      return call_.self;
    if (call_.name() == "what") return terms_.fresh(Origin::Static);
    if (standard_name(type) != "basic_string_view" || !method ||
        !is_string(context_, context_.getCanonicalTagType(string_type())))
      return terms_.unknown();
    for (const Leaf& leaf : leaves_of(context_, type)) {
      trace_.store(terms_.offset(call_.slot, terms_.constant(leaf.offset)), leaf.type,
                   leaf.type == length_type ? length(call_.self) : trace_.peek(call_.self, {}));
    }
    return call_.slot;
  }

  Interpreter& interpreter_;
  const Invocation& call_;
  const ASTContext& context_ = interpreter_.context();
  Trace& trace_ = interpreter_.trace();
  Terms& terms_ = trace_.terms;
};

bool is_text_function(const ASTContext& context, const Invocation& call) {
  const StringRef name = call.name();
  if (name == "to_string") return true;
  if (!call.callee->isOverloadedOperator() && !name.starts_with("sto") &&
      !llvm::is_contained({"getline", "endl", "flush"}, name))
    return false;
  return !isa<CXXMethodDecl>(call.callee) && llvm::any_of(call.callee->parameters(), [&](const ParmVarDecl* parameter) {
    const QualType type = parameter->getType().getNonReferenceType();
    return is_stream(type) || is_string(context, type);
  });
}

}  // namespace

void release_string(Trace& trace, Term string) {
  const Term storage = trace.peek(string, {}, Node::Settles);
  const Term length = trace.peek(trace.terms.offset(string, trace.terms.constant(8)), length_type, Node::Settles);
  replace_storage(trace, string, string_bytes, storage, trace.terms.add(length, Terms::yes), false);
}

bool is_modelled_class(const ASTContext& context, QualType type) {
  return is_sealed(type) || is_string(context, type) || !vector_element(context, type).isNull() ||
         has_scalar_nodes(context, type);
}

bool is_text_class(const ASTContext& context, const CXXMethodDecl* method) {
  const QualType type = method ? context.getCanonicalTagType(method->getParent()) : CanQualType();
  return method && (is_sealed(type) || is_string(context, type));
}

std::optional<Term> call_text(Interpreter& interpreter, const Invocation& call) {
  const ASTContext& context = interpreter.context();
  if (!is_text_class(context, dyn_cast<CXXMethodDecl>(call.callee)) && !is_text_function(context, call))
    return std::nullopt;
  return Text(interpreter, call).run();
}

}  // namespace loft::residency
