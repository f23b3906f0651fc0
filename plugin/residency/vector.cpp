// The effects of std::vector's members. A vector is three pointers: to its first element, past its last, and past
// its storage. No kernel changes them, so reading them needs no acquire.
#include "residency/interpreter.hpp"
#include "residency/library.hpp"

namespace loft::residency {

using namespace clang;

namespace {

constexpr Word header_bytes = 24;
enum Pointer : Word { Begin = 0, End = 8, Capacity = 16 };

Term pointer(Trace& trace, Term header, Pointer which, unsigned flags = 0) {
  return trace.peek(trace.terms.offset(header, trace.terms.constant(which)), {}, flags);
}

Term bytes_in(Trace& trace, Term header) {
  const Term end = pointer(trace, header, End);
  return trace.terms.subtract(end, pointer(trace, header, Begin));
}

class Vector {
 public:
  Vector(Interpreter& interpreter, const Invocation& call, QualType element)
      : interpreter_(interpreter), call_(call), element_(element) {}

  std::optional<Term> run() {
    if (const auto result = access(call_.name())) return result;
    const auto& method = *cast<CXXMethodDecl>(call_.callee);
    if (method.isConst() || method.isStatic() || call_.name() == "rbegin" || call_.name() == "rend")
      return std::nullopt;
    bool understood = true;
    if (isa<CXXDestructorDecl>(method)) {
      drop(true);
    } else if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&method)) {
      understood = construct(*constructor);
    } else {
      understood = change(method);
    }
    if (!understood) trace_.synchronise("the elements of a vector run code of their own");
    if (method.getOverloadedOperator() == OO_Equal) return call_.self;
    return call_.name() == "emplace_back" ? terms_.fresh() : terms_.unknown();
  }

 private:
  Term get(Pointer which) { return pointer(trace_, call_.self, which); }
  Term bounded(Pointer which) { return terms_.within(get(which), get(Begin), get(Capacity)); }
  Term count_to(Pointer which) { return terms_.apply(Op::Divide, terms_.subtract(get(which), get(Begin)), stride_); }
  Term element_at(Term index) { return terms_.offset(bounded(Begin), terms_.multiply(index, stride_)); }

  std::optional<Term> access(StringRef name) {
    if (name == "data" || name == "begin" || name == "cbegin")
      return pointer_result(interpreter_, call_, bounded(Begin));
    if (name == "end" || name == "cend") return pointer_result(interpreter_, call_, bounded(End));
    if (name == "size") return count_to(End);
    if (name == "capacity") return count_to(Capacity);
    if (name == "empty") return terms_.equal(get(Begin), get(End));
    if (name == "front") return bounded(Begin);
    if (name == "back") return terms_.offset(bounded(End), terms_.multiply(stride_, terms_.constant(-1)));
    trace_.may_have_thrown |= name == "at";
    if (name == "at" || call_.callee->getOverloadedOperator() == OO_Subscript) return element_at(call_.arguments[0]);
    return std::nullopt;
  }

  void destroy_elements() {
    if (!element_.isDestructedType()) return;
    interpreter_.for_each(get(Begin), get(End), element_, [&](Term one) { interpreter_.destroy(one, element_); });
  }

  void drop(bool contents_die) {
    if (contents_die) destroy_elements();
    const Term storage = pointer(trace_, call_.self, Begin, Node::Settles);
    const Term bytes = terms_.subtract(pointer(trace_, call_.self, Capacity, Node::Settles), storage);
    if (isa<CXXDestructorDecl>(call_.callee)) return trace_.discard(storage, bytes);
    replace_storage(trace_, call_.self, header_bytes, storage, bytes, contents_die);
  }

  using Header = std::array<Term, 3>;
  Header header_of(Term vector) {
    return {pointer(trace_, vector, Begin), pointer(trace_, vector, End), pointer(trace_, vector, Capacity)};
  }

  void set_header(Term vector, const Header& header) {
    trace_.modify(vector, terms_.constant(header_bytes));
    for (const auto [index, one] : llvm::enumerate(header))
      trace_.poke(terms_.offset(vector, terms_.constant(Word(index) * 8)), {}, one);
  }

