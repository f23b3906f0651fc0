// A compile command, which may have been meant for g++, as Clang's front end would take it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/Option/ArgList.h>

#include "translate.hpp"

namespace loft::tool {

/// A compiler's arguments, without its own name.
class Flags {
 public:
  /// Response files are expanded.
  Flags(llvm::ArrayRef<std::string> words, const std::string& folder);

  std::vector<std::string> values(unsigned option) const { return parsed_.getAllArgValues(option); }
  bool has(unsigned option) const { return parsed_.hasArg(option); }

  /// The words as they were written, less these options and groups of options.
  std::vector<std::string> without(llvm::ArrayRef<unsigned> options) const;

 private:
  llvm::BumpPtrAllocator storage_;
  llvm::SmallVector<const char*> words_;
  llvm::opt::InputArgList parsed_;
};

class Command {
 public:
  /// `words` name one source file. Flags that Clang does not know are ignored.
  Command(const std::vector<std::string>& words, const std::string& folder);

  /// False after an error message.
  explicit operator bool() const { return invocation_ != nullptr; }
  clang::CompilerInvocation& invocation() { return *invocation_; }
  Input input() { return {*invocation_, files_, *printer_}; }

 private:
  llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files_;
  std::unique_ptr<clang::CompilerInvocation> invocation_;
  std::unique_ptr<clang::TextDiagnosticPrinter> printer_;
};

/// Runs a program, with no shell, and returns its exit status.
int execute(const std::vector<std::string>& command);

/// Prints the error, if there is one, and returns the exit status for it.
int report(llvm::Error error);

}  // namespace loft::tool
