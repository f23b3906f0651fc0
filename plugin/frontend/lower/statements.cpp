#include <algorithm>
#include <utility>

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/lower/lowerer.hpp"
#include "frontend/types.hpp"
#include "ir/build.hpp"

namespace loft::frontend {

using namespace clang;

namespace {

/// The labels of a run of statements in a `switch`, and those statements.
struct Section {
  std::vector<const SwitchCase*> labels;
  std::vector<const Stmt*> statements;
};

std::vector<Section> sections_of(const SwitchStmt& source) {
  const Stmt* body = source.getBody();
  const auto* compound = dyn_cast<CompoundStmt>(body);
  std::vector<Section> sections(1);
  for (const Stmt* stmt : compound ? ArrayRef<const Stmt*>(compound->body_begin(), compound->body_end()) : body) {
    for (;;) {
      const auto* attributed = dyn_cast<AttributedStmt>(stmt);
      const auto* label = dyn_cast<SwitchCase>(attributed ? attributed->getSubStmt() : stmt);
      if (!label) break;
      if (!sections.back().statements.empty()) sections.emplace_back();
      sections.back().labels.push_back(label);
      stmt = label->getSubStmt();
    }
    sections.back().statements.push_back(stmt);
  }
  return sections;
}

/// Whether an initialiser gives the same value whenever it runs: it uses only constants and the library's functions.
bool is_timeless(const Context& context, const Stmt& source) {
  const auto* name = dyn_cast<DeclRefExpr>(&source);
  const auto* variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (variable)
    return variable->hasGlobalStorage() ? variable->getType().isConstant(context.ast)
                                        : variable->isUsableInConstantExpressions(context.ast);
  if (name && isa<FunctionDecl>(name->getDecl())) return context.is_library(name->getDecl()->getLocation());
  return !isa<CXXThisExpr, CXXConstructExpr, LambdaExpr, MemberExpr>(source) &&
         std::ranges::all_of(source.children(), [&](const Stmt* child) { return is_timeless(context, *child); });
}

}  // namespace

bool has_destructor_code(QualType type) {
  const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || record->hasTrivialDestructor()) return false;
  const CXXDestructorDecl* destructor = record->getDestructor();
  if (destructor && destructor->isUserProvided() && !destructor->hasTrivialBody()) return true;
  return std::ranges::any_of(record->bases(), [](const auto& base) { return has_destructor_code(base.getType()); }) ||
         (!record->isUnion() && std::ranges::any_of(record->fields(), [](const auto* field) {
           return has_destructor_code(field->getType());
         }));
}

void Lowerer::statement(const Stmt* source) {
  if (!source || !code_.is_reachable()) return;
  const Context::At at(context_, source->getBeginLoc());
  const llvm::SaveAndRestore point(point_, code_.declaration_point());
  if (isa<DeclStmt>(source)) return dispatch_statement(*source);
  lifetime([&] { dispatch_statement(*source); });
}

void Lowerer::dispatch_statement(const Stmt& source) {
  if (const auto* expression = dyn_cast<Expr>(&source)) return discard(expression);
  if (const auto parts = parts_of(source)) return loop(*parts);
  switch (source.getStmtClass()) {
    case Stmt::NullStmtClass: return;
    case Stmt::CompoundStmtClass: {
      const auto& compound = clang::cast<CompoundStmt>(source);
      return sequence({compound.body_begin(), compound.body_end()});
    }
    case Stmt::LabelStmtClass: return statement(clang::cast<LabelStmt>(source).getSubStmt());
    case Stmt::GotoStmtClass: return go_to(clang::cast<GotoStmt>(source));
    case Stmt::DeclStmtClass:
      for (const Decl* declared : clang::cast<DeclStmt>(source).decls()) {
        if (const auto* variable = dyn_cast<VarDecl>(declared)) declaration(*variable);
      }
      return;
    case Stmt::AttributedStmtClass: return statement(clang::cast<AttributedStmt>(source).getSubStmt());
    case Stmt::IfStmtClass: return if_statement(clang::cast<IfStmt>(source));
    case Stmt::SwitchStmtClass: return switch_statement(clang::cast<SwitchStmt>(source));
    case Stmt::ReturnStmtClass: return return_statement(clang::cast<ReturnStmt>(source));
    case Stmt::BreakStmtClass: return jump(frame().breaks, "break");
    case Stmt::ContinueStmtClass: return jump(frame().continues, "continue");
    default: unsupported(source);
  }
}

