// A variant's constants as macros with defaults. Where two variants in one file give a macro different defaults,
// the second reads it through another name, so a definition on the command line still reaches both.
#pragma once

#include <map>
#include <string>

#include "emit/c/unit.hpp"

namespace loft::emit::c {

class Macros {
 public:
  explicit Macros(Unit& unit) : unit_(unit), aliases_(unit.style.indent), defaults_(aliases_), derived_(aliases_) {}

  void declare(const ir::Var& constant);
  /// The text that makes a variant's global arrays `restrict` when they are disjoint; empty if they never are.
  std::string restriction(const ir::Variant& variant);
  void print(Writer& out) const;

 private:
  Unit& unit_;
  std::map<std::string, std::map<std::uint64_t, std::string>> spellings_;  // by macro, then by default
  std::map<std::string, std::string> restrictions_;
  Writer aliases_, defaults_, derived_;
};

}  // namespace loft::emit::c
