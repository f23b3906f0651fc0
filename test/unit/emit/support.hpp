// Builds kernels by hand, and compiles what the printers make of them with warnings as errors.
#pragma once

#include <string>
#include <vector>

#include "emit/emit.hpp"
#include "ir/build.hpp"

namespace loft::test {

ir::ArrayRef global_array(const std::string& name, ir::Scalar element);
ir::ArrayRef table(const std::string& name, ir::Scalar element, std::vector<std::uint64_t> values,
                   std::vector<std::int64_t> shape = {});
/// An integer parameter whose value the translator does not know.
ir::Expr parameter(const std::string& name, ir::Scalar type = ir::Scalar::I32);
ir::For loop(const ir::Var& counter, const ir::Expr& begin, const ir::Expr& end, ir::Block body,
             ir::For::Run run = ir::For::Run::Serial);
ir::Variant variant_of(ir::Block body, const std::string& kernel = "under_test");

/// Lowers the variants first if the target is Fortran.
std::string source(plan::Target target, std::vector<ir::Variant> variants, const emit::Style& style = {});

struct Compiler {
  std::string name;
  plan::Target target;
  std::string program, flags, extension;
};
const Compiler& compiler(const std::string& name);
bool is_installed(const Compiler& compiler);
/// Reports a failure, with the compiler's messages, if there are any. Returns the output's path.
std::string compile(const Compiler& compiler, const std::string& text);

/// Compiles a CPU variant and runs its kernel. It may have no parameters but the arrays.
void run(const Compiler& compiler, ir::Variant variant, const std::vector<std::pair<ir::ArrayRef, void*>>& memory,
         const emit::Style& style = {});

}  // namespace loft::test
