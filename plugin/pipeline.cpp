#include "pipeline.hpp"

#include <stdexcept>

#include <llvm/ADT/StringExtras.h>

#include "ahead_of_time.hpp"
#include "analysis/analysis.hpp"
#include "analysis/fusion.hpp"
#include "diagnostics.hpp"
#include "emit/emit.hpp"
#include "frontend/frontend.hpp"
#include "glue/attribute_tokens.hpp"
#include "glue/captures.hpp"
#include "glue/embed.hpp"
#include "glue/splices.hpp"
#include "glue/text.hpp"
#include "ir/build.hpp"
#include "ir/dump.hpp"
#include "ir/validate.hpp"
#include "residency/residency.hpp"
#include "schedule/schedule.hpp"

namespace loft {
namespace {

class Pipeline {
 public:
  Pipeline(const ParsedUnit& unit, const Options& options)
      : unit_(unit),
        options_(options),
        diagnostics_(unit.context),
        embedder_(unit.context, unit.tokens, edits_, diagnostics_) {}

  Translation run() {
    guarded(nullptr, [&] { translate_unit(); });
    return std::move(result_);
  }

 private:
  void translate_unit() {
    const std::vector<clang::SourceRange> attributes = glue::find_attributes(unit_.tokens);
    if (diagnostics_.failed()) return;
    check_language(attributes.empty() ? clang::SourceLocation() : attributes.front().getBegin());
    const std::vector<glue::Site> sites = glue::find_sites(unit_.context, attributes);

    std::vector<std::vector<frontend::Lowered>> lowered(sites.size());
    std::vector<const clang::CXXRecordDecl*> closures;
    for (auto [site, instances] : llvm::zip(sites, lowered)) {
      for (const glue::Instance& instance : site.instances) {
        guarded(&instance, [&] {
          instances.push_back(lower(instance));
          llvm::append_range(closures, instances.back().closures);
        });
      }
    }

    // This comes before any other edit, because its result may have to be translated afresh.
    if (!glue::make_captures_explicit(unit_.context, closures, unit_.tokens, edits_) && !diagnostics_.failed()) {
      result_.glue = unit_.files.assemble(glue::to_splices(edits_, unit_.tokens), /*relocated=*/false);
      result_.again = true;
      return;
    }

    for (auto [site, instances] : llvm::zip(sites, lowered)) {
      if (instances.size() == site.instances.size()) translate_site(site, instances);
    }
    if (diagnostics_.failed()) return;
    for (std::span rest = sites; !rest.empty();) rest = rest.subspan(fuse_leading(rest));

    for (const auto& [at, text] : residency::instrument(unit_.context, embedder_.keys(), edits_)) {
      if (options_.remarks) diagnostics_.remark(at, text);
    }
    for (const clang::SourceRange attribute : attributes) edits_.replace(attribute, "");
    result_.glue = embedder_.surround(unit_.files.assemble(glue::to_splices(edits_, unit_.tokens), unit_.relocated));
  }

  void check_language(clang::SourceLocation at) const {
    if (!unit_.context.getLangOpts().CPlusPlus17) throw error_at(at, "Loft needs C++17 or later; add -std=c++17");
    if (unit_.context.getCurrentNamedModule()) {
      throw error_at(at, "Loft cannot translate a module unit; move its parallel loops to an ordinary source file");
    }
  }

  frontend::Lowered lower(const glue::Instance& instance) const {
    return frontend::lower(unit_.context, *instance.function, instance.loops, {options_.fold_tables});
  }

  void translate_site(const glue::Site& site, std::vector<frontend::Lowered>& lowered) {
    std::vector<ScheduledLoop> loops;
    std::vector<glue::Payload> payloads;
    for (auto [instance, one] : llvm::zip(site.instances, lowered)) {
      guarded(&instance, [&] {
        ir::Nest& nest = one.nests.front();
        nest.name = unique_name(instance, *site.loop, "");
        check("frontend", nest);
        analysis::prepare(nest);
        schedule::Scheduled scheduled = schedule_nest(nest);
        if (options_.remarks) {
          for (const ir::Message& remark : analysis::describe_patterns(nest)) diagnostics_.remark(remark, *site.loop);
          for (const ir::Message& remark : scheduled.remarks) diagnostics_.remark(remark, *site.loop);
        }
        loops.push_back({std::move(nest), std::move(scheduled.variants)});
        payloads.push_back(payload_of(loops.back(), one.roots));
      });
    }
    if (!diagnostics_.failed()) embed({&site, 1}, std::move(loops), std::move(payloads));
  }

  /// What each instance of a joined site becomes, or nothing unless all can be fused.
  using Fusion = std::vector<std::pair<analysis::Fused, glue::Roots>>;
  Fusion try_fusion(const glue::Site& whole) const {
    Fusion fusion;
    for (const glue::Instance& instance : whole.instances) {
      try {
        frontend::Lowered lowered = lower(instance);
        auto fused = lowered.has_extents ? std::nullopt : analysis::fuse(std::move(lowered.nests));
        if (!fused) return {};
        fusion.emplace_back(std::move(*fused), std::move(lowered.roots));
      } catch (const ir::UserError&) {
        return {};
      }
    }
    return fusion;
  }

