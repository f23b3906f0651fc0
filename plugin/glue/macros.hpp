// Keeps the user's macros out of the text that Loft adds. `-DT=float` would otherwise break each `template <class T>`
// in Loft's headers, and `#define run ...` the call before a loop.
#pragma once

#include <set>
#include <string>

#include <clang/Lex/Preprocessor.h>

namespace loft::glue {

/// Hides macros from text that will stand at one place.
class Shield {
 public:
  Shield(clang::Preprocessor& preprocessor, clang::SourceLocation at) : preprocessor_(preprocessor), at_(at) {}

  void hide(std::string macro) { macros_.insert(std::move(macro)); }
  /// Hides the user's macros that `text` names, or one of Loft's headers that it includes.
  void protect(const std::string& text);
  /// `text` between the directives that hide and restore. Each run of them is followed by `resume`.
  std::string around(const std::string& text, const std::string& resume = "\n") const;

 private:
  clang::Preprocessor& preprocessor_;
  clang::SourceLocation at_;
  std::set<std::string> macros_;
};

}  // namespace loft::glue
