// Small pieces of C++ source that the glue's parts share.
#pragma once

#include <string>

#include <clang/Basic/SourceManager.h>

namespace loft::glue {

/// A string literal of any bytes, on one line.
std::string literal(llvm::StringRef text);

/// A short name in lower case that resembles `text`, and is legal in every target once it has a suffix.
std::string identifier(llvm::StringRef text);

/// A `#line` directive, on a line of its own, after which the text counts as written at `at`.
std::string resume_at(const clang::SourceManager& sources, clang::SourceLocation at);

/// A change to the bytes of one inclusion of a file.
struct Splice {
  clang::SourceLocation at;
  unsigned length = 0;
  std::string text;
};

}  // namespace loft::glue