  /// Fuses as many of the first sites as it can, and returns their number.
  std::size_t fuse_leading(std::span<const glue::Site> sites) {
    constexpr std::size_t most_fused = 4;
    Fusion fusion;
    std::size_t count = 1;
    for (; count < std::min(sites.size(), most_fused) && sites[count].follows; ++count) {
      Fusion longer = try_fusion(glue::joined(sites.first(count + 1)));
      if (longer.empty()) break;
      fusion = std::move(longer);
    }
    if (count > 1) translate_fusion(sites.first(count), fusion);
    return count;
  }

  void translate_fusion(std::span<const glue::Site> sites, Fusion& fusion) {
    std::vector<int> lines;
    for (const glue::Site& site : sites.subspan(1)) {
      lines.push_back(line_of(*site.loop));
      if (options_.remarks)
        diagnostics_.remark(site.loop->getBeginLoc(), "fused with the loop before it, if the launch allows");
    }
    std::vector<ScheduledLoop> loops;
    std::vector<glue::Payload> payloads;
    for (auto [instance, one] : llvm::zip(sites[0].instances, fusion)) {
      auto& [fused, roots] = one;
      fused.nest.name = unique_name(instance, *sites[0].loop, "_fused");
      std::vector<ir::Variant> variants = schedule_nest(fused.nest).variants;
      std::erase_if(variants, [](const ir::Variant& variant) { return variant.checking || variant.repeats > 1; });
      for (ir::Variant& variant : variants) {
        variant.condition = variant.condition ? ir::both(fused.condition, variant.condition) : fused.condition;
      }
      loops.push_back({std::move(fused.nest), std::move(variants)});
      payloads.push_back(payload_of(loops.back(), roots));
      payloads.back().plan.fused_lines = lines;
    }
    embed(sites, std::move(loops), std::move(payloads));
  }

  void embed(std::span<const glue::Site> sites, std::vector<ScheduledLoop> loops, std::vector<glue::Payload> payloads) {
    const std::vector<std::string> kept = embedder_.add(sites, std::move(payloads));
    for (ScheduledLoop& loop : loops) {
      if (llvm::is_contained(kept, loop.nest.name)) result_.loops.push_back(std::move(loop));
    }
  }

  /// `nest` is prepared.
  schedule::Scheduled schedule_nest(ir::Nest& nest) const {
    check("analysis", nest);
    schedule::Scheduled scheduled = schedule::schedule(nest, options_.targets);
    for (ir::Variant& variant : scheduled.variants) {
      check("schedule", variant);
      if (!llvm::is_contained(variant.targets, plan::Target::Fortran)) continue;
      emit::lower_for_fortran(variant);
      check("lowering for Fortran", variant);
    }
    return scheduled;
  }

  glue::Payload payload_of(const ScheduledLoop& loop, const glue::Roots& roots) const {
    glue::Payload payload{loop.nest.name, analysis::make_plan(loop.nest, loop.variants), roots};
    for (const auto [k, variant] : llvm::enumerate(loop.variants)) {
      const emit::Piece piece{&loop.nest, &variant};
      for (const plan::Target target : variant.targets) {
        glue::KernelSource source{static_cast<int>(k), target,
                                  emit::print(target, "loft_kernels", {&piece, 1}, options_.style)};
        if (options_.dump_kernels) llvm::errs() << source.text << "\n";
        if (options_.ahead_of_time && !variant.checking)
          source.image = compile_ahead_of_time(target, source.text, options_);
        payload.sources.push_back(std::move(source));
      }
    }
    return payload;
  }

  template <class Ir>
  void check(const char* stage, const Ir& ir) const {
    if (options_.dump_ir) llvm::errs() << "// " << ir.name << " after " << stage << "\n" << ir::dump(ir) << "\n";
    ir::validate(ir);
  }

  int line_of(const clang::Stmt& loop) const {
    return int(unit_.context.getSourceManager().getPresumedLineNumber(loop.getBeginLoc()));
  }

  /// Such as `smooth_12`: the function and the line.
  std::string unique_name(const glue::Instance& instance, const clang::Stmt& loop, const char* suffix) {
    const auto* function = clang::dyn_cast_or_null<clang::FunctionDecl>(instance.function->getNonClosureContext());
    const std::string written = function ? function->getNameAsString() : "";
    const std::string base = glue::identifier(written) + "_" + std::to_string(line_of(loop)) + suffix;
    const int earlier = uses_of_name_[base]++;
    return earlier == 0 ? base : base + "x" + std::to_string(earlier + 1);
  }

  /// Reports a failure and goes on, so that one run shows the errors of every loop.
  void guarded(const glue::Instance* instance, llvm::function_ref<void()> stage) {
    const auto report = [&](const ir::UserError& error) {
      diagnostics_.error(error, instance ? instance->loops[0] : nullptr, instance ? instance->function : nullptr);
    };
    try {
      stage();
    } catch (const ir::UserError& error) {
      report(error);
    } catch (const std::exception& error) {
      report({{}, std::string("internal error in Loft: ") + error.what()});
    }
  }

  const ParsedUnit& unit_;
  const Options& options_;
  Diagnostics diagnostics_;
  glue::Edits edits_;
  glue::Embedder embedder_;
  llvm::StringMap<int> uses_of_name_;
  Translation result_;
};

}  // namespace

Translation run_pipeline(const ParsedUnit& unit, const Options& options) { return Pipeline(unit, options).run(); }

}  // namespace loft
