#include "glue/embed.hpp"

#include <map>

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "glue/macros.hpp"
#include "glue/text.hpp"
#include "plan/key.hpp"

namespace loft::glue {
namespace {

using namespace clang;

/// Readable where it can be: raw literals lose carriage returns, and compilers warn about stray bytes.
std::string long_literal(StringRef text) {
  const bool plain = llvm::all_of(text, [](char c) { return llvm::isPrint(c) || c == '\n'; });
  return plain && !text.contains(")loft\"") ? ("R\"loft(" + text + ")loft\"").str() : literal(text);
}

std::string define_instance(const Payload& payload, const std::string& statics) {
  std::string text = llvm::formatv("\n// {0}\n", payload.name);
  if (!statics.empty())
    text += llvm::formatv("bool {0}_statics(::loft::glue::Root* roots) {{\n{1}}\n", payload.name, statics);
  text += llvm::formatv("const ::loft::glue::Source {0}_sources[] = {{\n", payload.name);
  for (const KernelSource& source : payload.sources) {
    text +=
        llvm::formatv("{{{0}, {1}, {2}", source.variant, static_cast<int>(source.target), long_literal(source.text));
    if (!source.image.empty()) text += llvm::formatv(",\n{0}, {1}", literal(source.image), source.image.size());
    text += "},\n";
  }
  return text + llvm::formatv("};\n::loft::glue::Instance {0} = {{{{\n{1},\n{0}_sources, {2}}, {3}};\n", payload.name,
                              long_literal(plan::to_json(payload.plan)), payload.sources.size(),
                              statics.empty() ? "nullptr" : payload.name + "_statics")
                    .str();
}

std::string without(StringRef text, StringRef word) { return llvm::join(llvm::split(text, word), "@"); }

std::string in_namespace(const std::string& text) { return "namespace { namespace loft_glue {\n" + text + "} }\n"; }

}  // namespace

Embedder::Embedder(ASTContext& context, const Tokens& tokens, Edits& edits, Diagnostics& diagnostics)
    : context_(context),
      preprocessor_(tokens.preprocessor()),
      edits_(edits),
      diagnostics_(diagnostics),
      keys_(context, tokens, edits),
      statics_(context, keys_, edits) {}

std::vector<std::string> Embedder::add(std::span<const Site> sites, std::vector<Payload> payloads) {
  const Site site = joined(sites);
  const auto roots = llvm::map_to_vector(payloads, [](const Payload& payload) { return payload.roots; });
  const RootArray array(site, roots);
  std::map<std::string, std::string> names_by_text;
  std::vector<std::string> names, kept;
  for (auto [k, payload] : llvm::enumerate(payloads)) {
    const std::vector<int> slots = array.slots(k);
    for (plan::Value& value : payload.plan.values) {
      if (value.op == plan::Op::Root) value.bits = slots.at(value.bits);
    }
    const std::string text = define_instance(payload, statics_function(array.statics(k), site.loop->getBeginLoc()));
    const auto [known, is_new] = names_by_text.try_emplace(without(text, payload.name), payload.name);
    names.push_back(known->second);
    if (!is_new) continue;
    kept.push_back(payload.name);
    definitions_ += text;
  }

  if (kept.size() == 1) declarations_ += "extern ::loft::glue::Instance " + kept.front() + ";\n";
  const std::string instance = kept.size() == 1 ? "&::loft_glue::" + kept.front() : define_choices(site, names);
  const std::string roots_of_site = "{ " + array.declaration(), arguments = "(" + instance + ", loft_roots);";
  if (sites.size() == 1) {
    edits_.wrap(
        *site.loop,
        roots_of_site + " LOFT_OUTCOME loft_outcome = ::loft::glue::run" + arguments + " if (loft_outcome.on_host) {",
        " } }", Layer::Site);
    return kept;
  }
  edits_.wrap(
      *site.loop, *sites.back().loop,
      "{ bool loft_fused = false; " + roots_of_site + " loft_fused = ::loft::glue::run_fused" + arguments + " } ",
      " }");
  for (const Site& one : sites) edits_.wrap(*one.loop, "if (!loft_fused) ", "", Layer::Fusion);
  return kept;
}

std::string Embedder::statics_function(const Roots& statics, SourceLocation loop) {
  std::string text;
  for (const auto [k, variable] : llvm::enumerate(statics)) {
    text += llvm::formatv("  roots[{0}] = {1};\n  if (!roots[{0}]) return false;\n", k,
                          statics_.address_of(*variable, loop));
  }
  return text.empty() ? text : text + "  return true;\n";
}

/// `names` has each instance's payload. Returns the expression that picks one at the site.
std::string Embedder::define_choices(const Site& site, std::span<const std::string> names) {
  const SourceLocation at = site.loop->getBeginLoc();
  const auto keys =
      llvm::map_to_vector<0>(site.instances, [&](const Instance& one) { return keys_.of(*one.function, at); });

  std::string choices;
  int count = 0;
  for (std::size_t k = 0; k < keys.size(); ++k) {
    bool distinct = keys[k].type == keys.front().type;
    for (std::size_t other = 0; distinct && other < keys.size(); ++other) {
      distinct = names[other] == names[k] || !plan::keys_overlap(keys[other].predicted, keys[k].predicted);
    }
    if (!distinct) {
      diagnostics_.warning(at, "Loft cannot tell this instantiation from another, so its loop runs on the host",
                           *site.instances[k].function);
      continue;
    }
    choices += llvm::formatv("  {{{0}, &{1}},\n", literal(keys[k].predicted), names[k]);
    ++count;
  }

  const PresumedLoc place = context_.getSourceManager().getPresumedLoc(at);
  const std::string name = names.front() + "_site";
  declarations_ += "extern const ::loft::glue::Site " + name + ";\n";
  definitions_ += llvm::formatv("const ::loft::glue::Site::Choice {0}_choices[] = {{\n{1}  {{}};\n", name, choices);
  definitions_ += llvm::formatv("const ::loft::glue::Site {0} = {{{1}, {0}_choices, {2}};\n", name,
                                literal(place.getFilename() + (":" + std::to_string(place.getLine()))), count);
  return llvm::formatv("::loft::glue::instance_of<::loft_glue::{0}, {1}>()", name, keys.front().type);
}

std::string Embedder::surround(const std::string& edited) const {
  std::string head = "#ifndef __LOFT__\n#define __LOFT__ 1\n#endif\n#include <loft/detail/site.hpp>\n";
  for (const std::string& line : edits_.prologue()) head += line + "\n";
  head += in_namespace(declarations_);

  std::string tail =
      "#line 1 \"<loft kernels>\"\n#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wpragmas\"\n";
  for (const char* warning : {"unknown-warning-option", "missing-field-initializers", "non-template-friend",
                              "overlength-strings", "unused-function", "unused-variable"}) {
    tail += llvm::formatv("#pragma GCC diagnostic ignored \"-W{0}\"\n", warning);
  }
  for (const std::string& line : edits_.epilogue()) tail += line + "\n";
  tail += in_namespace(definitions_) + "#pragma GCC diagnostic pop\n";

  const auto shielded = [&](const std::string& text, SourceLocation at) {
    Shield shield(preprocessor_, at);
    shield.protect(text);
    return shield.around(text);
  };
  const SourceManager& sources = context_.getSourceManager();
  const FileID main = sources.getMainFileID();
  return shielded(head, sources.getLocForStartOfFile(main)) + edited + shielded(tail, sources.getLocForEndOfFile(main));
}

}  // namespace loft::glue
