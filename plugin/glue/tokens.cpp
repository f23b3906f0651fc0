#include "glue/tokens.hpp"

#include <memory>

#include <clang/Lex/Lexer.h>

namespace loft::glue {

using namespace clang;

bool AttributeBrackets::contains(const Token& next) {
  const bool opens = next.is(tok::l_square);
  if (depth_ > 0) {
    depth_ += opens ? 1 : next.is(tok::r_square) ? -1 : 0;
  } else if (opens && after_bracket_) {
    depth_ = 1;
  }
  after_bracket_ = opens;
  return depth_ > 0;
}

class Tokens::Callbacks : public PPCallbacks {
 public:
  explicit Callbacks(Tokens& tokens) : tokens_(tokens) {}

  void PragmaDirective(SourceLocation at, PragmaIntroducerKind introducer) override {
    if (introducer == PIK___pragma) return;
    const auto& lexer = *static_cast<const Lexer*>(tokens_.preprocessor_.getCurrentLexer());
    const StringRef rest = lexer.getBuffer().substr(lexer.getBufferLocation() - lexer.getBuffer().data());
    tokens_.pragmas_[tokens_.size()] = rest.split('\n').first.trim();
    tokens_.tokens_.push_back({.at = at});
  }

  void MacroExpands(const clang::Token& name, const MacroDefinition&, SourceRange, const MacroArgs*) override {
    if (!name.getIdentifierInfo()->isStr("__COUNTER__")) return;
    tokens_.counter_uses_.push_back(tokens_.preprocessor_.getSourceManager().getExpansionLoc(name.getLocation()));
  }

 private:
  Tokens& tokens_;
};

Tokens::Tokens(Preprocessor& preprocessor) : preprocessor_(preprocessor) {
  preprocessor.setTokenWatcher([this](const clang::Token& token) { add(token); });
  preprocessor.addPPCallbacks(std::make_unique<Callbacks>(*this));
}

void Tokens::add(const clang::Token& token) {
  // The parser sees the words of these pragmas as tokens.
  if (token.isOneOf(tok::annot_pragma_openmp, tok::annot_pragma_openacc)) in_pragma_ = true;
  if (token.isOneOf(tok::annot_pragma_openmp_end, tok::annot_pragma_openacc_end)) in_pragma_ = false;
  if (in_pragma_ || token.isAnnotation()) return;
  tokens_.push_back({token.getLocation(), token.getLength(), token.getKind(), brackets_.contains(token),
                     token.isExpandDisabled(), token.getIdentifierInfo()});
}

std::optional<std::size_t> Tokens::find_exactly(SourceLocation at) const {
  // Most tokens are the library's, and those that are looked for come after them. So the index grows from the end.
  while (!indices_.contains(at) && indexed_ < size()) {
    const std::size_t index = size() - ++indexed_;
    indices_.try_emplace(tokens_[index].at, index);
  }
  const auto found = indices_.find(at);
  return found == indices_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::size_t> Tokens::find(SourceLocation at) const {
  if (at.isInvalid()) return std::nullopt;
  // The parser splits `>>` where it closes two lists of template arguments.
  const SourceManager& sources = preprocessor_.getSourceManager();
  if (at.isMacroID() && !sources.getImmediateExpansionRange(at).isTokenRange()) {
    at = sources.getImmediateExpansionRange(at).getBegin();
  }
  if (const auto found = find_exactly(at)) return found;
  const auto before = find_exactly(at.getLocWithOffset(-1));
  return before && tokens_[*before].is(tok::greatergreater) ? before : std::nullopt;
}

std::string Tokens::spelling(std::size_t index) const {
  const Token& token = tokens_[index];
  return {preprocessor_.getSourceManager().getCharacterData(token.at), token.length};
}

bool Tokens::is_in_touches(SourceLocation at) const {
  // The parser asks while the token is still among the last few.
  constexpr std::size_t lookahead = 16;
  std::size_t k = size();
  while (k > 0 && size() - k < lookahead && tokens_[k - 1].at != at) --k;
  if (k == 0 || tokens_[k - 1].at != at) return false;
  for (--k; k > 0 && tokens_[k].in_attribute; --k) {
    if (tokens_[k - 1].is("touches")) return true;
  }
  return false;
}

const std::string* Tokens::pragma(std::size_t index) const {
  const auto found = pragmas_.find(index);
  return found == pragmas_.end() ? nullptr : &found->second;
}

}  // namespace loft::glue
