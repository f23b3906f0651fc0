#include "glue/splices.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <clang/Basic/CharInfo.h>
#include <clang/Lex/Lexer.h>

#include "diagnostics.hpp"
#include "glue/macros.hpp"

namespace loft::glue {
namespace {

using namespace clang;

struct Placed {
  std::size_t first, last;
  const Edits::Edit* edit;
};

/// What becomes of one token.
struct Change {
  std::string before, after;
  bool erased = false;
};
using Changes = std::map<std::size_t, Change>;

/// Appends `more`, with a space if two tokens might otherwise merge.
void join(std::string& text, StringRef more) {
  const auto is_operator = [](char c) { return StringRef(":+-&|<>=*/").contains(c); };
  if (!text.empty() && !more.empty()) {
    const char left = text.back(), right = more.front();
    const bool words = isAsciiIdentifierContinue(left) && isAsciiIdentifierContinue(right);
    if (words || (is_operator(left) && is_operator(right))) text += ' ';
  }
  text += more;
}

/// Such a pragma must stay directly before its loop. Work-sharing directives are not among them: every thread of the
/// team would launch the whole loop.
bool belongs_to_loop(const std::string* pragma) {
  static constexpr StringRef starts[] = {"unroll",       "nounroll",     "clang loop", "GCC unroll",       "GCC ivdep",
                                         "GCC nounroll", "GCC novector", "omp simd",   "omp parallel for", "acc "};
  return pragma && llvm::any_of(starts, [&](StringRef start) { return StringRef(*pragma).starts_with(start); });
}

/// An instantiated fold expression does not reach the parentheses that it is written in.
void widen_over_folds(const Tokens& tokens, Placed& range) {
  if (tokens[range.last].is(tok::semi)) return;
  std::size_t next = range.last + 1;
  while (next + 1 < tokens.size() && (tokens[next].is(tok::r_paren) || tokens[next + 1].is(tok::ellipsis))) {
    next += tokens[next].is(tok::r_paren) ? 1 : 2;
  }
  if (!tokens[next].is(tok::semi)) return;
  range.last = next - 1;
  const auto closes = [&](std::size_t k) { return int(tokens[k].is(tok::r_paren)) - int(tokens[k].is(tok::l_paren)); };
  int unopened = 0;
  for (std::size_t k = range.first; k <= range.last; ++k) unopened += closes(k);
  while (unopened > 0) unopened += closes(--range.first);
}

void widen_to_statement(const Tokens& tokens, Placed& range) {
  widen_over_folds(tokens, range);
  while (range.first > 0) {
    if (belongs_to_loop(tokens.pragma(range.first - 1))) {
      --range.first;
    } else if (range.first > 3 && tokens[range.first - 1].is(tok::r_square) && tokens[range.first - 3].in_attribute) {
      range.first -= 3;
      while (tokens[range.first].in_attribute) --range.first;
    } else {
      break;
    }
  }
  if (!tokens[range.last].is(tok::semi) && tokens[range.last + 1].is(tok::semi)) ++range.last;
}

/// Outermost first, without repeats.
std::vector<Placed> place(const Edits& edits, const Tokens& tokens) {
  std::vector<Placed> placed;
  std::set<std::tuple<std::size_t, std::size_t, bool, StringRef, StringRef>> seen;
  for (const Edits::Edit& edit : edits.all()) {
    const auto first = tokens.find(edit.tokens.getBegin()), last = tokens.find(edit.tokens.getEnd());
    if (!first || !last || *first > *last) throw error_at(edit.tokens.getBegin(), "Loft cannot rewrite this code");
    Placed range{*first, *last, &edit};
    if (edit.statement) widen_to_statement(tokens, range);
    if (seen.emplace(range.first, range.last, edit.erase, edit.before, edit.after).second) placed.push_back(range);
  }
  std::ranges::sort(placed, {}, [](const Placed& range) {
    return std::tuple(range.first, ~range.last, range.edit->erase, range.edit->layer, range.edit);
  });
  return placed;
}

Changes changes_of(const std::vector<Placed>& placed) {
  Changes changes;
  for (const auto& [first, last, edit] : placed) {
    if (changes[first].erased) continue;
    join(changes[first].before, edit->before);
    std::string after = edit->after;
    join(after, changes[last].after);
    changes[last].after = std::move(after);
    for (std::size_t k = first; edit->erase && k <= last; ++k) changes[k].erased = true;
  }
  return changes;
}

std::string changed_text(const Change& change, StringRef spelling) {
  std::string text = change.before;
  if (!change.erased) join(text, spelling);
  join(text, change.after);
  return text;
}

Splice splice_token(const Tokens& tokens, std::size_t index, const Change& change) {
  const SourceManager& sources = tokens.preprocessor().getSourceManager();
  const Tokens::Token& token = tokens[index];
  Shield shield(tokens.preprocessor(), token.at);
  shield.protect(change.before + " " + change.after);
  const std::string resume = resume_at(sources, token.at);
  std::string text = shield.around(changed_text(change, tokens.spelling(index)), resume);
  if (tokens.pragma(index)) text += resume;
  return {token.at, token.length, text};
}

/// The text of one outermost macro expansion, as tokens.
class Expansion {
 public:
  Expansion(const Tokens& tokens, std::size_t inside)
      : tokens_(tokens),
        sources_(tokens.preprocessor().getSourceManager()),
        begin_(sources_.getExpansionLoc(tokens[inside].at)),
        first_(inside),
        end_(inside) {
    while (first_ > 0 && contains(first_ - 1)) --first_;
    while (end_ < tokens.size() && contains(end_)) ++end_;
  }

