#include "command.hpp"

#include <clang/Basic/DiagnosticDriver.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Options/Options.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/WithColor.h>

namespace loft::tool {
namespace {

namespace flag = clang::options;

/// The driver objects to flags that only g++ has, and carries on without them. A missing file is a true error.
class DriverMessages : public clang::DiagnosticConsumer {
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& message) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    llvm::SmallString<128> text;
    message.FormatDiagnostic(text);
    if (first_error.empty()) first_error = text.str();
    if (message.getID() == clang::diag::err_drv_invalid_value) invalid_value = text.str();
  }

 public:
  std::string first_error, invalid_value;
};

/// g++ has headers that Clang may lack, such as <omp.h> and <quadmath.h>. Clang reaches libstdc++ by way of their
/// folder.
void add_gcc_headers(clang::HeaderSearchOptions& search) {
  for (const clang::HeaderSearchOptions::Entry& entry : search.UserEntries) {
    const std::size_t gcc = entry.Path.find("/lib/gcc/"), end = entry.Path.find("/../", gcc);
    if (end == std::string::npos) continue;
    return search.AddPath(entry.Path.substr(0, end) + "/include", clang::frontend::After, false, true);
  }
}

}  // namespace

Flags::Flags(llvm::ArrayRef<std::string> words, const std::string& folder) {
  llvm::StringSaver saver(storage_);
  for (const std::string& word : words) words_.push_back(saver.save(word).begin());
  llvm::cl::ExpansionContext expansion(storage_, llvm::cl::TokenizeGNUCommandLine);
  report(expansion.setCurrentDir(folder).expandResponseFiles(words_));
  unsigned missing_at = 0, missing = 0;
  parsed_ = clang::getDriverOptTable().ParseArgs(words_, missing_at, missing, llvm::opt::Visibility(flag::ClangOption));
}

std::vector<std::string> Flags::without(llvm::ArrayRef<unsigned> options) const {
  std::vector<std::string> kept;
  for (auto next = parsed_.begin(); next != parsed_.end();) {
    const llvm::opt::Arg& argument = **next;
    const std::size_t end = ++next == parsed_.end() ? words_.size() : (*next)->getIndex();
    if (llvm::any_of(options, [&](unsigned option) { return argument.getOption().matches(option); })) continue;
    kept.insert(kept.end(), words_.begin() + argument.getIndex(), words_.begin() + end);
  }
  return kept;
}

Command::Command(const std::vector<std::string>& words, const std::string& folder)
    : files_(llvm::vfs::createPhysicalFileSystem().release()) {
  if (const std::error_code error = files_->setCurrentWorkingDirectory(folder)) {
    report(llvm::createFileError(folder, error));
    return;
  }
  const std::vector<std::string> known = Flags(words, folder)
                                             .without({flag::OPT_UNKNOWN, flag::OPT_save_temps_EQ, flag::OPT_fplugin_EQ,
                                                       flag::OPT_fplugin_arg, flag::OPT_Action_Group});
  std::vector<const char*> arguments = {LOFT_CLANG};
  for (const std::string& word : known) arguments.push_back(word.c_str());
  arguments.push_back("-Wno-unknown-warning-option");

  clang::DiagnosticOptions format;
  DriverMessages messages;
  const auto engine = clang::CompilerInstance::createDiagnostics(*files_, format, &messages, /*ShouldOwnClient=*/false);
  invocation_ = clang::createInvocation(arguments, {.Diags = engine, .VFS = files_, .RecoverOnError = true});
  if (!invocation_ || !messages.invalid_value.empty()) {
    report(llvm::createStringError(invocation_ ? messages.invalid_value : messages.first_error));
    invocation_.reset();
    return;
  }
  configure_for_loft(*invocation_);
  add_gcc_headers(invocation_->getHeaderSearchOpts());
  printer_ = std::make_unique<clang::TextDiagnosticPrinter>(llvm::errs(), invocation_->getDiagnosticOpts());
}

int execute(const std::vector<std::string>& command) {
  const auto program = llvm::sys::findProgramByName(command.front());
  if (!program) return report(llvm::createFileError(command.front(), program.getError()));
  std::string failure;
  const std::vector<llvm::StringRef> arguments(command.begin(), command.end());
  const int status = llvm::sys::ExecuteAndWait(*program, arguments, std::nullopt, {}, 0, 0, &failure);
  return status < 0 ? report(llvm::createStringError(command.front() + ": " + failure)) : status;
}

int report(llvm::Error error) {
  if (!error) return 0;
  llvm::WithColor::error(llvm::errs(), "loft") << llvm::toString(std::move(error)) << "\n";
  return 1;
}

}  // namespace loft::tool
