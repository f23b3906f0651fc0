#include "emit/support.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "ir/validate.hpp"
#include "ir/walk.hpp"

namespace loft::test {

using namespace ir;
using plan::Target;

namespace {

struct Folder {
  Folder() : path(testing::TempDir() + "loft-emit-XXXXXX") { EXPECT_NE(mkdtemp(path.data()), nullptr); }
  ~Folder() {
    if (!testing::UnitTest::GetInstance()->Failed()) std::filesystem::remove_all(path);
  }
  std::string path;
};

/// Runs a command of the tests' own in their folder.
bool succeeds(const std::string& folder, const std::string& command) {
  return std::system(("cd '" + folder + "' && " + command).c_str()) == 0;  // NOLINT(bugprone-command-processor)
}

/// NVRTC knows fewer names than nvcc does.
void compile_with_nvrtc(const std::string& text) {
  static void* const library = dlopen("libnvrtc.so", RTLD_LAZY);
  if (library == nullptr) return;
  const auto call = [](const char* name, auto... arguments) {
    return reinterpret_cast<int (*)(decltype(arguments)...)>(dlsym(library, name))(arguments...);
  };
  void* program = nullptr;
  call("nvrtcCreateProgram", &program, text.c_str(), "test.cu", 0, nullptr, nullptr);
  const int status = call("nvrtcCompileProgram", program, 0, nullptr);
  std::size_t size = 0;
  call("nvrtcGetProgramLogSize", program, &size);
  std::vector<char> log(size + 1);
  call("nvrtcGetProgramLog", program, log.data());
  call("nvrtcDestroyProgram", &program);
  EXPECT_EQ(status, 0);
  EXPECT_STREQ(log.data(), "");
}

std::string print_lowered(Target target, const std::vector<Variant>& variants, const emit::Style& style) {
  const Nest nest{.file = "test.cpp"};
  std::vector<emit::Piece> pieces;
  pieces.reserve(variants.size());
  for (const Variant& variant : variants) {
    validate(variant);
    pieces.push_back({&nest, &variant});
  }
  return emit::print(target, "kernels", pieces, style);
}

}  // namespace

ArrayRef global_array(const std::string& name, Scalar element) {
  const auto buffer = std::make_shared<Buffer>(Buffer{.name = name, .address = operation(Op::Root, Scalar::U64)});
  return std::make_shared<Array>(Array{.name = name, .element = element, .buffer = buffer});
}

ArrayRef table(const std::string& name, Scalar element, std::vector<std::uint64_t> values,
               std::vector<std::int64_t> shape) {
  return std::make_shared<Array>(Array{
      .name = name, .element = element, .space = Space::Table, .values = std::move(values), .shape = std::move(shape)});
}

Expr parameter(const std::string& name, Scalar type) {
  static std::uint64_t roots = 0;
  return ref(host_variable(name, operation(Op::Read, type, {operation(Op::Root, Scalar::U64, {}, ++roots)})));
}

For loop(const Var& counter, const Expr& begin, const Expr& end, Block body, For::Run run) {
  return {counter, begin, end, integer(counter->type.scalar, 1), std::move(body), run};
}

Variant variant_of(Block body, const std::string& kernel) {
  return {.name = kernel, .kernels = {{.name = kernel, .body = std::move(body)}}};
}

std::string source(Target target, std::vector<Variant> variants, const emit::Style& style) {
  if (target == Target::Fortran) std::ranges::for_each(variants, emit::lower_for_fortran);
  return print_lowered(target, variants, style);
}

const Compiler& compiler(const std::string& name) {
  static const std::string library = " -fopenmp -ffp-contract=off -Werror -shared -fPIC";
  static const std::vector<Compiler> all = {
      {"gcc", Target::C, "gcc", "-std=c11 -O1 -Wall -Wextra -pedantic" + library, "c"},
      {"gfortran", Target::Fortran, "gfortran", "-std=f2018 -Wall -fcheck=bounds -fno-strict-aliasing" + library,
       "f90"},
      {"flang", Target::Fortran, "flang-22", "-ffp-contract=off -Werror -shared -fPIC", "f90"},
      {"opencl", Target::OpenCl, "clang-22", "-cl-std=CL1.2 --target=spir64 -Wall -Werror -c -emit-llvm", "cl"},
      {"nvcc", Target::Cuda, "nvcc", "-arch=sm_80 --fmad=false -Werror all-warnings -ptx", "cu"},
  };
  return *std::ranges::find(all, name, &Compiler::name);
}

bool is_installed(const Compiler& compiler) { return succeeds(".", "command -v " + compiler.program + " >/dev/null"); }

std::string compile(const Compiler& compiler, const std::string& text) {
  static const Folder folder;
  static int count = 0;
  const std::string stem = folder.path + "/" + std::to_string(++count), input = stem + "." + compiler.extension;
  std::ofstream(input) << text;
  EXPECT_TRUE(succeeds(folder.path, compiler.program + " " + compiler.flags + " '" + input + "' -o '" + stem + ".out'"))
      << input;
  if (compiler.target == Target::Cuda) compile_with_nvrtc(text);
  return stem + ".out";
}

void run(const Compiler& compiler, Variant variant, const std::vector<std::pair<ArrayRef, void*>>& memory,
         const emit::Style& style) {
  if (compiler.target == Target::Fortran) emit::lower_for_fortran(variant);
  void* library = dlopen(compile(compiler, print_lowered(compiler.target, {variant}, style)).c_str(), RTLD_NOW);
  ASSERT_NE(library, nullptr) << dlerror();

  const Signature signature = signature_of(variant.kernels[0]);
  std::vector<void*> arguments;
  arguments.reserve(signature.arrays.size() + signature.values.size());
  for (const ArrayRef& array : signature.arrays) {
    arguments.push_back(std::ranges::find(memory, array, &std::pair<ArrayRef, void*>::first)->second);
  }
  std::vector<std::int64_t> values;
  values.reserve(signature.values.size());
  for (const Var& value : signature.values) {
    const Expr known = rewrite(
        value->definition, [&](const Expr& node) { return node->op == Op::First ? integer(Scalar::I64, 0) : node; });
    arguments.push_back(&values.emplace_back(as_integer(known).value()));
  }
  const std::string entry = variant.kernels[0].name + "_entry";
  reinterpret_cast<void (*)(void* const*)>(dlsym(library, entry.c_str()))(arguments.data());
}

}  // namespace loft::test
