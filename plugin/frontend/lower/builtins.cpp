// Calls that are not inlined because the compiler or the C library defines them.
#include <algorithm>
#include <utility>

#include "frontend/lower/lowerer.hpp"
#include "frontend/lower/maths.hpp"
#include "frontend/memory/pieces.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"

namespace loft::frontend {

using namespace clang;
using ir::Scalar;

namespace {

bool is_one_of(StringRef name, std::initializer_list<StringRef> names) { return llvm::is_contained(names, name); }

/// The type that a pointer had before it was converted to `void*`.
QualType pointee_of(const Expr& argument) {
  const Expr* original = &argument;
  while (original->getType()->isVoidPointerType()) {
    const auto* conversion = dyn_cast<CastExpr>(original->IgnoreParens());
    if (!conversion || conversion->getCastKind() == CK_LValueToRValue) break;
    original = conversion->getSubExpr();
  }
  return original->getType()->getPointeeType().getUnqualifiedType();
}

/// A number that is certain to divide `length`.
std::int64_t known_factor(const ir::Expr& length) {
  return ir::as_integer(length->op == ir::Op::Mul ? length->operands[1] : length).value_or(1);
}

/// `memcmp`. Arrays of one integer type are compared in whole elements, so that they need not be split into bytes.
ir::Expr compare_memory(Context& context, Memory& memory, Place left, Place right, const ir::Expr& length) {
  const std::int64_t factor = known_factor(length);
  if (!left.type->isIntegerType() || !context.ast.hasSameType(left.type, right.type) ||
      factor % size_of(context, left.type) != 0) {
    left.type = right.type = context.ast.UnsignedCharTy;
  }
  const std::int64_t size = size_of(context, left.type);
  const ir::Var order = ir::temporary(Scalar::I32, "order");
  const ir::Expr equal = ir::integer(Scalar::I32, 0);
  context.code.emit(ir::Declare{order, equal});
  memory.repeat(
      ir::integer(Scalar::I64, 0), context.code.share(ir::cast(Scalar::I64, length) / size), [&](const ir::Expr& k) {
        const auto key = [&](const Place& first) {
          const Value element = memory.load({first.at.advanced(k, size), first.type});
          const ir::Expr bits = ir::cast(unsigned_type(int(size)), std::get<ir::Expr>(element));
          return context.code.share(maths_function("bswap", {bits}));
        };
        const ir::Expr a = key(left), b = key(right);
        const ir::Expr sign = ir::cast(Scalar::I32, ir::less(b, a)) - ir::cast(Scalar::I32, ir::less(a, b));
        context.code.emit(ir::Assign{order, ir::select(ir::equals(ir::ref(order), equal), sign, ir::ref(order))});
      });
  return context.code.snapshot(ir::ref(order));
}

ir::Expr length_of_text(Context& context, Memory& memory, const Place& first) {
  const ir::Var length = ir::temporary(Scalar::U64, "length");
  context.code.emit(ir::Declare{length, ir::integer(Scalar::U64, 0)});
  ir::Block body = context.code.branch([&] {
    const Value letter = memory.load({first.at.advanced(ir::ref(length), 1), first.type});
    context.code.emit(ir::If{ir::negation(ir::cast(Scalar::Bool, std::get<ir::Expr>(letter))), {ir::Break{}}, {}});
    context.code.emit(ir::Assign{length, ir::ref(length) + 1});
  });
  context.code.emit(ir::While{std::move(body), {}, context.here()});
  return context.code.snapshot(ir::ref(length));
}

}  // namespace

std::optional<Value> Lowerer::builtin(const FunctionDecl& callee, const CallExpr& source) {
  if (!callee.getIdentifier()) return std::nullopt;
  StringRef name = callee.getName();
  if (callee.isInStdNamespace() && source.getNumArgs() == 1 && source.getArg(0)->isGLValue() &&
      is_one_of(name,
                {"move", "forward", "move_if_noexcept", "as_const", "addressof", "__addressof", "forward_like"})) {
    return lvalue(source.getArg(0)).at;
  }
  if (callee.isInStdNamespace() && source.getNumArgs() == 1 && (name == "min" || name == "max")) {
    if (ir::Expr extreme = extreme_of_list(*source.getArg(0), name == "max")) return extreme;
  }
  if (is_one_of(name, {"__builtin_is_constant_evaluated", "is_constant_evaluated", "__is_constant_evaluated",
                       "__builtin_constant_p"})) {
    return convert(ir::boolean(false), source.getType());
  }
  if (is_one_of(name, {"__assert_fail", "__glibcxx_assert_fail"})) {
    const auto* text = dyn_cast<StringLiteral>(source.getArg(name == "__assert_fail" ? 0 : 3)->IgnoreParenImpCasts());
    fail("assertion failed" + (text ? ": " + text->getString().str() : ""));
    return Value();
  }
  if (name == "_M_error" && context_.is_library(callee.getLocation())) {  // under _GLIBCXX_DEBUG
    fail("assertion failed");
    return Value();
  }
  if (callee.getQualifiedNameAsString() == "loft::detail::fail_dim") {
    fail("no such dimension in this array");
    return Value();
  }
  if (std::optional<Value> value = floating_atomic(callee, source)) return value;
  const bool is_c_function = callee.isExternC() && (!callee.hasBody() || context_.is_library(callee.getLocation()));
  if (!name.consume_front("__builtin_") && !is_c_function) return std::nullopt;

  if (is_one_of(name, {"unreachable", "assume", "prefetch"})) return Value();
  if (is_one_of(name, {"expect", "expect_with_probability", "assume_aligned", "launder", "unpredictable"})) {
    return rvalue(source.getArg(0));
  }
  if (name == "addressof") return lvalue(source.getArg(0)).at;
  if (name == "abort" || name == "trap") {
    fail("aborted");
    return Value();
  }
  if (is_one_of(name, {"memcpy", "memmove", "memset"})) return memory_function(name, source);
  const auto pointee = [&](unsigned k) { return Place{pointer(source.getArg(k)), pointee_of(*source.getArg(k))}; };
  if (name == "memcmp") {
    const Place left = pointee(0), right = pointee(1);
    return compare_memory(context_, memory_, left, right, scalar(source.getArg(2)));
  }
  if (is_one_of(name, {"add_overflow", "sub_overflow", "mul_overflow"})) {
    const ir::Expr x = code_.share(scalar(source.getArg(0))), y = code_.share(scalar(source.getArg(1)));
    const Place out = pointee(2);
    const auto checked = checked_arithmetic(name, x, y, *scalar_of(context_, out.type));
    if (!checked) context_.refuse("the operands and the result of this checked operation must have one type");
    memory_.store(out, checked->result);
    return checked->overflows;
  }
  if (Expr::EvalResult result; source.EvaluateAsRValue(result, context_.ast) && !result.HasSideEffects) {
    if (ir::Expr literal = literal_of(context_, result.Val, source.getType())) return literal;
  }
  if (source.getNumArgs() == 0) return std::nullopt;
  if (name == "strlen") return length_of_text(context_, memory_, pointee(0));
  if (std::optional<Value> value = maths_with_pointers(name, source)) return value;

  const auto all_are = [&](bool (Type::*kind)() const) {
    return std::ranges::all_of(source.arguments(),
                               [&](const Expr* argument) { return (*argument->getType().*kind)(); });
  };
  if (all_are(&Type::isAnyComplexType)) {
    std::vector<Lanes> arguments;
    for (const Expr* argument : source.arguments()) arguments.push_back(std::get<Lanes>(rvalue(argument)));
    return knowledge_.complex.function(without_suffix(name, arguments[0][0]->type.scalar), arguments);
  }
  if (!all_are(&Type::isRealType)) return std::nullopt;
  std::vector<ir::Expr> arguments;
  for (const Expr* argument : source.arguments()) arguments.push_back(code_.share(scalar(argument)));
  if (name == "complex") return arguments;
  ir::Expr result = maths_function(name, arguments);
  if (!result) return std::nullopt;
  // The host computes the parallel loop's own start, step and bound.
  if (!body_point_) result = computed_on_host(context_, result);
  return code_.snapshot(std::get<ir::Expr>(convert(result, source.getType())));
}

/// The library finds it through a pointer into the list, which would put the list in memory and hide a reduction.
ir::Expr Lowerer::extreme_of_list(const Expr& list, bool largest) {
  const auto* braces = dyn_cast<CXXStdInitializerListExpr>(unwrapped(&list));
  if (!braces || !braces->getSubExpr()->getType()->getAsArrayTypeUnsafe()->getElementType()->isRealType())
    return nullptr;
  const Place values = lvalue(braces->getSubExpr());
  ir::Expr best;
  for (std::int64_t index = 0; index < shape_of(context_, values.type)[0]; ++index) {
    const ir::Expr next = std::get<ir::Expr>(memory_.load(memory_.element(values, index)));
    best = best ? code_.share(ir::select(largest ? ir::less(best, next) : ir::less(next, best), next, best)) : next;
  }
  return best;
}

std::optional<Value> Lowerer::maths_with_pointers(StringRef name, const CallExpr& source) {
  if (!is_one_of(name, {"sincos", "sincosf", "modf", "modff", "frexp", "frexpf", "remquo", "remquof"})) return {};
  const ir::Expr x = code_.share(scalar(source.getArg(0)));
  const Scalar type = x->type.scalar;
  const auto apply = [&](StringRef function, const std::vector<ir::Expr>& arguments) {
    return code_.share(maths_function(function, arguments));
  };
  const auto put = [&](unsigned index, const ir::Expr& value) {
    const Expr* out = source.getArg(index);
    memory_.store({pointer(out), out->getType()->getPointeeType()}, value);
  };
  const ir::Expr zero = ir::integer(type, 0);
  if (name.starts_with("sincos")) {
    put(1, apply("sin", {x}));
    put(2, apply("cos", {x}));
    return Value();
  }
  if (name.starts_with("modf")) {
    const ir::Expr whole = apply("trunc", {x});
    put(1, whole);
    return apply("copysign", {ir::select(apply("isinf", {x}), zero, x - whole), x});
  }
  if (name.starts_with("frexp")) {
    const ir::Expr has_exponent = ir::both(apply("isfinite", {x}), ir::cast(Scalar::Bool, x));
    const ir::Expr exponent =
        code_.share(ir::cast(Scalar::I32, ir::select(has_exponent, apply("logb", {x}) + 1, zero)));
    put(1, exponent);
    return apply("ldexp", {x, ir::unary(ir::Op::Neg, exponent)});
  }
  // Only the quotient's sign and its last three bits are specified.
  const ir::Expr y = code_.share(scalar(source.getArg(1)));
  ir::Expr rest = apply("remainder", {x, y});
  put(2, ir::cast(Scalar::I32, apply("rint", {(apply("fmod", {x, y * 8}) - rest) / y})));
  return rest;
}

Value Lowerer::memory_function(StringRef name, const CallExpr& source) {
  const bool copies = name != "memset";
  Place to{pointer(source.getArg(0)), pointee_of(*source.getArg(0))}, from = to;
  ir::Expr fill;
  if (copies) {
    from = {pointer(source.getArg(1)), pointee_of(*source.getArg(1))};
  } else {
    fill = code_.share(ir::cast(Scalar::U8, scalar(source.getArg(1))));
  }
  const ir::Expr length = scalar(source.getArg(2));
  const std::int64_t known = ir::as_integer(length).value_or(-1);
  const std::int64_t factor = known_factor(length);

  // Keep the objects' own types where the length allows, so that they need not be split into bytes.
  const auto whole_elements = [&](Place& place) {
    if (place.type->isIncompleteType()) place.type = context_.ast.UnsignedCharTy;
    place.type = context_.ast.getBaseElementType(place.type);
    const bool divides = factor % size_of(context_, place.type) == 0;
    if (!divides || !(copies || ir::is_integer(fill, 0))) place.type = context_.ast.UnsignedCharTy;
    return size_of(context_, place.type);
  };
  std::int64_t size = whole_elements(to);
  const std::int64_t source_size = whole_elements(from);
  constexpr std::int64_t most_reinterpreted = 256;
  const bool is_short = copies && known > 0 && known <= most_reinterpreted;
  if (is_short) {
    const auto as_array = [&](const Place& place, std::int64_t element) {
      if (known == element) return place;
      return Place{place.at.advanced(ir::integer(Scalar::I64, 0), element),
                   context_.ast.getConstantArrayType(place.type, llvm::APInt(64, known / element), nullptr,
                                                     ArraySizeModifier::Normal, 0)};
    };
    Place original = as_array(from, source_size);
    if (name == "memmove") {
      const Place copy = allocate(&source, original.type);
      memory_.copy(copy, std::exchange(original, copy));
    }
    memory_.copy_bytes(as_array(to, size), original);
    return to.at;
  }
  if (size != source_size) {
    to.type = from.type = context_.ast.UnsignedCharTy;
    size = 1;
  }
  const ir::Expr count = code_.share(ir::cast(Scalar::I64, length) / size);
  ir::Expr backwards = ir::boolean(false);
  if (name == "memmove") {
    const auto [target, origin] = positions(to.at, from.at, size);
    backwards = code_.share(ir::less(origin, target));
  }
  memory_.repeat(ir::integer(Scalar::I64, 0), count, [&](const ir::Expr& k) {
    const ir::Expr index = ir::select(backwards, count - 1 - k, k);
    const Place element{to.at.advanced(index, size), to.type};
    if (copies) return memory_.copy_bytes(element, {from.at.advanced(index, size), from.type});
    ir::is_integer(fill, 0) ? memory_.zero(element) : memory_.store(element, fill);
  });
  return to.at;
}

void Lowerer::fail(const std::string& what) {
  const PresumedLoc where =
      context_.ast.getSourceManager().getPresumedLoc(SourceLocation::getFromRawEncoding(context_.here().handle));
  const std::string message = std::string(where.getFilename()) + ":" + std::to_string(where.getLine()) + ": " + what;
  auto known = std::ranges::find(failures, message, &plan::Failure::message);
  if (known == failures.end()) known = failures.insert(failures.end(), {message});
  code_.emit(ir::Fail{int(known - failures.begin())});
}

}  // namespace loft::frontend
