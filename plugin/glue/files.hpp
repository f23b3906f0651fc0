// Assembles the edited translation unit as one text.
//
// A changed header cannot be substituted through the include path, because `#include "sibling.hpp"` would still find
// the original. So it is inlined, with `#line`, and so is each header on the way to it. Other includes stay.
#pragma once

#include <string>
#include <vector>

#include <clang/Lex/Preprocessor.h>

#include "glue/text.hpp"

namespace loft::glue {

class Files {
 public:
  struct Inclusion {
    clang::SourceLocation hash, end;
    clang::FileEntryRef file;
    std::string quoted_name;  // empty for <name>
    bool computed = false;    // a macro gave the name
    clang::FileID entered;    // invalid if a guard or `#pragma once` skipped it
  };

  /// Records the `#include`s from now until the end of the translation unit.
  explicit Files(clang::Preprocessor& preprocessor);
  Files(const Files&) = delete;
  Files& operator=(const Files&) = delete;

  /// The main file with the splices made, after the files that `-include` names. If `relocated`, the text does not
  /// rely on being in the main file's folder.
  std::string assemble(const std::vector<Splice>& splices, bool relocated) const;

 private:
  class Callbacks;
  clang::Preprocessor& preprocessor_;
  std::vector<Inclusion> inclusions_;
};

}  // namespace loft::glue
