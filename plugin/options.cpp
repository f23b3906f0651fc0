#include "options.hpp"

#include <algorithm>
#include <functional>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace loft {
namespace {

using llvm::StringRef;

/// Sets the option from its text, and says whether that was valid.
struct Parser {
  std::string form;
  std::function<bool(StringRef)> parse;
};

struct Definition {
  StringRef name;
  Parser value;
  StringRef help;
};

Parser on_or_off(bool& flag) {
  return {"on|off", [&flag](StringRef text) {
            flag = text.empty() || text == "on" || text == "true" || text == "1";
            return flag || text == "off" || text == "false" || text == "0";
          }};
}

Parser between(int& number, int least, int most) {
  return {llvm::formatv("{0}..{1}", least, most), [&number, least, most](StringRef text) {
            return llvm::to_integer(text, number, 10) && number >= least && number <= most;
          }};
}

Parser any_text(std::string& setting, const char* form) {
  return {form, [&setting](StringRef text) { return !(setting = text).empty(); }};
}

Parser architecture(int& capability) {
  return {"sm_NN", [&capability](StringRef text) {
            return text.consume_front("sm_") && llvm::to_integer(text, capability, 10) && capability >= 50;
          }};
}

Parser target_list(std::vector<plan::Target>& targets) {
  return {"cuda,opencl,fortran,c", [&targets](StringRef text) {
            static constexpr StringRef names[] = {"cuda", "opencl", "fortran", "c"};
            llvm::SmallVector<StringRef> words;
            text.split(words, ',');
            targets.clear();
            for (const auto [k, name] : llvm::enumerate(names)) {
              if (llvm::is_contained(words, name)) targets.push_back(static_cast<plan::Target>(k));
            }
            return llvm::all_of(words, [](StringRef word) { return llvm::is_contained(names, word); });
          }};
}

std::vector<Definition> definitions(Options& o) {
  return {
      {"targets", target_list(o.targets), "languages to write kernels in (default: all)"},
      {"remarks", on_or_off(o.remarks), "say what was mapped, reduced and moved"},
      {"indent", between(o.style.indent, 0, 8), "indent width of kernels (default: 2)"},
      {"comments", on_or_off(o.style.comments), "note each loop's source line and schedule (default: on)"},
      {"openmp", on_or_off(o.style.openmp), "OpenMP in C and Fortran kernels (default: on)"},
      {"fortran-line-length", between(o.style.fortran_line_length, 60, 132), "longest Fortran line (default: 132)"},
      {"fortran-lower-bound", between(o.style.fortran_lower_bound, 0, 1), "of Fortran arrays (default: 1)"},
      {"fold-tables", on_or_off(o.fold_tables), "fold constant subscripts of constant tables (default: on)"},
      {"split-kernels", on_or_off(o.split_kernels), "write each loop's kernels to files of their own"},
      {"keep-temps", any_text(o.keep_temps, "FOLDER"), "also write the glue and kernels there"},
      {"ahead-of-time", on_or_off(o.ahead_of_time), "compile and embed the C, Fortran and CUDA kernels now"},
      {"cpu-model", any_text(o.cpu_model, "NAME"), "-march for ahead-of-time kernels (default: any processor)"},
      {"gpu-model", architecture(o.gpu_model), "architecture of ahead-of-time CUDA kernels (default: sm_90)"},
      {"verbose", on_or_off(o.verbose), "print the compiler commands that Loft runs"},
      {"dump-ir", on_or_off(o.dump_ir), "print the IR after each stage"},
      {"dump-kernels", on_or_off(o.dump_kernels), "print the source of each kernel"},
  };
}

}  // namespace

llvm::Error set_option(Options& options, StringRef argument) {
  const auto [name, value] = argument.split('=');
  const std::vector<Definition> all = definitions(options);
  const Definition& nearest =
      *std::ranges::min_element(all, {}, [&name](const Definition& one) { return one.name.edit_distance(name); });
  if (nearest.name != name) {
    const bool close = nearest.name.edit_distance(name) <= 3;
    return llvm::createStringError("unknown option '" + name + "'; " +
                                   (close ? "did you mean '" + nearest.name.str() + "'?" : "see 'loft --help'"));
  }
  if (nearest.value.parse(value)) return llvm::Error::success();
  return llvm::createStringError("invalid value '" + value + "' for option '" + name + "'; expected " +
                                 nearest.value.form);
}

std::string options_help() {
  Options options;
  std::string text;
  for (const Definition& one : definitions(options)) {
    text += llvm::formatv("  {0,-34}{1}\n", ("--" + one.name + "=" + one.value.form).str(), one.help);
  }
  return text;
}

}  // namespace loft
