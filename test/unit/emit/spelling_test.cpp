// What the printed text says: names, qualifiers, macros, ranks and line lengths.
#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "emit/support.hpp"
#include "emit/text.hpp"
#include "emit/types.hpp"
#include "ir/walk.hpp"

namespace loft::test {
namespace {

using namespace ir;
using enum Scalar;
using plan::Target;
using testing::HasSubstr;
using testing::Not;

Expr number(std::int64_t value) { return integer(I32, value); }

void compile_with(std::initializer_list<const char*> names, const std::vector<Variant>& variants,
                  const emit::Style& style = {}) {
  for (const char* name : names) {
    if (const Compiler& one = compiler(name); is_installed(one)) compile(one, source(one.target, variants, style));
  }
}

TEST(Spelling, TheManualShowsTheTypeTable) {
  std::ifstream page(LOFT_DOCS "/targets.md");
  const std::string text(std::istreambuf_iterator<char>(page), {});
  for (const Type type : std::initializer_list<Type>{Bool,
                                                     I8,
                                                     U8,
                                                     I16,
                                                     U16,
                                                     I32,
                                                     U32,
                                                     I64,
                                                     U64,
                                                     F16,
                                                     F32,
                                                     F64,
                                                     {F32, 4},
                                                     {F32, 16},
                                                     {I8, 8},
                                                     {F64, 2},
                                                     {U64, 4}}) {
    std::string row = "`" + emit::short_name(type) + "`";
    for (const Target target : {Target::Cuda, Target::OpenCl, Target::C, Target::Fortran}) {
      row += " | `" + emit::type_name(target, type);
      row += target == Target::Fortran && type.lanes > 1 ? " :: v(" + std::to_string(type.lanes) + ")`" : "`";
    }
    EXPECT_THAT(text, HasSubstr(row));
  }
}

TEST(Spelling, AnyNameCompilesEverywhere) {
  const ArrayRef out = global_array("kernel", F32);
  const Var argument = variable("norm", F32);
  const auto function =
      std::make_shared<Function>(Function{"dot", {argument, variable("unused", I32)}, {}, ref(argument)});
  Block body;
  Expr sum = real(F32, 0);
  const std::string long_name(70, 'n');
  for (const std::string& name : {std::string("größe"), long_name + "a", long_name + "b", std::string("a*/b\n"),
                                  std::string(), std::string("__x")}) {
    sum = sum + parameter(name, F32);
  }
  for (const std::string_view name :
       emit::split("local half float4 real Real sqrt sqrtf min threadIdx restrict M_PI NAN "
                   "EOF stdin c_float kernels under_test arguments loft_index int64_t",
                   ' ')) {
    const Var var = variable(std::string(name), F32);
    body.emplace_back(Declare{var, math("sqrt", F32, {sum})});
    sum = ref(var) + cast(F32, cast(I64, load(table(std::string(name), F32, {0, 0}), parameter("y1"))));
  }
  body.emplace_back(Store{
      out, number(0),
      std::make_shared<Node>(Node{.op = Op::Call, .type = F32, .operands = {sum, number(1)}, .function = function})});
  compile_with({"gcc", "gfortran", "opencl", "nvcc"}, {variant_of(body), variant_of(body, long_name)});
}

TEST(Spelling, ACommentCannotBeLeft) {
  const Nest nest{.file = "dir/a\n#error\\"};
  EXPECT_EQ(emit::origin_of(nest, {.description = "x\r"}), "a%0a#error%5c:0: x%0d");
}

Variant staged_copy(const std::string& name, int tile) {
  const Expr size = ref(constant("LOFT_TILE", parameter("wanted"), tile)), thread = operation(Op::Thread, Index);
  const ArrayRef in = global_array("in", U8), out = global_array("out", U8), words = global_array("words", U32);
  words->buffer = out->buffer;
  const auto stage =
      std::make_shared<Array>(Array{.name = "stage", .element = U8, .space = Space::Shared, .size = size * 16});
  const auto partial = std::make_shared<Array>(Array{.name = "partial", .element = F32, .space = Space::Scratch});
  const ArrayRef weights = table("weights", F32, {real(F32, INFINITY)->bits, real(F32, NAN)->bits});
  Variant variant =
      variant_of({DeclareArray{stage}, Store{stage, thread * 16, load(in, thread * 16, 16)}, Barrier{},
                  Atomic{Atomic::Kind::Add, stage, thread, integer(U8, 1)}, Store{out, thread, load(stage, thread)},
                  Store{words, parameter("n"), integer(U32, 1)}, Store{partial, thread, load(weights, thread)},
                  Barrier{}, Atomic{Atomic::Kind::Add, partial, number(0), load(partial, number(1))}},
                 name);
  variant.kernels[0].threads = {size, number(2)};
  variant.disjoint = ref(constant("LOFT_DISJOINT", operation(Op::Disjoint, Bool), 0));
  variant.constants = {constant("LOFT_NARROW", operation(Op::Narrow, Bool), 0)};
  return variant;
}

TEST(Spelling, GpuKernelsStateOnlyWhatIsTrueOfTheirArrays) {
  const std::vector<Variant> variants = {staged_copy("small", 32), staged_copy("large", 64)};
  const std::string cuda = source(Target::Cuda, variants), opencl = source(Target::OpenCl, variants);
  for (const char* part : {"__launch_bounds__(LOFT_TILE * 2)", "__launch_bounds__(LOFT_TILE_OR_64 * 2)",
                           "const unsigned char* LOFT_RESTRICT in,", "unsigned char* out,", "loft_aliased_uint* words,",
                           "float* partial,", "*(const uint4*)&in[", "static __device__ const", "n = LOFT_FIX_n_"}) {
    EXPECT_THAT(cuda, HasSubstr(part));
  }
  EXPECT_THAT(opencl, HasSubstr("__global const char* LOFT_RESTRICT in_base, long in_offset"));
  EXPECT_THAT(opencl, Not(HasSubstr("EXTENSION")));
  compile_with({"opencl", "nvcc"}, variants);
}

TEST(Spelling, ParametersOfOneNameHaveTheirOwnFixingMacros) {
  const Var first = parameter("n")->var;
  EXPECT_NE(emit::fixing_macro(first), emit::fixing_macro(parameter("n")->var));
  EXPECT_EQ(emit::fixing_macro(first), emit::fixing_macro(host_variable("n", first->definition)));
  EXPECT_EQ(emit::fixing_macro(parameter("x", F32)->var), "");
}

/// `a[index(i, j)] = 0` for `i` in [0, m) and `j` in [low, high).
std::string fortran_nest(const Expr& low, const Expr& high, const std::function<Expr(Expr, Expr)>& index,
                         int base = 1) {
  const Var i = variable("i", I32), j = variable("j", I32);
  const Stmt store = Store{global_array("a", F32), index(ref(i), ref(j)), real(F32, 0)};
  return source(Target::Fortran, {variant_of({loop(i, number(0), parameter("m"), {loop(j, low, high, {store})})})},
                {.fortran_lower_bound = base});
}

TEST(Spelling, FortranHasARankOnlyWhereEveryLaunchKeepsToIt) {
  const Expr n = parameter("n"), zero = number(0), one = number(1);
  const auto row_major = [&](const Expr& i, const Expr& j) { return i * n + j; };
  const auto to_the_right = [&](const Expr& i, const Expr& j) { return (i + 1) * n + j + 1; };
  EXPECT_THAT(fortran_nest(zero, n, row_major), HasSubstr("a(j + 1, i + 1) ="));
  EXPECT_THAT(fortran_nest(zero, n, row_major, 0),
              testing::AllOf(HasSubstr("a(j, i) ="), HasSubstr(":: a(0:n - 1, 0:*)")));
  EXPECT_THAT(fortran_nest(one, n - 1, to_the_right), HasSubstr("a(j + 2, i + 2) ="));
  EXPECT_THAT(fortran_nest(zero, n + 2, [&](const Expr& i, const Expr& j) { return i * (n + 2) + j; }),
              HasSubstr("a(j + 1, i + 1) ="));
  EXPECT_THAT(fortran_nest(zero, n, [&](const Expr& i, const Expr& j) { return i * n + (n - 1 - j); }),
              HasSubstr(", i + 1) ="));
  EXPECT_THAT(fortran_nest(zero, n, to_the_right), Not(HasSubstr(", *)")));
  EXPECT_THAT(fortran_nest(zero, parameter("width"), row_major), Not(HasSubstr(", *)")));
  EXPECT_THAT(fortran_nest(zero, n, [](const Expr& i, const Expr& j) { return i - j; }),
              HasSubstr(":: a(a_first + 1:*)"));
}

TEST(Spelling, ShortFortranLinesAndLongTablesStillRun) {
  constexpr int size = 3000;
  std::vector<std::uint64_t> values(size);
  std::iota(values.begin(), values.end(), std::uint64_t{1} << 63);
  const ArrayRef big = table("big", U64, values, {30, 100}), out = global_array("out", U64);
  const Var i = variable("i", I32), first = variable(std::string(60, 'v'), U64),
            second = variable(std::string(61, 'v'), U64);
  const Variant variant = variant_of({loop(i, number(0), number(size),
                                           {Declare{first, load(big, ref(i))}, Declare{second, ref(first) * ref(first)},
                                            Store{out, ref(i), ref(second) + ref(second) + ref(first)}},
                                           For::Run::ThreadsAndSimd)});
  const emit::Style style{.indent = 4, .fortran_line_length = 40, .fortran_lower_bound = 0};
  const std::string text = source(Target::Fortran, {variant}, style);
  for (const std::string_view line : emit::split(text, '\n')) ASSERT_LE(line.size(), 40U) << line;
  EXPECT_THAT(text, testing::AllOf(HasSubstr("!$omp&"), HasSubstr("reshape(")));
  if (!is_installed(compiler("gfortran"))) GTEST_SKIP() << "gfortran is not installed";
  std::vector<std::uint64_t> got(size);
  run(compiler("gfortran"), variant, {{out, got.data()}}, style);
  for (int k = 0; k < size; ++k) ASSERT_EQ(got[k], 2 * values[k] * values[k] + values[k]);
}

}  // namespace
}  // namespace loft::test
