// Text edits to the user's source, wherever it was written: the main file, a header or a macro.
//
// Edits are made between the tokens that the parser saw. One inside a macro expansion replaces the outermost
// expansion by its tokens, and a changed header is inlined into the result. Inserted text has no line breaks, so
// lines keep their numbers.
//
// A template's instantiations share their tokens with its pattern, so nodes of either name the same place, and an
// edit that repeats an earlier one exactly is dropped.
#pragma once

#include <string>
#include <vector>

#include <clang/Basic/SourceLocation.h>

namespace clang {
class Decl;
class Stmt;
}  // namespace clang

namespace loft::glue {

/// How edits nest: text around a larger range goes outside text around a smaller one. For equal ranges a lower
/// layer is outside a higher one, and within a layer the earlier edit is outside.
enum class Layer { Host, Fusion, Site };

class Edits {
 public:
  struct Edit {
    clang::SourceRange tokens;  // the first and the last
    std::string before, after;
    Layer layer = Layer::Host;
    bool statement = false;  // it takes in attributes before `tokens`, and the `;` that ends it
    bool erase = false;      // the tokens themselves go, and edits strictly inside them
    bool operator==(const Edit&) const = default;
  };

  /// Surrounds a whole statement, its attributes and its `;` included. No braces are added: where the statement is
  /// the body of an `if` or a loop, put them in the text. Either text may be empty.
  void wrap(const clang::Stmt& statement, std::string before, std::string after, Layer layer = Layer::Host);
  /// The same for consecutive statements.
  void wrap(const clang::Stmt& first, const clang::Stmt& last, std::string before, std::string after);
  /// The same for a declaration, with its attributes, `template <...>` and `;`.
  void wrap(const clang::Decl& declaration, std::string before, std::string after, Layer layer = Layer::Host);
  /// Surrounds exactly these tokens: an expression, or one token such as the `{` of a body.
  void wrap(clang::SourceRange tokens, std::string before, std::string after, Layer layer = Layer::Host);
  void replace(clang::SourceRange tokens, std::string text);

  /// Text for the start of the translation unit, such as an `#include`, or its end, at global scope. It may have
  /// line breaks. Repeats are dropped.
  void prepend(std::string text);
  void append(std::string text);

  const std::vector<Edit>& all() const { return edits_; }
  const std::vector<std::string>& prologue() const { return prologue_; }
  const std::vector<std::string>& epilogue() const { return epilogue_; }

 private:
  std::vector<Edit> edits_;
  std::vector<std::string> prologue_, epilogue_;
};

}  // namespace loft::glue
