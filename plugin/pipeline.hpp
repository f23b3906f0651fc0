// Runs the stages on a parsed translation unit.
#pragma once

#include <string>
#include <vector>

#include <clang/AST/ASTContext.h>

#include "glue/files.hpp"
#include "glue/tokens.hpp"
#include "ir/nest.hpp"
#include "options.hpp"

namespace loft {

/// One loop, in one instantiation.
struct ScheduledLoop {
  ir::Nest nest;
  std::vector<ir::Variant> variants;
};

struct Translation {
  std::string glue;  // the rewritten translation unit
  std::vector<ScheduledLoop> loops;
  /// If set, `glue` is still the user's program, with its lambdas' captures written out. Translate that instead.
  bool again = false;
};

struct ParsedUnit {
  clang::ASTContext& context;
  const glue::Tokens& tokens;
  const glue::Files& files;
  bool relocated;  // the glue will be compiled from another folder than the main file's
};

/// Reports errors to the unit's diagnostics, and the result then means nothing.
Translation run_pipeline(const ParsedUnit& unit, const Options& options);

}  // namespace loft
