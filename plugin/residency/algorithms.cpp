// The effects of those standard algorithms whose bodies would tell less: fills and copies, which the device can do,
// swaps, and searches and sorts, whose pointers wander. The rest are followed like the user's code.
#include <bit>

#include <llvm/ADT/StringSet.h>

#include "residency/interpreter.hpp"
#include "residency/library.hpp"

namespace loft::residency {

using namespace clang;

namespace {

bool has_builtin_order(QualType type) {
  if (standard_name(type) != "pair") return type->isScalarType();
  return llvm::all_of(type->getAsCXXRecordDecl()->fields(),
                      [](const FieldDecl* one) { return one->getType()->isArithmeticType(); });
}

class Algorithm {
 public:
  Algorithm(Interpreter& interpreter, const Invocation& call) : interpreter_(interpreter), call_(call) {}

  std::optional<Term> run(StringRef name) {
    const std::size_t count = call_.arguments.size();
    if (name == "swap" && count == 2) return swap();
    if ((name == "min" || name == "max") && count == 1) return pick_from_list();
    if (count < 2) return std::nullopt;
    element_ = pointee_of_iterator(call_.type(0));
    if (element_.isNull()) return std::nullopt;
    if (!(is_permutation(name) ? moves_plainly(context_, element_) : is_flat(context_, element_))) return std::nullopt;
    const bool counted = name.ends_with("_n");
    if (counted ? !call_.type(1)->isIntegerType() : pointee_of_iterator(call_.type(1)).isNull()) return std::nullopt;
    first_ = pointer_argument(interpreter_, call_, 0);
    bytes_ = counted ? terms_.multiply(call_.arguments[1], interpreter_.size(element_))
                     : terms_.subtract(pointer_argument(interpreter_, call_, 1), first_);
    if ((name == "fill" || name == "fill_n") && count == 3) return fill_range();
    if ((name == "copy" || name == "copy_n" || name == "move") && count == 3) return copy_range();
    return search_or_reorder(name);
  }

 private:
  /// It moves elements without looking at them, so vectors keep their storage.
  static bool is_permutation(StringRef name) { return name == "reverse" || name == "rotate"; }

  std::optional<Term> pick_from_list() {
    const QualType type = call_.callee->getReturnType();
    if (!type->isArithmeticType()) return std::nullopt;
    const auto [first, count] = listed(trace_, call_.arguments[0]);
    trace_.read(first, terms_.multiply(count, interpreter_.size(type)));
    return terms_.unknown();
  }

  std::optional<Term> swap() {
    const QualType type = call_.type(0);
    if (!call_.by_reference(0) || type->isScalarType() || !moves_plainly(context_, type)) return std::nullopt;
    const auto at = [&](int side, const Leaf& leaf) {
      return terms_.offset(call_.arguments[side], terms_.constant(leaf.offset));
    };
    const std::vector<Leaf> leaves = leaves_of(context_, type);
    std::vector<std::array<Term, 2>> values;
    values.reserve(leaves.size());
    for (const Leaf& leaf : leaves)
      values.push_back({trace_.peek(at(0, leaf), leaf.type), trace_.peek(at(1, leaf), leaf.type)});
    for (const int side : {0, 1}) {
      trace_.modify(call_.arguments[side], interpreter_.size(type));
      for (const auto [leaf, pair] : llvm::zip(leaves, values)) trace_.poke(at(side, leaf), leaf.type, pair[1 - side]);
    }
    return terms_.unknown();
  }

  std::optional<Term> fill_range() {
    const QualType type = call_.type(2);
    if (!type->isScalarType() && !context_.hasSameUnqualifiedType(type, element_)) return std::nullopt;
    if (!element_->isScalarType() && type->isScalarType() && standard_name(element_) != "complex") return std::nullopt;
    fill(interpreter_, first_, bytes_, element_, call_.arguments[2], type);
    return pointer_result(interpreter_, call_, terms_.offset(first_, bytes_));
  }

  std::optional<Term> copy_range() {
    const QualType target = pointee_of_iterator(call_.type(2));
    if (target.isNull() || !context_.hasSameUnqualifiedType(target, element_)) return std::nullopt;
    const Term to = pointer_argument(interpreter_, call_, 2);
    trace_.copy(to, first_, bytes_);
    return pointer_result(interpreter_, call_, terms_.offset(to, bytes_));
  }