  bool take_over(Term other) {
    const Header taken = header_of(other);
    set_header(other, {Terms::no, Terms::no, Terms::no});
    set_header(call_.self, taken);
    return true;
  }

  bool construct(const CXXConstructorDecl& constructor) {
    if (constructor.isMoveConstructor()) return take_over(call_.arguments[0]);
    const bool empty = constructor.isDefaultConstructor();
    if (!empty && !interpreter_.is_copied_again(call_) && !make_elements()) return false;
    const Term storage = empty ? Terms::no : terms_.fresh();
    set_header(call_.self, {storage, storage, storage});
    trace_.may_have_thrown |= !empty;
    return true;
  }

  /// The effects of making new elements out of the call's arguments.
  bool make_elements() {
    for (std::size_t index = 0; index < call_.arguments.size(); ++index) {
      const QualType type = call_.type(index);
      const QualType pointee = pointee_of_iterator(type);
      const bool is_position = index == 0 && (call_.name() == "insert" || call_.name() == "emplace");
      if (is_position || standard_name(type) == "allocator" || (!call_.by_reference(index) && type->isArithmeticType()))
        continue;
      if (standard_name(type) == "initializer_list") {
        const auto [first, count] = listed(trace_, call_.arguments[index]);
        if (!read_range(first, terms_.offset(first, terms_.multiply(count, stride_)), element_)) return false;
      } else if (!pointee.isNull() && !call_.by_reference(index) && index + 1 < call_.arguments.size()) {
        const Term first = pointer_argument(interpreter_, call_, index);
        if (!read_range(first, pointer_argument(interpreter_, call_, ++index), pointee)) return false;
      } else if (!take_argument(index)) {
        return false;
      }
    }
    const bool only_copies = call_.name() == "push_back" && moves_plainly(context_, element_);
    return only_copies || constructs_plainly(context_, element_);
  }

  bool take_argument(std::size_t index) {
    const Term address = call_.arguments[index];
    const QualType type = call_.type(index);
    const bool converts = !context_.hasSameUnqualifiedType(type, element_);
    if (!call_.by_reference(index) || (converts && !pointee_of_iterator(type).isNull())) return false;
    const bool moved =
        call_.callee->getParamDecl(index)->getType()->isRValueReferenceType() && !type.isConstQualified();
    if (!moved || converts || is_flat(context_, type)) return read_deeply(interpreter_, address, type);
    if (!moves_plainly(context_, type)) return false;
    trace_.modify(address, interpreter_.size(type));
    if (!call_.site || !isa<MaterializeTemporaryExpr>(arguments_of(*call_.site)[index])) return true;
    for (const Leaf& leaf : leaves_of(context_, type))
      trace_.poke(terms_.offset(address, terms_.constant(leaf.offset)), leaf.type, Terms::no);
    return true;
  }

  bool read_range(Term first, Term last, QualType type) {
    bool understood = true;
    trace_.read(first, terms_.subtract(last, first));
    if (!is_flat(context_, type))
      interpreter_.for_each(first, last, type, [&](Term one) { understood &= read_deeply(interpreter_, one, type); });
    return understood;
  }

  /// With the size unchanged, assigning keeps the storage, and so can stay on the device.
  bool assign(Term bytes, llvm::function_ref<void()> in_place) {
    const Term same_size = terms_.equal(bytes, bytes_in(trace_, call_.self));
    trace_.under(same_size, in_place);
    bool understood = true;
    trace_.under(terms_.negate(same_size), [&] { understood = replace(); });
    return understood;
  }

  bool replace() {
    if (!make_elements()) return false;
    if (!is_flat(context_, element_)) return rearrange(true);
    drop(true);
    return true;
  }

  bool rearrange(bool destroys) {
    if (destroys) {
      const bool may_have_thrown = std::exchange(trace_.may_have_thrown, true);
      destroy_elements();
      trace_.may_have_thrown = may_have_thrown;
    }
    drop(false);
    return moves_plainly(context_, element_);
  }

  bool points_to_element(std::size_t index) const {
    const QualType pointee = pointee_of_iterator(call_.type(index));
    return !pointee.isNull() && context_.hasSameUnqualifiedType(pointee, element_);
  }

