// Every operation on every type, compiled and run, against the IR's own arithmetic.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <deque>
#include <limits>

#include "emit/maths.hpp"
#include "emit/support.hpp"
#include "emit/types.hpp"
#include "ir/dump.hpp"
#include "ir/walk.hpp"

namespace loft::test {
namespace {

using namespace ir;
using enum Scalar;

constexpr Scalar all_types[] = {Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64};
constexpr int samples = 12, pairs = samples * samples;

/// Signed integers of 32 and 64 bits stay small enough not to overflow.
Expr sample(Scalar type, int k) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double tiny = type == F16 ? 0x1p-24 : type == F32 ? 0x1p-149 : 0x1p-1074;
  const double reals[samples] = {0, -0.0, 1, -2.5, 0.1, 100.75, 2049.0000001, 3e9, 1.5e19, tiny, -infinity, NAN};
  if (is_float(type)) return real(type, reals[k]);
  const std::int64_t top = std::int64_t{1} << (type == I32 ? 15 : type == I64 ? 31 : emit::bits_of(type) - 1);
  const std::int64_t integers[samples] = {0, 1, -1, 2, 7, -7, 100, -100, top, ~top, top | 1025, 0x5a5a};
  return type == Bool ? boolean(k % 2 != 0) : integer(type, integers[k]);
}

/// One kernel that stores many expressions of `x` and `y`, for every pair of samples, as 64-bit patterns.
class Sheet {
 public:
  Sheet() {
    for (const Scalar type : all_types) {
      const ArrayRef input = global_array("in_" + emit::short_name(type), type);
      char* data = memory(input);
      std::vector<std::uint64_t> values;
      for (int k = 0; k < samples; ++k) {
        values.push_back(sample(type, k)->bits);
        const std::uint64_t stored = plan::to_storage(type, values.back());
        std::memcpy(data + k * size_of(type), &stored, size_of(type));
      }
      // `y` comes from a table, which tests literals too.
      const Operands& both = operands_[type] = {variable("x", type), variable("X", type), input};
      body_.emplace_back(Declare{both.x, load(input, ref(i_) / samples)});
      body_.emplace_back(Declare{both.y, load(table("samples", type, values, {3, 4}), ref(i_) % samples)});
    }
  }

  Expr x(Scalar type) { return ref(operands_[type].x); }
  Expr y(Scalar type) { return ref(operands_[type].y); }
  const ArrayRef& input(Scalar type) { return operands_[type].input; }
  void add(const Stmt& stmt) { body_.push_back(stmt); }

  /// `actual` must give what `expected` folds to, wherever `defined` holds.
  void check(const Expr& actual, const Expr& defined = boolean(true), const Expr& expected = nullptr) {
    const Scalar type = actual->type.scalar;
    const Expr pattern = cast(U64, is_float(type) ? bitcast(emit::unsigned_like(type), actual) : actual);
    body_.emplace_back(If{defined, {Store{out_, ref(i_) + std::int64_t(checks_.size()) * pairs, pattern}}});
    if (defined->op == Op::Literal) body_.back() = Stmt(body_.back().as<If>()->then[0]);
    checks_.push_back({expected ? expected : actual, defined});
  }

  /// `pairs` elements, zero at first.
  ArrayRef cells(Scalar type) {
    ArrayRef array = global_array("cells", type);
    memory(array);
    return array;
  }
  Expr counter() const { return ref(i_); }

  Variant variant() const { return variant_of({loop(i_, integer(I32, 0), integer(I32, pairs), body_)}); }

  void run_and_compare(const Compiler& compiler) {
    std::vector<std::uint64_t> out(checks_.size() * pairs);
    memory_.emplace_back(out_, out.data());
    run(compiler, variant(), memory_);
    for (int pair = 0; pair < pairs && !testing::Test::HasFailure(); ++pair) {
      Substitution values;
      for (const Scalar type : all_types) {
        values[operands_[type].x] = sample(type, pair / samples);
        values[operands_[type].y] = sample(type, pair % samples);
      }
      for (std::size_t k = 0; k < checks_.size(); ++k) compare(checks_[k], values, out[k * pairs + pair]);
    }
  }

 private:
  struct Operands {
    Var x, y;
    ArrayRef input;
  };
  struct Check {
    Expr expected, defined;
  };

  char* memory(const ArrayRef& array) {
    char* data = reinterpret_cast<char*>(blocks_.emplace_back(pairs).data());
    memory_.emplace_back(array, data);
    return data;
  }

  static void compare(const Check& check, const Substitution& values, std::uint64_t stored) {
    if (substitute(check.defined, values)->bits == 0) return;
    const Scalar type = check.expected->type.scalar;
    const std::uint64_t expected = substitute(check.expected, values)->bits, actual = plan::from_storage(type, stored);
    const auto is_nan = [&](std::uint64_t bits) { return is_float(type) && std::isnan(std::bit_cast<double>(bits)); };
    if (actual == expected || (is_nan(actual) && is_nan(expected))) return;
    ADD_FAILURE() << dump(check.expected) << " as " << name_of(type) << " is " << dump(literal(type, actual))
                  << ", not " << dump(literal(type, expected));
  }