  std::size_t end() const { return end_; }

  Splice splice(const Changes& changes) const {
    std::string text, counts;
    Shield shield(tokens_.preprocessor(), begin_);
    for (std::size_t k = first_; k < end_; ++k) {
      const auto change = changes.find(k);
      if (k > first_) text += ' ';
      text += change == changes.end() ? spelling(k) : changed_text(change->second, spelling(k));
      if (change != changes.end()) shield.protect(change->second.before + " " + change->second.after);
      if (would_expand_again(k)) shield.hide(tokens_.spelling(k));
    }
    // Later uses of the counter must keep their values.
    const StringRef written = written_text();
    for (const SourceLocation use : tokens_.counter_uses()) {
      if (begin_ <= use && use < begin_.getLocWithOffset(written.size())) counts += "\n#if __COUNTER__\n#endif";
    }
    const std::string resume = resume_at(sources_, begin_);
    text = shield.around(text, resume);
    if (!counts.empty()) text += counts + resume;
    return {begin_, static_cast<unsigned>(written.size()), text + std::string(written.count('\n'), '\n')};
  }

 private:
  bool contains(std::size_t index) const {
    return tokens_[index].at.isMacroID() && sources_.getExpansionLoc(tokens_[index].at) == begin_;
  }

  std::string spelling(std::size_t index) const {
    if (const std::string* pragma = tokens_.pragma(index)) return "_Pragma(\"" + Lexer::Stringify(*pragma) + "\")";
    SmallString<32> buffer;  // without the line continuations of the macro's definition
    return tokens_.preprocessor().getSpelling(sources_.getSpellingLoc(tokens_[index].at), buffer).str();
  }

  /// As `x` would after `#define x (x + 1)`, but not after `#define x x`.
  bool would_expand_again(std::size_t index) const {
    if (!tokens_[index].unexpanded) return false;
    const MacroInfo* macro = tokens_.preprocessor().getMacroDefinitionAtLoc(tokens_[index].name, begin_).getMacroInfo();
    return macro && !(macro->isObjectLike() && macro->getNumTokens() == 1 &&
                      macro->getReplacementToken(0).getIdentifierInfo() == tokens_[index].name);
  }

  StringRef written_text() const {
    SourceLocation last = begin_;
    for (std::size_t k = first_; k < end_; ++k)
      last = std::max(last, sources_.getExpansionRange(tokens_[k].at).getEnd());
    const CharSourceRange range = CharSourceRange::getTokenRange(begin_, last);
    return Lexer::getSourceText(range, sources_, tokens_.preprocessor().getLangOpts());
  }

  const Tokens& tokens_;
  const SourceManager& sources_;
  SourceLocation begin_;
  std::size_t first_, end_;
};

}  // namespace

std::vector<Splice> to_splices(const Edits& edits, const Tokens& tokens) {
  const SourceManager& sources = tokens.preprocessor().getSourceManager();
  const Changes changes = changes_of(place(edits, tokens));
  std::vector<Splice> splices;
  for (auto next = changes.begin(); next != changes.end();) {
    const auto& [index, change] = *next;
    if (tokens[index].at.isFileID()) {
      splices.push_back(splice_token(tokens, index, change));
      ++next;
    } else {
      const Expansion expansion(tokens, index);
      splices.push_back(expansion.splice(changes));
      next = changes.lower_bound(expansion.end());
    }
  }
  for (Splice& splice : splices) {
    if (sources.getFileOffset(splice.at) == 0) continue;
    std::string joined(1, sources.getCharacterData(splice.at)[-1]);
    join(joined, splice.text);
    splice.text = joined.substr(1);
  }
  return splices;
}

}  // namespace loft::glue
