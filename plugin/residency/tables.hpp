// Collects effects tables at the top of the file, and spells the arguments that pass one to the runtime.
#pragma once

#include <map>
#include <span>
#include <string>

#include "glue/keys.hpp"
#include "residency/summary.hpp"

namespace loft::residency {

/// One place in the source, in one instantiation.
struct Finding {
  const clang::FunctionDecl* function;
  Summary summary;
};

class Tables {
 public:
  explicit Tables(glue::Keys& keys) : keys_(keys) {}

  /// An expression for the table of whichever instantiation runs. `arguments` is extended with those it takes.
  std::string choose(std::span<const Finding> findings, clang::SourceLocation at, std::vector<std::string>& arguments);
  /// The same, followed by the arguments.
  std::string spell(std::span<const Finding> findings, clang::SourceLocation at);

  std::string definitions() const;

 private:
  std::string define(const Summary& summary, std::vector<std::string>& arguments);

  glue::Keys& keys_;
  std::map<std::string, std::string> names_;  // by initialiser
  std::string definitions_;
  int choices_ = 0;
};

}  // namespace loft::residency
