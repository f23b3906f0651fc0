#include "compile.hpp"

#include <clang/Options/Options.h>
#include <llvm/ADT/StringExtras.h>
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

}  // namespace

int compile(const Words& command, const Options& options) {
  // Other launchers may come before the compiler's name.
  const auto first_flag = llvm::find_if(command, [](llvm::StringRef word) {
    return word.starts_with("-") || word.starts_with("@") ||
           llvm::is_contained({".cpp", ".cc", ".cxx"}, llvm::sys::path::extension(word));
  });
  if (first_flag == command.begin())
    return report(llvm::createStringError("--compile needs a compile command after '--'"));
  const Words compiler(command.begin(), first_flag), words(first_flag, command.end());
  const Flags flags(words, ".");
  const Words sources = flags.values(flag::OPT_INPUT);
  if (sources.size() != 1 || !(flags.has(flag::OPT_c) || flags.has(flag::OPT_S))) {
    return report(llvm::createStringError("--compile needs a command that compiles one file with -c or -S"));
  }

  Command parsed(words, ".");
  if (!parsed) return 1;
  const clang::InputKind kind = parsed.invocation().getFrontendOpts().Inputs.front().getKind();
  if (kind.isHeader() || !has_attributes(parsed.input())) return run(compiler, words, options);

  // The compiler gives its own warnings, and Clang's might stop a build that has -Werror.
  parsed.invocation().getDiagnosticOpts().IgnoreWarnings = true;
  const std::optional<Translation> translation = translate(parsed.input(), options, /*relocated=*/true);
  if (!translation) return 1;

  const std::string stem = llvm::sys::path::stem(sources.front()).str();
  const Words objects = flags.values(flag::OPT_o);
  const std::string object = objects.empty() ? stem + ".o" : objects.back();
  const std::vector<OutputFile> files = output_files(*translation, object + ".loft/" + stem, options);
  if (report(write_files(files)) != 0 || report(keep_temporaries(*translation, sources.front(), options)) != 0)
    return 1;

  // The translator has written the dependency file, and the glue has the forced includes.
  Words rest = flags.without({flag::OPT_INPUT, flag::OPT_M_Group, flag::OPT_include, flag::OPT_o});
  std::erase_if(rest, [](const std::string& word) { return word.starts_with("-Wp,-M"); });
  llvm::append_values(rest, files.front().path, "-o", objects.empty() && flags.has(flag::OPT_S) ? stem + ".s" : object);
  return run(compiler, rest, options);
}

}  // namespace loft::tool