  Var i_ = variable("i", I32);
  ArrayRef out_ = global_array("out", U64);
  std::unordered_map<Scalar, Operands> operands_;
  Block body_;
  std::vector<Check> checks_;
  std::deque<std::vector<std::uint64_t>> blocks_;
  std::vector<std::pair<ArrayRef, void*>> memory_;
};

void add_arithmetic(Sheet& sheet, Scalar type) {
  const Expr x = sheet.x(type), y = sheet.y(type), zero = integer(type, 0);
  for (const Op op : {Op::Eq, Op::Ne, Op::Lt, Op::Le}) sheet.check(binary(op, x, y));
  sheet.check(select(sheet.x(Bool), x, y));
  if (type == Bool) return sheet.check(both(either(negation(x), y), binary(Op::BitXor, x, y)));
  sheet.check(unary(Op::Neg, x - y) - (y - x) * x);
  sheet.check(x * y + unary(Op::Neg, x) * integer(type, -3));
  if (is_float(type)) return sheet.check(x / (y / x));
  const Expr divides = binary(Op::Ne, y, zero);
  sheet.check(select(divides, x / y, x));
  sheet.check(both(divides, equals(x % y, zero)));
  sheet.check(x / 4 + x % 8 + x / 10);
  sheet.check(less(x, x + 1));
  sheet.check(binary(Op::BitXor, minimum(x, y), binary(Op::BitOr, maximum(x, y), unary(Op::BitNot, y))));
  const Expr count = binary(Op::BitAnd, y, integer(type, emit::bits_of(type) - 1));
  for (const Op op : {Op::Shl, Op::Shr}) sheet.check(binary(op, x, count));
  sheet.check(binary(Op::Shl, integer(type, -1), count));
  sheet.check(binary(Op::BitXor, x, integer(type, std::int64_t{-1} << (emit::bits_of(type) - 1))));
}

void add_conversions(Sheet& sheet, Scalar from) {
  const Expr x = sheet.x(from);
  for (const Scalar to : all_types) {
    Expr fits = boolean(true);
    if (is_float(from) && is_integer(to)) {
      const double limit = std::ldexp(1, emit::bits_of(to) - (is_signed(to) ? 1 : 0));
      fits = both(less(real(F64, is_signed(to) ? -limit : -1), cast(F64, x)), less(cast(F64, x), real(F64, limit)));
    }
    sheet.check(cast(to, x), fits);
  }
  // C and Fortran both drop widening conversions where they can.
  if (is_integer(from))
    sheet.check(cast(U64, x) * cast(U64, sheet.y(U32)) + cast(U64, cast(I64, sheet.x(U32)) * 70000));
}

void add_atomics(Sheet& sheet, Scalar type) {
  using enum Atomic::Kind;
  const Expr x = sheet.x(type), y = sheet.y(type), i = sheet.counter();
  for (const Atomic::Kind kind : {Add, Mul, Min, Max, And, Or, Xor, Exchange, CompareExchange, Read}) {
    if ((is_float(type) && kind >= And && kind <= Xor) || (type == Bool && kind <= Max)) continue;
    const ArrayRef cells = sheet.cells(type);
    const Var previous = variable("previous", type);
    const Expr expected = kind == CompareExchange ? sample(type, 2) : nullptr;
    sheet.add(Declare{previous});
    sheet.add(Store{cells, i, x});
    sheet.add(Atomic{kind, cells, i, kind == Read ? nullptr : y, expected, previous});
    sheet.check(ref(previous), boolean(true), x);
    sheet.check(load(cells, i), boolean(true), emit::after_atomic(kind, x, y, expected));
  }
}

void add_vectors(Sheet& sheet, Scalar type, int lanes) {
  const Expr x = sheet.x(type), y = sheet.y(type);
  std::vector<Expr> parts(lanes, y);
  parts.back() = x;
  const auto room = std::make_shared<Array>(
      Array{.name = "room", .element = type, .space = Space::Private, .size = integer(I32, 2 * lanes)});
  const Var v = variable("v", Type(type, lanes));
  const auto formula = [&](const Expr& a) {
    return is_float(type) ? unary(Op::Neg, a) / a + a : binary(Op::BitXor, unary(Op::Neg, a) * a, a) - a;
  };
  sheet.add(DeclareArray{room});
  sheet.add(Declare{v, pack(parts)});
  sheet.add(Store{room, integer(I32, lanes), formula(ref(v))});
  sheet.check(lane(load(room, integer(I32, lanes), lanes), lanes - 1), boolean(true), formula(x));
  sheet.check(load(room, integer(I32, lanes)), boolean(true), formula(y));
}

void add_loops(Sheet& sheet, Scalar type) {
  const Var k = variable("k", type), last = variable("last", type);
  const Expr begin = sheet.x(type), end = begin + 3;
  sheet.add(Declare{last, begin});
  sheet.add(loop(k, begin, end, {Assign{last, ref(k)}}));
  sheet.check(ref(last), boolean(true), select(less(begin, end), end - 1, begin));
}

class Semantics : public testing::TestWithParam<const char*> {};

TEST_P(Semantics, AgreeWithTheIr) {
  const Compiler& chosen = compiler(GetParam());
  if (!is_installed(chosen)) GTEST_SKIP() << chosen.program << " is not installed";
  Sheet sheet;
  int lanes = 2;
  for (const Scalar type : all_types) {
    add_conversions(sheet, type);
    add_atomics(sheet, type);
    if (type == F16) {
      sheet.check(sheet.y(type));
      continue;
    }
    add_arithmetic(sheet, type);
    if (type != Bool) add_vectors(sheet, type, lanes = lanes == 16 ? 2 : 2 * lanes);
    if (is_integer(type)) add_loops(sheet, type);
  }
  if (chosen.target == plan::Target::Cuda || chosen.target == plan::Target::OpenCl) {
    compile(chosen, source(chosen.target, {sheet.variant()}));
  } else {
    sheet.run_and_compare(chosen);
  }
}

INSTANTIATE_TEST_SUITE_P(Compilers, Semantics, testing::Values("gcc", "gfortran", "flang", "opencl", "nvcc"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace loft::test
