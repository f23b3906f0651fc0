// Each function of <cmath> that the front end passes on by name, against the host's.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "emit/support.hpp"
#include "ir/walk.hpp"

namespace loft::test {
namespace {

using namespace ir;
using enum Scalar;

struct Case {
  const char* name;
  int operands;
  std::optional<Scalar> result;  // if not the operands' type
  double (*expected)(double x, double y);
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ONE(f, ...)                                                          \
  Case {                                                                     \
    #f, 1, {__VA_ARGS__}, [](double x, double) { return double(std::f(x)); } \
  }
#define TWO(f, ...)                                                               \
  Case {                                                                          \
    #f, 2, {__VA_ARGS__}, [](double x, double y) { return double(std::f(x, y)); } \
  }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
const Case cases[] = {
    ONE(acos), ONE(acosh), ONE(asin), ONE(asinh), ONE(atan), TWO(atan2), ONE(atanh), ONE(cbrt), ONE(ceil),
    TWO(copysign), ONE(cos), ONE(cosh), ONE(erf), ONE(erfc), ONE(exp), ONE(exp2), ONE(expm1), ONE(fabs), TWO(fdim),
    ONE(floor), TWO(fmax), TWO(fmin), TWO(fmod), TWO(hypot), ONE(lgamma), ONE(log), ONE(log10), ONE(log1p), ONE(log2),
    ONE(logb), TWO(pow), TWO(remainder), ONE(rint), ONE(round), ONE(sin), ONE(sinh), ONE(sqrt), ONE(tan), ONE(tanh),
    ONE(tgamma), ONE(trunc), ONE(isfinite, Bool), ONE(isinf, Bool), ONE(isnan, Bool), ONE(signbit, Bool),
    {"fma", 3, {}, [](double x, double y) { return std::fma(x, y, y); }},
};
// clang-format on

constexpr double inputs[] = {0.25, -0.5, 2.5, -3.5, -0.0, 1.5, 0x1p70, INFINITY, NAN, 3};
constexpr int count = std::size(inputs) - 1;

void expect_close(double actual, double expected, Scalar type) {
  if (type == F32) expected = float(expected);
  if (std::isnan(expected)) {
    EXPECT_TRUE(std::isnan(actual)) << actual;
  } else if (std::isinf(expected) || expected == 0) {
    EXPECT_EQ(std::bit_cast<std::uint64_t>(actual), std::bit_cast<std::uint64_t>(expected)) << actual;
  } else {
    EXPECT_NEAR(actual, expected, std::abs(expected) * (type == F32 ? 1e-6 : 1e-14));
  }
}

class Maths : public testing::TestWithParam<const char*> {};

TEST_P(Maths, AgreeWithTheHost) {
  const Compiler& chosen = compiler(GetParam());
  if (!is_installed(chosen)) GTEST_SKIP() << chosen.program << " is not installed";
  const ArrayRef in = global_array("in", F64), out = global_array("out", F64);
  const Var i = variable("i", I32);
  Block body;
  const auto store = [&](const Expr& value) {
    body.emplace_back(Store{out, ref(i) + std::int64_t(body.size()) * count, cast(F64, value)});
  };
  for (const Scalar type : {F32, F64}) {
    const Expr x = cast(type, load(in, ref(i))), y = cast(type, load(in, ref(i) + 1));
    for (const Case& one : cases) {
      std::vector<Expr> operands = {x, y, y};
      operands.resize(one.operands);
      store(math(one.name, one.result.value_or(type), operands));
    }
  }
  const std::size_t rest = body.size();
  const Expr half_of_i = cast(F32, ref(i)) / real(F32, 2), bits = cast(U64, ref(i));
  store(math("ldexp", F32, {half_of_i, ref(i)}));
  store(math("popcount", U64, {bits}) * 10000 + math("clz", U64, {bits}) * 100 +
        cast(U64, math("ctz", U32, {cast(U32, bits)})));

  store(math("log", F64, {real(F64, 0)}));

  const Variant variant = variant_of({loop(i, integer(I32, 0), integer(I32, count), body)});
  if (chosen.target == plan::Target::Cuda || chosen.target == plan::Target::OpenCl) {
    compile(chosen, source(chosen.target, {variant}));
    return;
  }
  std::vector<double> given(std::begin(inputs), std::end(inputs)), got(body.size() * count);
  run(chosen, variant, {{in, given.data()}, {out, got.data()}});
  for (int k = 0; k < count; ++k) {
    for (std::size_t row = 0; row < rest; ++row) {
      const Case& one = cases[row % std::size(cases)];
      SCOPED_TRACE(std::string(one.name) + " of " + std::to_string(inputs[k]));
      const Scalar type = one.result ? F64 : row < std::size(cases) ? F32 : F64;
      expect_close(got[row * count + k], one.expected(inputs[k], inputs[k + 1]), type);
    }
    const double* others = &got[rest * count + k];
    const auto wide = std::uint64_t(k);
    EXPECT_EQ(others[0], std::ldexp(k / 2.0, k));
    EXPECT_EQ(others[count],
              std::popcount(wide) * 10000 + std::countl_zero(wide) * 100 + std::countr_zero(unsigned(k)));
    EXPECT_EQ(others[2 * count], -INFINITY);
  }
}

INSTANTIATE_TEST_SUITE_P(Compilers, Maths, testing::Values("gcc", "gfortran", "flang", "opencl", "nvcc"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace loft::test
