#include "glue/sites.hpp"

#include <algorithm>
#include <functional>

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/attributes.hpp"

namespace loft::glue {
namespace {

using namespace clang;

/// Visits templates and all their instantiations, generic lambdas too, but only functions that hold one of `places`.
class NearPlaces : public ConstDynamicRecursiveASTVisitor {
 public:
  NearPlaces(const SourceManager& sources, std::span<const SourceLocation> places) : sources_(sources) {
    ShouldVisitTemplateInstantiations = true;
    ShouldWalkTypesOfTypeLocs = false;
    for (const SourceLocation place : places) places_.insert(sources.getExpansionLoc(place));
  }

  bool TraverseDecl(const Decl* declaration) override {
    const auto* function = dyn_cast_or_null<FunctionDecl>(declaration);
    if (!function) return ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
    if (!holds_a_place(*function) || !seen_.insert(function).second) return true;
    const llvm::SaveAndRestore inside(function_, function);
    return ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool TraverseLambdaExpr(const LambdaExpr* lambda) override {
    for (const Expr* value : lambda->capture_inits()) TraverseStmt(value);
    found(*lambda->getLambdaClass());
    const FunctionTemplateDecl* generic = lambda->getDependentCallOperator();
    return generic ? TraverseDecl(generic) : TraverseDecl(lambda->getCallOperator());
  }

 protected:
  virtual void found(const CXXRecordDecl& /*closure*/) {}
  const FunctionDecl* function_ = nullptr;

 private:
  bool holds_a_place(const FunctionDecl& function) const {
    const CharSourceRange range = sources_.getExpansionRange(function.getSourceRange());
    const auto next = places_.lower_bound(range.getBegin());
    if (next == places_.end()) return false;
    if (*next <= range.getEnd()) return true;
    // What a body includes comes after the including file in the order of locations.
    const FileID file = sources_.getFileID(range.getBegin());
    return std::any_of(next, places_.end(), [&](SourceLocation place) {
      while (place.isValid() && sources_.getFileID(place) != file) {
        place = sources_.getIncludeLoc(sources_.getFileID(place));
      }
      return place.isValid() && range.getBegin() <= place && place <= range.getEnd();
    });
  }

  const SourceManager& sources_;
  std::set<SourceLocation> places_;
  llvm::DenseSet<const FunctionDecl*> seen_;
};

class SiteFinder : public NearPlaces {
 public:
  using NearPlaces::NearPlaces;

  bool VisitCompoundStmt(const CompoundStmt* block) override {
    const Stmt* previous = nullptr;
    for (const Stmt* statement : block->body()) {
      if (is_parallel(previous) && is_parallel(statement)) followers_.insert(statement);
      previous = statement;
    }
    return true;
  }

  bool TraverseAttributedStmt(const AttributedStmt* statement) override {
    if (!is_parallel(statement)) return TraverseStmt(statement->getSubStmt());
    const Stmt* loop = statement;
    while (const auto* attributed = dyn_cast<AttributedStmt>(loop)) loop = attributed->getSubStmt();
    Site& site = sites[loop->getBeginLoc()];
    site.follows = followers_.contains(statement);
    const bool in_template = !function_ || function_->isDependentContext();
    // An instantiation may not reach the last token of what is written.
    if ((in_template && written_.insert(loop->getBeginLoc()).second) || !site.loop) site.loop = loop;
    if (!in_template) {
      site.instances.push_back({function_, {statement}});
      return true;
    }
    walk(loop, [&](const Stmt& inner, const Stmt*) {
      const auto* name = dyn_cast<DeclRefExpr>(&inner);
      if (name && name->getDecl()->isParameterPack()) site.packs.insert(name->getDecl()->getLocation());
    });
    return true;
  }

  std::map<SourceLocation, Site> sites;

 private:
  static bool is_parallel(const Stmt* statement) {
    const auto* attributed = dyn_cast_or_null<AttributedStmt>(statement);
    return attributed && !frontend::attributes_named(*attributed, "parallel").empty();
  }

  std::set<SourceLocation> written_;
  llvm::DenseSet<const Stmt*> followers_;
};

class ClosureFinder : public NearPlaces {
 public:
  using NearPlaces::NearPlaces;
  void found(const CXXRecordDecl& closure) override { closures[closure.getLocation()].push_back(&closure); }
  std::map<SourceLocation, std::vector<const CXXRecordDecl*>> closures;
};

}  // namespace

std::vector<Site> find_sites(ASTContext& context, std::span<const SourceRange> attributes) {
  SiteFinder finder(context.getSourceManager(), llvm::map_to_vector(attributes, std::mem_fn(&SourceRange::getBegin)));
  finder.TraverseAST(context);
  std::vector<Site> sites;
  for (auto& [at, site] : finder.sites) {
    if (!site.instances.empty()) sites.push_back(std::move(site));
  }
  std::ranges::sort(sites, BeforeThanCompare<SourceLocation>(context.getSourceManager()),
                    [](const Site& site) { return site.loop->getBeginLoc(); });
  return sites;
}

Site joined(std::span<const Site> sites) {
  Site whole = sites.front();
  for (const Site& next : sites.subspan(1)) {
    whole.packs.insert(next.packs.begin(), next.packs.end());
    for (auto [own, more] : llvm::zip_equal(whole.instances, next.instances)) llvm::append_range(own.loops, more.loops);
  }
  return whole;
}

std::map<SourceLocation, std::vector<const CXXRecordDecl*>> find_closures(ASTContext& context,
                                                                          std::span<const SourceLocation> places) {
  ClosureFinder finder(context.getSourceManager(), places);
  if (!places.empty()) finder.TraverseAST(context);
  std::erase_if(finder.closures, [&](const auto& entry) { return !llvm::is_contained(places, entry.first); });
  return std::move(finder.closures);
}

void walk(const Stmt* statement, llvm::function_ref<void(const Stmt&, const Stmt*)> visit, const Stmt* parent) {
  if (!statement) return;
  visit(*statement, parent);
  for (const Stmt* child : statement->children()) walk(child, visit, statement);
  if (const auto* region = dyn_cast<CapturedStmt>(statement)) walk(region->getCapturedStmt(), visit, statement);
}

}  // namespace loft::glue
