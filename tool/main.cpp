// The `loft` command.
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/PrettyStackTrace.h>

#include <clang/Basic/Version.h>

#include "command.hpp"
#include "compile.hpp"
#include "installation.hpp"
#include "translate_files.hpp"

namespace loft::tool {
namespace {

constexpr const char* usage = R"(Translates [[loft::parallel]] loops into CUDA, OpenCL, Fortran and C kernels.

Usage:
  loft [options] FILE... [-o FOLDER] [-p BUILD_FOLDER] [-- COMPILER_FLAGS]
      Writes NAME.loft.cpp, to compile in place of each FILE, and NAME.cu, .cl, .f90 and .c.
      -p takes each file's flags from compile_commands.json.
  loft [options] --compile -- COMPILER FILE ...
      Translates FILE, and runs the compile command on the result.
  loft --devices | --version | --help

Options (-fplugin-arg-loft-NAME=VALUE for the plugin; a switch alone means on):
)";

int print(const std::string& text) {
  llvm::outs() << text;
  return 0;
}

int misuse(const llvm::Twine& text) { return report(llvm::createStringError(text + "; see 'loft --help'")); }

int run(llvm::ArrayRef<const char*> words) {
  Request request;
  bool compiling = false;
  while (!words.empty()) {
    llvm::StringRef word = words.consume_front();
    if (word == "--") break;
    if (word == "--help" || word == "-h") return print(usage + options_help());
    if (word == "--version") return print("loft " LOFT_VERSION " (Clang " CLANG_VERSION_STRING ")\n");
    if (word == "--devices") return execute({installed_path("libexec/loft-devices")});
    if (word == "--compile") {
      compiling = true;
    } else if (word == "-o" || word == "-p") {
      if (words.empty() || !*words.front()) return misuse("'" + word + "' needs a folder");
      (word == "-o" ? request.output : request.build_folder) = words.consume_front();
    } else if (word.consume_front("-p=")) {
      request.build_folder = word;
    } else if (word.consume_front("--")) {
      if (report(set_option(request.options, word)) != 0) return 1;
    } else if (word.starts_with("-")) {
      return misuse("unknown option '" + word + "' (compiler flags go after '--')");
    } else {
      request.sources.push_back(word.str());
    }
  }
  request.flags.assign(words.begin(), words.end());
  if (compiling && !request.sources.empty()) return misuse("with --compile, the file is named in the compile command");
  if (compiling) return compile(request.flags, request.options);
  return request.sources.empty() ? misuse("no input file") : translate_files(request);
}

}  // namespace
}  // namespace loft::tool

int main(int count, const char** words) {
  llvm::setBugReportMsg("This is a bug in Loft. Please report it, with the input that caused it.\n");
  const llvm::InitLLVM llvm(count, words);
  return loft::tool::run(llvm::ArrayRef(words + 1, words + count));
}