  std::optional<Term> search_or_reorder(StringRef name) {
    static const llvm::StringSet<> searches{"min_element", "max_element", "minmax_element", "is_sorted"};
    static const llvm::StringSet<> reorderings{"sort",        "stable_sort",  "reverse", "unique",
                                               "nth_element", "partial_sort", "rotate"};
    static const llvm::StringSet<> looks_up{"find", "lower_bound", "upper_bound", "binary_search"};
    const bool keyed = looks_up.contains(name);
    if (!searches.contains(name) && !reorderings.contains(name) && !keyed) return std::nullopt;
    std::size_t used = 2;
    if (llvm::is_contained({"nth_element", "partial_sort", "rotate"}, name)) {
      bytes_ = terms_.subtract(pointer_argument(interpreter_, call_, used++), first_);
    }
    if (keyed && !call_.type(used)->isScalarType()) return std::nullopt;
    if (keyed) trace_.read(call_.arguments[used], interpreter_.size(call_.type(used))), ++used;
    if (call_.arguments.size() > used ? !call_comparator(used) : !is_permutation(name) && !has_builtin_order(element_))
      return std::nullopt;
    reorderings.contains(name) ? trace_.modify(first_, bytes_) : trace_.read(first_, bytes_);
    const QualType result = call_.callee->getReturnType();
    const Term somewhere =
        terms_.offset(terms_.within(first_, first_, terms_.offset(first_, bytes_)), terms_.unknown());
    if (name == "minmax_element") {
      for (const Word offset : {0, 8}) trace_.store(terms_.offset(call_.slot, terms_.constant(offset)), {}, somewhere);
    }
    return pointee_of_iterator(result).isNull() ? terms_.unknown() : pointer_result(interpreter_, call_, somewhere);
  }

  /// Runs each `operator()` of the argument on elements of unknown value.
  bool call_comparator(std::size_t index) {
    const CXXRecordDecl* functor = call_.type(index)->getAsCXXRecordDecl();
    if (!functor) return false;
    std::vector<const FunctionDecl*> operators;
    for (const NamedDecl* found : functor->lookup(context_.DeclarationNames.getCXXOperatorName(OO_Call))) {
      if (const auto* generic = dyn_cast<FunctionTemplateDecl>(found))
        llvm::append_range(operators, generic->specializations());
      if (const auto* plain = dyn_cast<FunctionDecl>(found)) operators.push_back(plain);
    }
    for (const FunctionDecl* one : operators) {
      if (!one->isUsed()) continue;
      interpreter_.repeat([&] {
        Invocation comparison{.callee = one, .self = call_.arguments[index]};
        for (const ParmVarDecl* parameter : one->parameters()) {
          comparison.arguments.push_back(parameter->getType()->isScalarType() ? terms_.unknown() : trace_.new_object());
        }
        interpreter_.invoke(comparison);
      });
    }
    return !operators.empty();
  }

  Interpreter& interpreter_;
  const Invocation& call_;
  const ASTContext& context_ = interpreter_.context();
  Trace& trace_ = interpreter_.trace();
  Terms& terms_ = trace_.terms;
  QualType element_;
  Term first_ = none, bytes_ = none;
};

/// The bits of a constant, converted to a floating-point type.
Word to_real(Word value, Scalar from, int bytes) {
  const auto convert = [&](auto number) -> Word {
    return bytes == 4 ? Word(std::bit_cast<std::uint32_t>(float(number))) : std::bit_cast<Word>(double(number));
  };
  if (from.kind == Scalar::Kind::Signed) return convert(value);
  if (from.kind != Scalar::Kind::Real) return convert(std::uint64_t(value));
  return from.bytes == 4 ? convert(std::bit_cast<float>(std::uint32_t(value))) : convert(std::bit_cast<double>(value));
}

}  // namespace

void fill(Interpreter& interpreter, Term first, Term bytes, QualType element, Term value, QualType type) {
  Trace& trace = interpreter.trace();
  const auto to = scalar_of(interpreter.context(), element), from = scalar_of(interpreter.context(), type);
  trace.read(value, interpreter.size(type));
  if (!to || !from) return trace.overwrite(first, bytes);
  Term bits = trace.peek(value, *from);
  const bool real = to->kind == Scalar::Kind::Real;
  if (real && *from != *to && trace.terms.value(bits)) {
    bits = trace.terms.constant(to_real(*trace.terms.value(bits), *from, to->bytes));
  } else if (*from != *to && (real || from->kind == Scalar::Kind::Real)) {
    return trace.overwrite(first, bytes);
  } else if (element->isBooleanType()) {
    bits = trace.terms.truth(bits);
  }
  trace.access({.op = Op::Fill, .a = first, .b = bytes, .c = bits, .n = to->bytes, .flags = Node::Certain});
}

std::optional<Term> call_algorithm(Interpreter& interpreter, const Invocation& call) {
  const auto* method = dyn_cast<CXXMethodDecl>(call.callee);
  if (method && method->getParent()->getName() == "__fill_fn") return Algorithm(interpreter, call).run("fill");
  return call.callee->isInStdNamespace() ? Algorithm(interpreter, call).run(call.name()) : std::nullopt;
}

}  // namespace loft::residency
