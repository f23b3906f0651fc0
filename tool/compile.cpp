#include "compile.hpp"

#include <algorithm>
#include <functional>

#include <clang/Options/Options.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "command.hpp"
#include "installation.hpp"
#include "outputs.hpp"

namespace loft::tool {
namespace {

namespace flag = clang::options;
using Words = std::vector<std::string>;

int run(Words command, const Words& flags, const Options& options) {
  llvm::append_range(command, flags);
  llvm::append_values(command, "-D__LOFT__=1", "-idirafter", installed_path("include"));
  if (options.verbose) llvm::errs() << llvm::join(command, " ") << "\n";
  return execute(command);
}

bool is_source(llvm::StringRef word) {
  return llvm::is_contained({".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP"}, llvm::sys::path::extension(word));
}

std::string output_of(const Flags& flags, const std::string& stem) {
  const Words given = flags.values(flag::OPT_o);
  if (!given.empty()) return given.back();
  return flags.has(flag::OPT_S) ? stem + ".s" : flags.has(flag::OPT_c) ? stem + ".o" : "a.out";
}

}  // namespace

int compile(const Words& command, const Options& options) {
  // Other launchers may come before the compiler's name.
  const auto first_flag = llvm::find_if(
      command, [](llvm::StringRef word) { return word.starts_with("-") || word.starts_with("@") || is_source(word); });
  if (first_flag == command.begin())
    return report(llvm::createStringError("--compile needs a compile command after '--'"));
  const Words compiler(command.begin(), first_flag), words(first_flag, command.end());
  const Flags flags(words, ".");
  Words sources = flags.values(flag::OPT_INPUT);
  if (!flags.has(flag::OPT_x) || sources.size() > 1) std::erase_if(sources, std::not_fn(is_source));
  if (sources.empty() || flags.has(flag::OPT_E) || flags.has(flag::OPT_M) || flags.has(flag::OPT_MM))
    return run(compiler, words, options);
  if (sources.size() > 1) return report(llvm::createStringError("--compile takes one C++ file at a time"));
  const std::string& source = sources.front();

  Words alone = flags.without({flag::OPT_INPUT});
  alone.push_back(source);
  Command parsed(alone, ".");
  if (!parsed) return 1;
  const clang::InputKind kind = parsed.invocation().getFrontendOpts().Inputs.front().getKind();
  if (kind.isHeader() || !has_attributes(parsed.input())) return run(compiler, words, options);

  // The compiler gives its own warnings, and Clang's might stop a build that has -Werror.
  parsed.invocation().getDiagnosticOpts().IgnoreWarnings = true;
  const std::optional<Translation> translation = translate(parsed.input(), options, /*relocated=*/true);
  if (!translation) return 1;

  const std::string stem = llvm::sys::path::stem(source).str(), output = output_of(flags, stem);
  // An output such as /dev/null has no folder to write in.
  const bool is_stream = output == "-" || (llvm::sys::fs::exists(output) && !llvm::sys::fs::is_regular_file(output));
  const std::string folder = is_stream ? stem + ".o" : output;
  const std::vector<OutputFile> files = output_files(*translation, folder + ".loft/" + stem, options);
  if (report(write_files(files)) != 0 || report(keep_temporaries(*translation, source, options)) != 0) return 1;

  // The translator has written the dependency file, and the glue has the forced includes.
  Words rest = flags.without({flag::OPT_M_Group, flag::OPT_include, flag::OPT_o});
  std::erase_if(rest, [](const std::string& word) { return word.starts_with("-Wp,-M"); });
  std::ranges::replace(rest, source, files.front().path);
  llvm::append_values(rest, "-o", output);
  return run(compiler, rest, options);
}

}  // namespace loft::tool
