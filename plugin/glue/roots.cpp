#include "glue/roots.hpp"

#include <algorithm>

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "diagnostics.hpp"

namespace loft::glue {
namespace {

using namespace clang;

/// Instantiations of one declaration share its location.
SourceLocation identity(const ValueDecl* root) { return root ? root->getLocation() : SourceLocation(); }

bool names_from_outside(const Stmt* loop, const ValueDecl& variable) {
  bool named = false, declared = false;
  walk(loop, [&](const Stmt& inner, const Stmt*) {
    if (const auto* use = dyn_cast<DeclRefExpr>(&inner)) named |= use->getDecl() == &variable;
    if (const auto* group = dyn_cast<DeclStmt>(&inner)) declared |= llvm::is_contained(group->decls(), &variable);
  });
  return named && !declared;
}

bool is_named_at_site(const ValueDecl* root, const Instance& instance) {
  if (!root) return true;
  const VarDecl* variable = root->getPotentiallyDecomposedVarDecl();
  if (!variable) return false;
  if (variable->hasLocalStorage()) return true;
  return variable->isLocalVarDecl() &&
         llvm::any_of(instance.loops, [&](const Stmt* loop) { return names_from_outside(loop, *root); });
}

bool is_assigned(const Stmt& use, const Stmt* parent) {
  if (const auto* step = dyn_cast_or_null<UnaryOperator>(parent)) return step->isPostfix();
  const auto* assignment = dyn_cast_or_null<BinaryOperator>(parent);
  return assignment && assignment->isAssignmentOp() && assignment->getLHS() == &use;
}

bool is_read(const Stmt* parent) {
  const auto* cast = dyn_cast_or_null<ImplicitCastExpr>(parent);
  return cast && cast->getCastKind() == CK_LValueToRValue;
}

/// Whether the loop only reads this scalar, and nothing can point to it.
bool may_copy(const ValueDecl* root, const Instance& instance) {
  const auto* variable = dyn_cast_or_null<VarDecl>(root);
  if (!variable || !variable->hasLocalStorage() || !variable->getType()->isScalarType()) return false;
  if (variable->getType().isVolatileQualified() || !(variable->hasInit() || isa<ParmVarDecl>(variable))) return false;
  if (variable->getDeclContext() != instance.function || isa<CXXConstructorDecl>(instance.function)) return false;
  bool safe = true;
  const auto check = [&](const Stmt* where, bool may_assign) {
    walk(where, [&](const Stmt& inner, const Stmt* parent) {
      const auto* use = dyn_cast<DeclRefExpr>(&inner);
      if (use && use->getDecl() == variable && !is_read(parent) && !(may_assign && is_assigned(inner, parent)))
        safe = false;
      if (const auto* lambda = dyn_cast<LambdaExpr>(&inner); lambda && lambda->isGenericLambda()) {
        for (const LambdaCapture& capture : lambda->captures()) {
          if (capture.capturesVariable() && capture.getCapturedVar() == variable) safe = false;
        }
      }
    });
  };
  for (const Stmt* loop : instance.loops) check(loop, false);
  check(instance.function->getBody(), true);
  return safe;
}

std::int64_t class_size(const ValueDecl* root) {
  if (!root) return 0;
  const QualType type = root->getType().getNonReferenceType();
  if (!type->isRecordType() || type->isIncompleteType()) return 0;
  return root->getASTContext().getTypeSizeInChars(type).getQuantity();
}

/// The variables that a pack stands for in one instantiation.
Roots elements_of(const ValueDecl& pack, const FunctionDecl& function) {
  Roots elements;
  for (const DeclContext* scope = &function; scope && elements.empty(); scope = scope->getParent()) {
    if (const auto* owner = dyn_cast<FunctionDecl>(scope)) {
      llvm::append_range(elements, owner->parameters());
    } else if (const auto* closure = dyn_cast<CXXRecordDecl>(scope); closure && closure->isLambda()) {
      for (const LambdaCapture& capture : closure->captures()) {
        if (capture.capturesVariable()) elements.push_back(capture.getCapturedVar());
      }
    }
    std::erase_if(elements, [&](const ValueDecl* element) { return identity(element) != identity(&pack); });
  }
  return elements;
}

/// The enclosing function's variables that the attributes of a nest name.
Roots named_in_attributes(const Instance& instance) {
  const SourceManager& sources = instance.function->getASTContext().getSourceManager();
  Roots found;
  const auto note = [&](const Stmt& part, const Stmt*) {
    const auto* use = dyn_cast<DeclRefExpr>(&part);
    const auto* variable = use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr;
    if (!variable || !variable->isLocalVarDeclOrParm() || llvm::is_contained(found, variable)) return;
    if (sources.isBeforeInTranslationUnit(variable->getLocation(), instance.loops[0]->getBeginLoc()))
      found.push_back(variable);
  };
  walk(instance.loops[0], [&](const Stmt& inner, const Stmt*) {
    const auto* attributed = dyn_cast<AttributedStmt>(&inner);
    for (const Attr* attribute : attributed ? attributed->getAttrs() : ArrayRef<const Attr*>()) {
      if (!isa<AnnotateAttr>(attribute)) continue;
      for (const Expr* argument : cast<AnnotateAttr>(attribute)->args()) walk(argument, note);
    }
  });
  return found;
}

}  // namespace

std::string address(const Twine& name) { return ("__builtin_addressof(" + name + ")").str(); }

RootArray::RootArray(const Site& site, std::span<const Roots> roots) : site_(site), roots_(roots) {
  for (std::size_t k = 0; k < roots.size(); ++k) {
    static_slots_ = std::max(static_slots_, statics(k).size());
    for (const ValueDecl* root : roots[k]) {
      if (is_named_at_site(root, site.instances[k])) add(root, site.instances[k]);
    }
  }
  // A local that some instance does not use may have any type there.
  for (Local& local : locals_) {
    const auto uses = [&](const Roots& some) {
      return llvm::is_contained(llvm::map_range(some, identity), identity(local.variable));
    };
    if (!std::ranges::all_of(roots, uses)) local = {local.variable, false, 0};
  }
}

bool RootArray::is_pack(const ValueDecl* root) const { return site_.packs.contains(identity(root)); }

void RootArray::add(const ValueDecl* root, const Instance& instance) {
  if (root && !root->getIdentifier()) {
    throw error_at(root->getLocation(), "a parallel loop cannot use a variable that has no name; give it one");
  }
  if (is_pack(root)) {
    if (!llvm::is_contained(llvm::map_range(packs_, identity), identity(root))) packs_.push_back(root);
    return;
  }
  const auto known =
      std::ranges::find(locals_, identity(root), [](const Local& local) { return identity(local.variable); });
  if (known == locals_.end()) {
    locals_.push_back({root, may_copy(root, instance), class_size(root)});
    return;
  }
  known->copied = known->copied && may_copy(root, instance);
  if (known->size != class_size(root)) known->size = 0;
}

std::vector<int> RootArray::slots(std::size_t instance) const {
  Roots array = statics(instance);
  const std::size_t used = array.size();
  array.resize(static_slots_ + locals_.size());
  for (const ValueDecl* pack : packs_)
    llvm::append_range(array, elements_of(*pack, *site_.instances[instance].function));

  std::vector<int> result;
  for (const ValueDecl* root : roots_[instance]) {
    std::size_t slot = std::ranges::find(array, root) - array.begin();
    if (!root || (slot >= used && !is_pack(root))) {
      const auto local =
          std::ranges::find(locals_, identity(root), [](const Local& l) { return identity(l.variable); });
      slot = static_slots_ + (local - locals_.begin());
    } else if (slot == array.size()) {
      throw error_at(root->getLocation(), "a parallel loop cannot use this kind of pack");
    }
    result.push_back(static_cast<int>(slot));
  }
  return result;
}

Roots RootArray::statics(std::size_t instance) const {
  Roots result = roots_[instance];
  std::erase_if(result, [&](const ValueDecl* root) { return is_named_at_site(root, site_.instances[instance]); });
  return result;
}

std::string RootArray::declaration() const {
  std::string text;
  std::vector<std::string> addresses(static_slots_, "nullptr");
  for (const auto& [variable, copied, size] : locals_) {
    const std::string name = variable ? variable->getName().str() : "*this";
    if (copied) text += llvm::formatv("const auto loft_copy_{0} = {0}; ", name);
    if (size > 0)
      text += llvm::formatv("static_assert(sizeof({0}) == {1}, \"translate with the same flags\"); ", name, size);
    addresses.push_back(copied ? "&loft_copy_" + name : address(name));
  }
  for (const ValueDecl* pack : packs_) addresses.push_back(address(pack->getName()) + "...");
  // With the attributes gone, these might draw a warning for being unused.
  for (const ValueDecl* variable : named_in_attributes(site_.instances.front())) {
    if (is_pack(variable) || llvm::is_contained(roots_.front(), variable)) continue;
    text += llvm::formatv("static_cast<void>({0}); ", variable->getName());
  }
  if (addresses.size() == packs_.size()) addresses.emplace_back("nullptr");
  return text + "::loft::glue::Root loft_roots[] = {" + llvm::join(addresses, ", ") + "};";
}

}  // namespace loft::glue