/// A jump may pass over a declaration, so the variables are declared where the enclosing statement begins.
void Lowerer::sequence(ArrayRef<const Stmt*> statements) {
  const auto last_label = std::find_if(statements.rbegin(), statements.rend(), llvm::IsaPred<LabelStmt>);
  const std::size_t before = last_label == statements.rend() ? 0 : statements.rend() - last_label - 1;
  if (before > 0) {
    const LabelDecl* label = clang::cast<LabelStmt>(*last_label)->getDecl();
    code_.scope([&](int end) {
      frame().labels.insert_or_assign(label, Jump{end, live_objects_.size()});
      sequence(statements.take_front(before));
      if (frame().labels.at(label).live_objects != live_objects_.size()) unsupported(**last_label);
      frame().labels.erase(label);
    });
  }
  for (const Stmt* inner : statements.drop_front(before)) {
    const Context::At at(context_, inner->getBeginLoc());
    isa<DeclStmt>(inner) && code_.is_reachable() ? dispatch_statement(*inner) : statement(inner);
  }
}

void Lowerer::go_to(const GotoStmt& source) {
  const auto ahead = frame().labels.find(source.getLabel());
  if (ahead == frame().labels.end()) {
    context_.refuse("in a parallel loop 'goto' can only jump forward, within the iteration, and not into a block");
  }
  jump({ahead->second}, "goto");
}

void Lowerer::declaration(const VarDecl& variable) {
  const Context::At at(context_, variable.getLocation());
  const QualType type = variable.getType();
  const bool is_static = variable.hasGlobalStorage();
  if (variable.hasExternalStorage() || ((is_static || !type->isScalarType()) && knowledge_.tables.find(variable)))
    return;
  // `static const double pi = acos(-1)` is no constant expression, but each iteration can compute it.
  if (is_static && !(type.isConstant(context_.ast) && variable.getInit() && !variable.hasConstantInitialization() &&
                     is_timeless(context_, *variable.getInit()))) {
    if (type.isConstQualified() || type->isArrayType() || type->isRecordType()) return;  // the glue finds the host's
    context_.refuse("static variable '" + variable.getNameAsString() +
                    "' would be shared by all iterations; make it 'constexpr', or declare it outside the loop");
  }

  if (type->isReferenceType()) {
    const Place referent = lvalue(variable.getInit());
    frame().variables.insert_or_assign(&variable, referent);
  } else {
    const bool is_users = !context_.in_library() && !variable.isImplicit();
    const Place object = allocate(&variable, type, variable.getNameAsString(), is_users);
    frame().variables.insert_or_assign(&variable, object);
    if (variable.getInit()) lifetime([&] { initialise(object, variable.getInit()); });
    if (has_destructor_code(type)) live_objects_.push_back(object);
  }
  if (const auto* decomposition = dyn_cast<DecompositionDecl>(&variable)) {
    for (const BindingDecl* binding : decomposition->flat_bindings()) {
      if (const VarDecl* holder = binding->getHoldingVar()) declaration(*holder);
    }
  }
}

void Lowerer::if_statement(const IfStmt& source) {
  statement(source.getInit());
  statement(source.getConditionVariableDeclStmt());
  const ir::Expr condition = source.isConsteval() ? ir::boolean(source.isNegatedConsteval()) : scalar(source.getCond());
  code_.emit_if(condition, [&] { statement(source.getThen()); }, [&] { statement(source.getElse()); });
}

