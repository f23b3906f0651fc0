#include "residency/tables.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "glue/text.hpp"
#include "plan/key.hpp"

namespace loft::residency {

std::string Tables::define(const Summary& summary, std::vector<std::string>& arguments) {
  const std::string initialiser = to_source(summary, arguments);
  const auto [entry, added] = names_.try_emplace(initialiser, "effects_" + std::to_string(names_.size()));
  if (added) definitions_ += "[[maybe_unused]] constexpr Node " + entry->second + "[] = " + initialiser + ";\n";
  return "::loft::host::" + entry->second;
}

std::string Tables::choose(std::span<const Finding> findings, clang::SourceLocation at,
                           std::vector<std::string>& arguments) {
  const auto is_empty = [](const Finding& one) { return one.summary.nodes.empty() && !one.summary.synchronises; };
  if (llvm::all_of(findings, is_empty)) return "nullptr";
  std::vector<std::string> names;
  for (const Finding& finding : findings) names.push_back(define(finding.summary, arguments));
  if (llvm::all_equal(names)) return names.front();

  // An instantiation that cannot be told from another is left out, and synchronises.
  std::vector<glue::Key> keys;
  for (const Finding& finding : findings) keys.push_back(keys_.of(*finding.function, at));
  std::string choices;
  for (const auto [key, name] : llvm::zip(keys, names)) {
    const bool distinct = llvm::all_of(llvm::zip(keys, names), [&](const auto& other) {
      return std::get<1>(other) == name || !plan::keys_overlap(std::get<0>(other).predicted, key.predicted);
    });
    if (distinct && key.type == keys.front().type) choices += "{" + glue::literal(key.predicted) + ", " + name + "}, ";
  }
  const std::string name = "choices_" + std::to_string(choices_++);
  definitions_ += "constexpr Choice " + name + "[] = {" + choices + "{nullptr, nullptr}};\n";
  return "::loft::host::chosen<::loft::host::" + name + ", " + keys.front().type + ">()";
}

std::string Tables::spell(std::span<const Finding> findings, clang::SourceLocation at) {
  std::vector<std::string> arguments;
  std::string text = choose(findings, at, arguments);
  for (const std::string& argument : arguments) text += ", " + argument;
  return text;
}

std::string Tables::definitions() const {
  return definitions_.empty() ? "" : "namespace loft::host {\n" + definitions_ + "}";
}

}  // namespace loft::residency
