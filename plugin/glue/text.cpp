#include "glue/text.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace loft::glue {

std::string literal(llvm::StringRef text) {
  std::string result;
  llvm::raw_string_ostream out(result);
  out << '"';
  out.write_escaped(text) << '"';
  // g++ warns of trigraphs whatever the pragmas say.
  return llvm::join(llvm::split(result, '?'), "\\?");
}

std::string identifier(llvm::StringRef text) {
  std::string name;
  for (const char c : text.take_front(24)) {
    if (llvm::isAlpha(c) || (llvm::isDigit(c) && !name.empty())) {
      name += llvm::toLower(c);
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  return name.empty() ? "loop" : llvm::StringRef(name).rtrim('_').str();
}

std::string resume_at(const clang::SourceManager& sources, clang::SourceLocation at) {
  const clang::PresumedLoc place = sources.getPresumedLoc(at);
  return llvm::formatv("\n#line {0} {1}\n", place.getLine(), literal(place.getFilename()));
}

}  // namespace loft::glue