void Lowerer::switch_statement(const SwitchStmt& source) {
  statement(source.getInit());
  statement(source.getConditionVariableDeclStmt());
  const ir::Expr value = code_.share(scalar(source.getCond()));
  const auto matches = [&](const CaseStmt& label) {
    const auto bound = [&](const Expr* expr) { return ir::cast(value->type.scalar, scalar(expr)); };
    if (!label.getRHS()) return ir::equals(value, bound(label.getLHS()));
    return ir::both(ir::at_most(bound(label.getLHS()), value), ir::at_most(value, bound(label.getRHS())));
  };
  ir::Expr unmatched = ir::boolean(true);
  for (const SwitchCase* label = source.getSwitchCaseList(); label; label = label->getNextSwitchCase()) {
    if (const auto* test = dyn_cast<CaseStmt>(label)) unmatched = ir::both(ir::negation(matches(*test)), unmatched);
  }

  code_.scope([&](int end) {
    frame().breaks.push_back({end, live_objects_.size()});
    ir::Expr entered = ir::boolean(false);
    for (const Section& section : sections_of(source)) {
      for (const SwitchCase* label : section.labels) {
        entered = ir::either(entered, isa<CaseStmt>(label) ? matches(*clang::cast<CaseStmt>(label)) : unmatched);
      }
      bool falls_through = false;
      code_.emit_if(entered, [&] {
        sequence(section.statements);
        falls_through = code_.is_reachable();
      });
      if (!falls_through) entered = ir::boolean(false);
    }
    frame().breaks.pop_back();
  });
}

void Lowerer::return_statement(const ReturnStmt& source) {
  if (frame().label == Jump::forbidden) {
    context_.refuse("'return' leaves the parallel loop early; record the result in a variable and let the loop finish");
  }
  Value value;
  if (const Expr* returned = source.getRetValue()) {
    const QualType type = frame().function->getReturnType();
    if (type->isReferenceType()) {
      value = lvalue(returned).at;
    } else if (frame().result) {
      initialise(Place(*frame().result), returned);
    } else {
      value = rvalue(returned);
    }
  }
  if (code_.is_straight_from(frame().label)) {
    frame().sole_result = value;
  } else {
    frame().returned->add(value);
  }
  destroy_down_to(frame().live_objects);
  code_.leave(frame().label);
}

void Lowerer::jump(const std::vector<Jump>& targets, const char* keyword) {
  if (targets.empty() || targets.back().label == Jump::forbidden) {
    context_.refuse(std::string("'") + keyword + "' leaves the parallel loop early, but its iterations have no order");
  }
  const Jump target = targets.back();
  destroy_down_to(target.live_objects);
  if (target.label == Jump::loop) return code_.emit(ir::Break{});
  code_.leave(target.label);
}

void Lowerer::lifetime(const std::function<void()>& build) {
  const std::size_t outer = live_objects_.size();
  build();
  destroy_down_to(outer);
  live_objects_.resize(outer);
}

void Lowerer::destroy_down_to(std::size_t count) {
  for (std::size_t k = live_objects_.size(); k > count && code_.is_reachable(); --k)
    destroy(Place(live_objects_[k - 1]));
}

void Lowerer::destroy(const Place& object) {
  if (!has_destructor_code(object.type)) return;
  if (object.type->isArrayType()) {
    for (std::int64_t k = shape_of(context_, object.type).at(0); k-- > 0;) destroy(memory_.element(object, k));
    return;
  }
  const CXXRecordDecl& record = *object.type->getAsCXXRecordDecl();
  if (record.getDestructor()->isUserProvided()) inline_call(*record.getDestructor(), object.at, {});
  const std::vector<const FieldDecl*> fields(record.field_begin(), record.field_end());
  for (const FieldDecl* field : llvm::reverse(fields)) {
    if (!record.isUnion()) destroy(memory_.member(object, *field));
  }
  for (const CXXBaseSpecifier& base : llvm::reverse(record.bases())) destroy(memory_.base(object, base));
}

}  // namespace loft::frontend
