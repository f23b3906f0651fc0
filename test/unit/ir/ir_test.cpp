#include <array>
#include <random>

#include <gtest/gtest.h>

#include "ir/build.hpp"
#include "ir/dump.hpp"
#include "ir/normalise/normalise.hpp"
#include "ir/simplify.hpp"
#include "ir/validate.hpp"
#include "ir/walk.hpp"

namespace loft::ir {
namespace {

Expr number(std::int64_t value) { return integer(Scalar::I32, value); }
ArrayRef array(const char* name) { return std::make_shared<Array>(Array{.name = name}); }

/// Builds random expressions through the folding builders, and computes their values without them.
class Sampler {
 public:
  struct Sample {
    Expr expr;
    std::uint64_t value;
  };
  Substitution values;

  Sample make(Scalar type, int depth) {
    if (depth == 0) return leaf(type);
    if (random_() % 4 == 0) {
      const Scalar from = types_[random_() % types_.size()];
      const Sample operand = make(from, depth - 1);
      return {cast(type, operand.expr), plan::apply(Op::Cast, type, from, operand.value)};
    }
    const Sample a = make(type, depth - 1), b = make(type, int(random_() % depth));
    if (random_() % 4 == 0) {
      const Op test = std::array{Op::Eq, Op::Ne, Op::Lt, Op::Le}[random_() % 4];
      const bool holds = plan::apply(test, Scalar::Bool, type, a.value, b.value);
      const Sample other = random_() % 2 ? a : leaf(type);
      return {select(negation(binary(test, a.expr, b.expr)), other.expr, b.expr), holds ? b.value : other.value};
    }
    const Op op = std::array{Op::Add, Op::Sub, Op::Mul, Op::BitAnd, Op::BitXor, Op::Min}[random_() % 6];
    return {binary(op, a.expr, b.expr), plan::apply(op, type, type, a.value, b.value)};
  }

 private:
  Sample leaf(Scalar type) {
    const Expr value = integer(type, std::array{0, 1, -1, 2, 127, -128, 300, 70000}[random_() % 8]);
    if (random_() % 2) return {value, value->bits};
    Var& var = variables_[type];
    if (!var) values[var = variable("x", type)] = value;
    return {ref(var), values.at(var)->bits};
  }

  static constexpr std::array types_{Scalar::I8, Scalar::U8, Scalar::I16, Scalar::I32, Scalar::U32, Scalar::U64};
  static inline std::mt19937 random_{7};  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::unordered_map<Scalar, Var> variables_;
};

TEST(Fold, KeepsTheValueOfRandomExpressions) {
  for (int k = 0; k < 5000; ++k) {
    Sampler sampler;
    const auto [expr, value] = sampler.make(k % 2 ? Scalar::I32 : Scalar::U64, 4);
    ASSERT_EQ(as_integer(substitute(expr, sampler.values)), std::int64_t(value)) << dump(expr);
  }
}

TEST(Fold, LeavesFloatingPointAlone) {
  const Expr x = ref(variable("x", Scalar::F32));
  EXPECT_EQ(dump(x + 0), "x + 0f32");
  EXPECT_EQ(dump(negation(less(x, x * 2))), "not(x < (x * 2f32))");
}

TEST(Simplify, DoesNotMoveALoadPastAStore) {
  const ArrayRef a = array("a"), b = array("b");
  const Var before = temporary(Scalar::I32), after = temporary(Scalar::I32);
  Block block{Declare{before, load(a, number(0))}, Store{b, number(0), number(1)}, Declare{after, load(a, number(0))},
              Store{b, number(1), ref(before) + ref(after)}};
  simplify(block);
  EXPECT_EQ(dump(block), "i32 t = a[0]\nb[0] = 1\nb[1] = t + a[0]\n");
}

TEST(Simplify, RemovesABranchThatOnlyFeedsItsOwnCondition) {
  const ArrayRef a = array("a");
  const Var least = variable("least", Scalar::I32), i = variable("i", Scalar::I32);
  const If lower{less(load(a, ref(i)), ref(least)), {Assign{least, load(a, ref(i) + 1)}}, {}};
  Block block{Declare{least, number(9)}, For{i, number(0), load(a, number(0)), number(1), {lower}},
              Store{a, number(0), number(1)}};
  simplify(block);
  EXPECT_EQ(dump(block), "a[0] = 1\n");
}

TEST(Normalise, TurnsJumpsIntoBranchesAndCountsLoops) {
  const ArrayRef a = array("a");
  const Var i = variable("i", Scalar::I32);
  const Block iteration{If{equals(load(a, ref(i)), number(0)), {Leave{1}}, {}}, Store{a, ref(i), ref(i)}};
  Block block{Declare{i, number(3)},
              While{{If{at_most(number(9), ref(i)), {Break{}}, {}}, Scope{1, iteration}, Assign{i, ref(i) + 1}}}};
  normalise(block);
  EXPECT_EQ(dump(block), "for i32 i = 3 to 9:\n  if a[i] != 0:\n    a[i] = i\n");
}

TEST(Validate, RejectsAVariableOutsideItsScope) {
  const Var x = variable("x", Scalar::I32);
  Variant variant;
  variant.kernels.push_back({.body = {Declare{x, number(1)}, Store{array("a"), number(0), ref(x)}}});
  EXPECT_NO_THROW(validate(variant));
  variant.kernels[0].body[0] = If{boolean(true), {variant.kernels[0].body[0]}, {}};
  EXPECT_THROW(validate(variant), std::logic_error);
}

}  // namespace
}  // namespace loft::ir