  bool change(const CXXMethodDecl& method) {
    const StringRef name = call_.name();
    const std::vector<Term>& arguments = call_.arguments;
    const bool flat = is_flat(context_, element_);
    if (name == "swap") {
      const Header own = header_of(call_.self), other = header_of(arguments[0]);
      set_header(call_.self, other);
      set_header(arguments[0], own);
      return true;
    }
    if (name == "clear" || method.isMoveAssignmentOperator()) {
      drop(true);
      return name == "clear" || take_over(arguments[0]);
    }
    if (flat && method.isCopyAssignmentOperator()) {
      const Term bytes = bytes_in(trace_, arguments[0]);
      return assign(bytes, [&] { trace_.copy(get(Begin), pointer(trace_, arguments[0], Begin), bytes); });
    }
    if (flat && name == "assign" && arguments.size() == 2 && call_.by_reference(1)) {
      const Term bytes = terms_.multiply(arguments[0], stride_);
      return assign(bytes, [&] { fill(interpreter_, get(Begin), bytes, element_, arguments[1], element_); });
    }
    if (flat && name == "assign" && arguments.size() == 2 && points_to_element(0)) {
      const Term first = pointer_argument(interpreter_, call_, 0);
      const Term bytes = terms_.subtract(pointer_argument(interpreter_, call_, 1), first);
      return assign(bytes, [&] { trace_.copy(get(Begin), first, bytes); });
    }
    if (name == "assign" || method.getOverloadedOperator() == OO_Equal) return replace();
    if (name == "pop_back" || name == "erase" || name == "shrink_to_fit") return rearrange(name != "shrink_to_fit");
    if (!llvm::is_contained({"resize", "reserve", "push_back", "emplace_back", "insert", "emplace"}, name))
      return false;
    const Term changes = name == "resize"    ? terms_.negate(terms_.equal(arguments[0], count_to(End)))
                         : name == "reserve" ? terms_.less(count_to(Capacity), arguments[0])
                                             : Terms::yes;
    bool understood = true;
    trace_.under(changes, [&] { understood = (name == "reserve" || make_elements()) && rearrange(name == "resize"); });
    trace_.may_have_thrown = true;
    return understood;
  }

  Interpreter& interpreter_;
  const Invocation& call_;
  const QualType element_;
  const ASTContext& context_ = interpreter_.context();
  Trace& trace_ = interpreter_.trace();
  Terms& terms_ = trace_.terms;
  const Term stride_ = interpreter_.size(element_);
};

}  // namespace

std::optional<Term> call_vector(Interpreter& interpreter, const Invocation& call) {
  const auto* method = dyn_cast<CXXMethodDecl>(call.callee);
  const ASTContext& context = interpreter.context();
  const QualType element =
      method ? vector_element(context, context.getCanonicalTagType(method->getParent())) : QualType();
  return element.isNull() ? std::nullopt : Vector(interpreter, call, element).run();
}

bool read_deeply(Interpreter& interpreter, Term address, QualType type) {
  Trace& trace = interpreter.trace();
  const ASTContext& context = interpreter.context();
  const QualType element = vector_element(context, type);
  if (element.isNull()) {
    trace.read(address, interpreter.size(type));
    if (!is_string(context, type)) return is_flat(context, type);
    const Term length = trace.peek(trace.terms.offset(address, trace.terms.constant(8)), {Scalar::Kind::Unsigned, 8});
    trace.read(trace.peek(address, {}), trace.terms.add(length, Terms::yes));
    return true;
  }
  trace.read(pointer(trace, address, Begin), bytes_in(trace, address));
  if (is_flat(context, element)) return true;
  bool understood = true;
  interpreter.for_each(pointer(trace, address, Begin), pointer(trace, address, End), element,
                       [&](Term one) { understood &= read_deeply(interpreter, one, element); });
  return understood;
}

void copy_vector_again(Trace& trace, Term to, Term from) {
  const Term target = pointer(trace, to, Begin), source = pointer(trace, from, Begin);
  trace.copy(target, source, bytes_in(trace, from), Node::Certain | Node::Redo);
}

}  // namespace loft::residency
