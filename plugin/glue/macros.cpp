#include "glue/macros.hpp"

#include <clang/Lex/Lexer.h>
#include <llvm/Support/MemoryBuffer.h>

#include "glue/text.hpp"
#include "installation.hpp"

namespace loft::glue {

using namespace clang;

void Shield::protect(const std::string& text) {
  Lexer lexer({}, preprocessor_.getLangOpts(), text.data(), text.data(), text.data() + text.size());
  for (Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
    if (token.isNot(tok::raw_identifier)) continue;
    const StringRef word = token.getRawIdentifier();
    if (word.starts_with("_") || word.starts_with("LOFT_")) continue;
    const MacroInfo* macro =
        preprocessor_.getMacroDefinitionAtLoc(preprocessor_.getIdentifierInfo(word), at_).getMacroInfo();
    if (macro && !preprocessor_.getSourceManager().isInSystemHeader(macro->getDefinitionLoc())) hide(word.str());
    StringRef rest(word.end(), text.data() + text.size() - word.end());
    if (word != "include" || !rest.consume_front(" <loft/")) continue;
    const auto header = llvm::MemoryBuffer::getFile(installed_path("include/loft/" + rest.split('>').first.str()));
    if (header) protect((*header)->getBuffer().str());
  }
}

std::string Shield::around(const std::string& text, const std::string& resume) const {
  if (macros_.empty()) return text;
  std::string before, after;
  for (const std::string& macro : macros_) {
    before += "\n#pragma push_macro(" + literal(macro) + ")\n#undef " + macro;
    after += "\n#pragma pop_macro(" + literal(macro) + ")";
  }
  return before + resume + text + after + resume;
}

}  // namespace loft::glue
