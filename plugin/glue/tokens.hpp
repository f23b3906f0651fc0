// The tokens that the parser saw, in order, with macros expanded. The AST says where a node starts and ends; this
// says what lies around it, such as its attributes and its `;`, and what a macro produced.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/DenseMap.h>

namespace loft::glue {

/// Follows a stream of tokens and tells which are inside `[[` and `]]`.
class AttributeBrackets {
 public:
  bool contains(const clang::Token& next);

 private:
  bool after_bracket_ = false;
  int depth_ = 0;
};

class Tokens {
 public:
  struct Token {
    clang::SourceLocation at;
    unsigned length = 0;
    clang::tok::TokenKind kind = clang::tok::unknown;
    bool in_attribute = false;
    bool unexpanded = false;  // it names the macro that produced it, and so was left alone
    const clang::IdentifierInfo* name = nullptr;

    bool is(clang::tok::TokenKind other) const { return kind == other; }
    bool is(llvm::StringRef word) const { return name && name->getName() == word; }
  };

  /// Records from now until the end of the translation unit.
  explicit Tokens(clang::Preprocessor& preprocessor);
  Tokens(const Tokens&) = delete;
  Tokens& operator=(const Tokens&) = delete;

  std::size_t size() const { return tokens_.size(); }
  const Token& operator[](std::size_t index) const { return tokens_[index]; }
  /// Only once the whole unit is parsed.
  std::optional<std::size_t> find(clang::SourceLocation at) const;
  std::string spelling(std::size_t index) const;

  /// A whole pragma counts as one token, of no length. This gives its text after `pragma`, and null for other tokens.
  const std::string* pragma(std::size_t index) const;

  /// Whether the token is an argument of a `touches` attribute.
  bool is_in_touches(clang::SourceLocation at) const;

  /// Where in a file each use of `__COUNTER__` is, or the macro that makes it.
  const std::vector<clang::SourceLocation>& counter_uses() const { return counter_uses_; }

  clang::Preprocessor& preprocessor() const { return preprocessor_; }

 private:
  class Callbacks;
  void add(const clang::Token& token);
  std::optional<std::size_t> find_exactly(clang::SourceLocation at) const;

  clang::Preprocessor& preprocessor_;
  std::vector<Token> tokens_;
  std::map<std::size_t, std::string> pragmas_;
  std::vector<clang::SourceLocation> counter_uses_;
  AttributeBrackets brackets_;
  bool in_pragma_ = false;
  mutable llvm::DenseMap<clang::SourceLocation, std::size_t> indices_;
  mutable std::size_t indexed_ = 0;
};

}  // namespace loft::glue
