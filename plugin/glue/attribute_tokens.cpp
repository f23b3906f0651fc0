#include "glue/attribute_tokens.hpp"

#include <algorithm>

#include "frontend/attributes.hpp"

namespace loft::glue {
namespace {

using namespace clang;

/// One attribute of a list, up to the `,` or `]` after it.
struct Item {
  std::size_t first, end;
};

std::vector<Item> split_at_commas(const Tokens& tokens, std::size_t first, std::size_t end) {
  std::vector<Item> items;
  int depth = 0;
  for (std::size_t k = first; k <= end; ++k) {
    if (tokens[k].is(tok::l_paren)) ++depth;
    if (tokens[k].is(tok::r_paren)) --depth;
    if (k < end && (depth > 0 || !tokens[k].is(tok::comma))) continue;
    if (k > first) items.push_back({first, k});
    first = k + 1;
  }
  return items;
}

void check_name(const Tokens& tokens, std::size_t index) {
  const std::string name = tokens.spelling(index);
  const std::vector<StringRef> known = frontend::attribute_names();
  if (llvm::is_contained(known, name)) return;
  const StringRef nearest = *std::ranges::min_element(known, {}, [&](StringRef k) { return k.edit_distance(name); });
  DiagnosticsEngine& engine = tokens.preprocessor().getDiagnostics();
  const bool close = nearest.edit_distance(name) <= 3;
  const unsigned id = engine.getCustomDiagID(DiagnosticsEngine::Error,
                                             "unknown attribute 'loft::%0'%select{|; did you mean 'loft::%2'?}1");
  const DiagnosticBuilder report = engine.Report(tokens[index].at, id);
  report << name << close << nearest;
  if (close) report << FixItHint::CreateReplacement(tokens[index].at, nearest);
}

/// The list's contents are the tokens from `first` up to `end`.
void search_list(const Tokens& tokens, std::size_t first, std::size_t end, std::vector<SourceRange>& found) {
  const bool all_ours = tokens[first].is(tok::kw_using) && tokens[first + 1].is("loft");
  const std::vector<Item> items = split_at_commas(tokens, all_ours ? first + 3 : first, end);
  std::size_t ours = 0;
  for (const Item& item : items) {
    const bool scoped = tokens[item.first].is("loft") && tokens[item.first + 1].is(tok::coloncolon);
    if (!all_ours && !scoped) continue;
    check_name(tokens, scoped ? item.first + 2 : item.first);
    found.emplace_back(tokens[item.first].at, tokens[item.end - 1].at);
    ++ours;
  }
  if (ours > 0 && ours == items.size()) found.emplace_back(tokens[first - 2].at, tokens[end + 1].at);
}

}  // namespace

std::vector<SourceRange> find_attributes(const Tokens& tokens) {
  std::vector<SourceRange> found;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    if (!tokens[k].in_attribute) continue;
    const std::size_t first = k + 1;
    while (k < tokens.size() && tokens[k].in_attribute) ++k;
    if (k + 1 < tokens.size()) search_list(tokens, first, k, found);
  }
  return found;
}

}  // namespace loft::glue
