// Writes the glue: the call to the runtime around each loop, and at the end of the file the plans and kernels.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <clang/AST/ASTContext.h>

#include "diagnostics.hpp"
#include "glue/edits.hpp"
#include "glue/keys.hpp"
#include "glue/roots.hpp"
#include "glue/sites.hpp"
#include "glue/statics.hpp"
#include "plan/plan.hpp"

namespace loft::glue {

struct KernelSource {
  int variant;
  plan::Target target;
  std::string text;
  std::string image;  // compiled ahead of time, or empty
};

/// What the runtime needs for one instance of a site.
struct Payload {
  std::string name;
  plan::Plan plan;  // its roots are numbered as in `roots`
  Roots roots;
  std::vector<KernelSource> sources;
};

class Embedder {
 public:
  Embedder(clang::ASTContext& context, const Tokens& tokens, Edits& edits, Diagnostics& diagnostics);

  /// `sites` is one, or several that are fused. `payloads` has one entry for each instance. Instances that differ only
  /// in name share one payload; returns the names of those that were kept.
  std::vector<std::string> add(std::span<const Site> sites, std::vector<Payload> payloads);

  /// The whole translation unit, given the user's text with the edits made.
  std::string surround(const std::string& edited) const;

  Keys& keys() { return keys_; }

 private:
  std::string statics_function(const Roots& statics, clang::SourceLocation loop);
  std::string define_choices(const Site& site, std::span<const std::string> names);

  clang::ASTContext& context_;
  clang::Preprocessor& preprocessor_;
  Edits& edits_;
  Diagnostics& diagnostics_;
  Keys keys_;
  Statics statics_;
  std::string declarations_, definitions_;
};

}  // namespace loft::glue
