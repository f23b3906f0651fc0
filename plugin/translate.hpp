// Runs Clang on one source file and hands the result to the pipeline. All three ways in come through here.
#pragma once

#include <optional>
#include <string>

#include <clang/Frontend/CompilerInvocation.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "options.hpp"
#include "pipeline.hpp"

namespace loft {

/// What a compile command reads, and where its messages go.
struct Input {
  const clang::CompilerInvocation& invocation;
  llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files;
  clang::DiagnosticConsumer& messages;
};

/// Defines `__LOFT__`, makes Loft's headers visible, and lists Loft itself in any dependency file.
void configure_for_loft(clang::CompilerInvocation& invocation);

/// Whether the file or its headers have a `loft::` attribute. It only preprocesses, and reports nothing.
bool has_attributes(const Input& input);

/// Writes the dependency file that the invocation asks for. Empty after an error. See `ParsedUnit::relocated`.
std::optional<Translation> translate(const Input& input, const Options& options, bool relocated);

/// Makes the invocation compile `text` in place of its source, forced includes and precompiled header. It no longer
/// reports dependencies, since inlined headers would be missing. `text` must outlive the compilation.
void substitute_source(clang::CompilerInvocation& invocation, const llvm::MemoryBuffer& text);

}  // namespace loft
